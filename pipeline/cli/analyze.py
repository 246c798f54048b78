"""mvsum analyze"""

from typing import Any

import click

from mvsum.cli import options
from mvsum.model.errors import UsageError


@click.command("analyze")
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@click.option("--store", metavar="URL", required=True, help="A folder or an s3:// URL.")
@click.option("--detach", is_flag=True, help="Print a job id and leave the job running on --scheduler.")
@options.selection
@options.tuning
@options.recognition
@options.cluster
def command(inputs: tuple[str, ...], store: str, detach: bool, workers: int | None, **common: Any) -> None:
    """Analyze footage into a store, for summaries later.

    INPUT is video files, folders or a network file (TOML).
    """
    import mvsum

    if detach:
        if not common["client"] or workers:
            raise UsageError(
                "--detach needs --scheduler and no --workers: the embedded cluster ends with this command"
            )
        click.echo(mvsum.submit(inputs, store, **common))
        return
    analysis = mvsum.analyze(inputs, store, workers=workers, **common)
    options.say(analysis.describe())
    options.finish(analysis.problems)
