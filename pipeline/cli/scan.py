"""`mvsum scan`."""

import click

from mvsum.cli import options


@click.command("scan")
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with every span and gap.")
@click.option("--preview", metavar="DIR", help="Also write a frame of each camera, with its regions, here.")
@options.selection
def command(
    inputs: tuple[str, ...],
    as_json: bool,
    preview: str | None,
    start: str | None,
    end: str | None,
    cameras: tuple[str, ...] | None,
    timezone: str | None,
) -> None:
    """Show cameras, spans, gaps and skipped files, without decoding."""
    import json

    from mvsum.inputs.scan import scan

    found = scan(inputs, start=start, end=end, cameras=cameras, timezone=timezone)
    click.echo(json.dumps(found.to_json(), indent=2) if as_json else "\n".join(found.describe()))
    if preview is not None:
        for path in found.preview(preview):
            click.echo(f"Wrote {path}", err=as_json)
