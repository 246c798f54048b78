"""mvsum summarize"""

import os
from typing import Any

import click

from mvsum.cli import options
from mvsum.model.errors import UsageError


@click.command("summarize")
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@click.option("--out", metavar="DIR", required=True, help="The folder to write.")
@click.option("--keyframes", type=int, metavar="N", help="How many; one for each event by default.")
@click.option("--length", metavar="90s|5%", help="Also make skim.mp4, this long.")
@click.option(
    "--layout",
    type=click.Choice(["single", "mosaic", "synopsis"]),
    default="single",
    help="mosaic: an event's other views beside it. synopsis: subjects from different times at once.",
)
@click.option("--blur", is_flag=True, help="Obscure all but the selected subjects in pictures and video.")
@click.option("--export", "exports", type=click.Choice(["otio"]), multiple=True, help="Also write this.")
@click.option("--full-paths", is_flag=True, help="Name sources by full paths, not relative to INPUT.")
@click.option("--store", metavar="URL", help="Where the analysis is kept; DIR.zarr by default.")
@options.filters
@options.selection
@options.tuning
@options.recognition
@options.cluster
def command(
    inputs: tuple[str, ...],
    out: str,
    keyframes: int | None,
    length: str | None,
    layout: Any,
    blur: bool,
    exports: tuple[str, ...],
    full_paths: bool,
    store: str | None,
    **analysis_options: Any,
) -> None:
    """Summarize footage, or a stored analysis, into a folder.

    INPUT is video files, folders, a network file (TOML), or a store.
    """
    import mvsum
    from mvsum.analysis import check_request
    from mvsum.query.filters import Filters
    from mvsum.render.folder import check_writable
    from mvsum.storage import is_store

    check_request(keyframes, length, layout)
    check_writable(out, exports, skim=length is not None or layout == "synopsis", blur=blur)
    chosen = {name: analysis_options.pop(name) for name in options.FILTERS}
    Filters.of(**chosen)
    if len(inputs) == 1 and is_store(inputs[0]):
        chosen |= {name: analysis_options.pop(name) for name in ("start", "end", "cameras", "timezone")}
        if store or analysis_options.pop("method") != "default" or any(analysis_options.values()):
            raise UsageError(
                f"{inputs[0]} is a finished analysis, which --store, --method, --set, --recognize,"
                " --scheduler and --workers cannot change; give the footage as INPUT"
            )
        analysis = mvsum.open(inputs[0])
    else:
        analysis = mvsum.analyze(inputs, store or f"{os.path.abspath(out)}.zarr", **analysis_options)
    options.say(analysis.describe())
    summary = analysis.summarize(keyframes, length, layout=layout, **chosen)
    summary = summary.save(out, exports, full_paths=full_paths, blur=blur)
    for camera in summary.cameras:
        if camera.offset_seconds:
            options.say(
                f"{camera.name}: clock offset of {camera.offset_seconds:+.1f} s, estimated from the footage"
            )
    for note in summary.notes:
        options.say(note)
    options.say(f"Wrote {summary.describe()}. Open {os.path.join(out, 'index.html')}")
    options.finish(summary.problems)
