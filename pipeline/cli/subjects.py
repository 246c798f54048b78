"""mvsum subjects"""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from mvsum.cli import options
from mvsum.model.errors import UsageError

if TYPE_CHECKING:
    from mvsum.query.tables import Table

_OF_SUBJECTS = "id event resemblance kind label score colour cameras start stay direction pace"
_OF_FILES = "file camera start subjects events kinds labels colours problem"


@click.command("subjects")
@click.argument("store")
@click.option("--json", "as_json", is_flag=True, help="Print a JSON list, with every column.")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV, with every column.")
@click.option("--per-file", is_flag=True, help="A row for every file, with what it shows.")
@click.option("--full-paths", is_flag=True, help="Name sources by full paths, not relative to the input.")
@options.filters
@options.selection
def command(store: str, as_json: bool, as_csv: bool, **choices: Any) -> None:
    """List or search the people, animals and vehicles of a stored analysis."""
    import mvsum
    from mvsum.outputs.spreadsheet import csv_bytes

    if as_json and as_csv:
        raise UsageError("give --json or --csv, not both")
    table = mvsum.open(store).search(**choices)
    if as_json:
        import json

        click.echo("[" + ",".join(f"\n  {json.dumps(row)}" for row in table) + "\n]")
    elif as_csv:
        sys.stdout.buffer.write(csv_bytes(table.columns, (row.values() for row in table)))
        sys.stdout.buffer.flush()
    else:
        for line in _lines(table, _OF_FILES if choices["per_file"] else _OF_SUBJECTS):
            options.say(line)
    for note in table.notes:
        options.say(note, err=True)
    options.finish(table.problems, "a summary's summary.json")


def _lines(table: "Table", names: str) -> Iterator[str]:
    """The main columns, aligned, without those that are empty throughout."""
    from mvsum.model.times import format_seconds

    def text(row: dict[str, Any], name: str) -> str:
        value = row.get(name)
        if value is None or value == []:
            return "-"
        if name == "start":
            return row["wall_start"][:19].replace("T", " ") if row["wall_start"] else format_seconds(value)
        if isinstance(value, float):
            return f"{value:.1f} s" if name == "stay" else f"{value:.2f}"
        return ", ".join(value) if isinstance(value, list) else str(value)

    columns = [[name, *(text(row, name) for row in table)] for name in names.split()]
    columns = [column for column in columns if set(column[1:]) - {"-"}]
    widths = [max(map(len, column)) for column in columns]
    for cells in zip(*columns, strict=True):
        yield "  ".join(map(str.ljust, cells, widths)).rstrip()
    if not table:
        yield "No subjects."
