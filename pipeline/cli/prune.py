"""mvsum prune"""

import click

from mvsum.cli.options import say


@click.command("prune")
@click.argument("store")
@click.option(
    "--before",
    required=True,
    metavar="T",
    help='"2026-03-14 09:00" or "-30d"; for footage with no wall clock, an offset such as "1h30m".',
)
@click.option("--timezone", metavar="ZONE", help="Of that time; by default the last analysis's.")
@click.option("--dry-run", is_flag=True, help="Say what would be dropped, and drop nothing.")
def command(store: str, before: str, timezone: str | None, dry_run: bool) -> None:
    """Drop old footage from a store. The video files themselves are never touched."""
    from mvsum.model.wording import counted
    from mvsum.prune import prune

    pruned = prune(store, before, timezone=timezone, dry_run=dry_run)
    say(
        f"{'Would drop' if dry_run else 'Dropped'} the footage before {pruned.before}: "
        f"{counted(pruned.units, 'unit')} of about a minute, leaving {pruned.units_left:,}."
    )
    for note in pruned.notes:
        say(note)
