"""`mvsum shots`."""

import click

from mvsum.cli import options


@click.command("shots")
@click.argument("video")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--plot", metavar="FILE.png", help="Also draw the fit error and the boundaries.")
@options.tuning
def command(video: str, as_json: bool, plot: str | None, method: str, settings: dict[str, str]) -> None:
    """Find the cuts, fades and dissolves in a video."""
    import json

    from mvsum.shot_report import find_shots

    if plot is not None:
        from mvsum.render.shot_plot import check_plot_path

        check_plot_path(plot)
    report = find_shots(video, method=method, settings=settings)
    if as_json:
        click.echo(json.dumps(report.to_json(), indent=2))
    else:
        click.echo(f"{'frame':>8} {'seconds':>10}  kind")
        for boundary in report.boundaries:
            click.echo(f"{boundary.frame:8} {boundary.time:10.3f}  {boundary.kind}")
        click.echo(f"Shots: {len(report.boundaries) + 1:,}. Frames examined: {len(report.times):,}.")
    if plot is not None:
        report.plot(plot)
    options.finish(report.problems)
