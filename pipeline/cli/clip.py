"""mvsum clip"""

import os
from typing import Any

import click

from mvsum.cli import options


@click.command("clip")
@click.argument("store")
@click.argument("id", required=False)
@click.option("--out", metavar="DIR", required=True, help="The folder to add the clips to.")
@click.option("--full-paths", is_flag=True, help="Name sources by full paths, not relative to the input.")
@options.selection
def command(store: str, id: str | None, out: str, **choices: Any) -> None:
    """Copy an event, or a period, out of the original files, with sound and with no loss.

    ID is that of a keyframe or a subject in summary.json. Without one, give --from and --to.
    """
    import mvsum

    manifest = mvsum.open(store).clip(id, out=out, **choices)
    for clip in manifest.clips:
        options.say(f"Wrote {os.path.join(out, clip.file)}" + f" ({clip.seconds:.1f} s)" * bool(clip.seconds))
    options.finish(manifest.problems, "manifest.json")
