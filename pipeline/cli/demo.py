"""mvsum demo"""

from pathlib import Path

import click

from mvsum.cli import options, summarize
from mvsum.model.errors import MvsumError

MARK = "made-by-mvsum-demo.txt"


@click.command("demo")
@click.option("--out", metavar="DIR", default="mvsum-demo", show_default=True, help="The folder to write.")
@click.pass_context
def command(context: click.Context, out: str) -> None:
    """Make a small camera network and summarize it."""
    import mvsum
    from mvsum.evaluation.events import read_events, score_events
    from mvsum.synthetic.network import make_network

    folder = Path(out)
    footage = folder / "footage"
    if footage.exists() and not (footage / MARK).exists():
        raise MvsumError(f"{footage}: the demo did not make this; choose another folder with --out")
    footage.mkdir(parents=True, exist_ok=True)
    (footage / MARK).write_text("`mvsum demo` drew this footage, and replaces it on each run.\n")
    options.say(f"Drawing three cameras' footage in {footage}")
    truth = make_network(
        footage,
        cameras=3,
        seconds=90,
        events=6,
        size=(640, 360),
        seed=1,
        companions=1,
        nuisances=("insects", "cloth", "clouds"),
    )
    truth.write_csv(footage / "events.csv")
    boxes = truth.write_boxes(footage / "truth")
    inputs, store = tuple(map(str, truth.files)), str(folder / "summary.zarr")
    context.invoke(summarize.command, inputs=inputs, out=str(folder / "summary"), length="45s", store=store)
    summary = mvsum.open(store).summarize()
    picks = [(keyframe.camera, keyframe.time) for keyframe in summary.keyframes]
    score = score_events(picks, read_events(footage / "events.csv"))
    options.say(f"Against the known events: precision {score.precision:.2f}, recall {score.recall:.2f}")
    people = mvsum.evaluate_subjects(summary, boxes).subjects
    options.say(f"It outlines {people.hits} of the {people.expected} people")
