"""`mvsum evaluate`: scores against labels."""

import json

import click

_json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@click.group("evaluate")
def command() -> None:
    """Score a summary or shot boundaries against labels."""


@command.command("events")
@click.argument("summary")
@click.argument("labels")
@click.option("--baselines", "store", metavar="STORE", help="Also score simpler methods, from this store.")
@_json_option
def events(summary: str, labels: str, store: str | None, as_json: bool) -> None:
    """Event precision, recall and F.

    SUMMARY is an output folder or its summary.json. LABELS is a CSV of event, camera, start and end.
    """
    import mvsum
    from mvsum.evaluation.events import evaluate_events
    from mvsum.model.names import some_of

    report = evaluate_events(summary, labels, None if store is None else mvsum.open(store))
    if as_json:
        click.echo(json.dumps(report.to_json(), indent=2))
        return
    rows: list[tuple[str, object]] = [("events", report.events), ("other views", report.other_views)]
    if report.missed:
        rows.append(("missed events", some_of(report.missed, 20)))
    if report.surplus:
        rows.append(("surplus ranks", some_of([str(rank) for rank in report.surplus], 20)))
    _print_rows(rows + [(f"baseline {name}", score) for name, score in report.baselines.items()])


@command.command("subjects")
@click.argument("summary")
@click.argument("labels")
@click.option("--camera", metavar="NAME", help="The camera that MOT labels are of, if there are several.")
@click.option(
    "--rate", type=float, metavar="FPS", help="Frames a second of MOT labels, in place of seqinfo.ini's."
)
@_json_option
def subjects(summary: str, labels: str, camera: str | None, rate: float | None, as_json: bool) -> None:
    """Subject precision, recall and F.

    SUMMARY is an output folder or its summary.json. LABELS is NAME.boxes.csv, with NAME.subjects.csv
    beside it, or a gt.txt in MOT format.
    """
    from mvsum.evaluation.subjects import evaluate_subjects
    from mvsum.model.names import some_of

    report = evaluate_subjects(summary, labels, camera=camera, rate=rate)
    if as_json:
        click.echo(json.dumps(report.to_json(), indent=2))
        return
    lists = {
        "hit subjects": [f"{name} (rank {rank})" for name, rank in report.ranks.items()],
        "missed subjects": report.missed,
        "surplus ranks": [str(rank) for rank in report.surplus],
        "not required": report.optional,
    }
    rows: list[tuple[str, object]] = [("subjects", report.subjects)]
    rows += [(name, some_of(values, 20)) for name, values in lists.items() if values]
    agreements = {"kinds": report.kinds, "colours": report.colours}
    _print_rows(rows + [(name, one) for name, one in agreements.items() if one.compared])


@command.command("boundaries")
@click.argument("files", nargs=-1, required=True, metavar="SHOTS LABELS [SHOTS LABELS]...")
@_json_option
def boundaries(files: tuple[str, ...], as_json: bool) -> None:
    """Boundary F1, pooled over one or more clips.

    SHOTS holds the output of `mvsum shots --json`. LABELS is a CSV of first_frame and last_frame.
    """
    from mvsum.evaluation.boundaries import evaluate_boundaries
    from mvsum.evaluation.scores import pooled

    if len(files) % 2:
        raise click.UsageError("give the files in pairs: detected shots, then their labels")
    clips = [
        (shots, evaluate_boundaries(shots, labels))
        for shots, labels in zip(files[::2], files[1::2], strict=True)
    ]
    total = pooled(score for _, score in clips)
    if as_json:
        each = [{"file": shots, **score.to_json()} for shots, score in clips]
        click.echo(json.dumps({**total.to_json(), "clips": each}, indent=2))
    else:
        _print_rows([*clips, ("pooled", total)] if len(clips) > 1 else [("boundaries", total)])


@command.command("keyframes")
@click.argument("summary")
@click.argument("users", nargs=-1, required=True)
@_json_option
def keyframes(summary: str, users: tuple[str, ...], as_json: bool) -> None:
    """CUS and F against users' keyframes.

    SUMMARY is an output folder or any folder of pictures. Each of USERS is a folder of one user's pictures.
    """
    from mvsum.evaluation.keyframes import evaluate_keyframes

    report = evaluate_keyframes(summary, users)
    if as_json:
        click.echo(json.dumps(report.to_json(), indent=2))
        return
    line = "CUSa {:.2f}  CUSe {:.2f}  F {:.2f}".format
    rows = [(one.user, line(one.cus_accuracy, one.cus_error, one.score.f)) for one in report.users]
    _print_rows([*rows, ("mean", line(report.cus_accuracy, report.cus_error, report.f))])


def _print_rows(rows: list[tuple[str, object]]) -> None:
    width = max(len(name) for name, _ in rows)
    for name, value in rows:
        click.echo(f"{name:{width}}  {value}")
