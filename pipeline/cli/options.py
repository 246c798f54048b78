"""Options and printing that several commands share."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from mvsum.model.cameras import Problem

Command = TypeVar("Command", bound=Callable[..., Any])
SOME_FOOTAGE_UNREAD = 3
PROBLEMS_PRINTED = 20


def _together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _pairs(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    for value in values:
        if "=" not in value:
            raise click.BadParameter(f"{value!r} is not KEY=VALUE")
    return {key.strip(): text.strip() for key, _, text in (value.partition("=") for value in values)}


selection = _together(
    click.option(
        "--from", "start", metavar="T", help='Start: "2026-03-14 09:00", "-24h" or an offset, "90s".'
    ),
    click.option("--to", "end", metavar="T", help="End, in the same forms."),
    click.option(
        "--camera",
        "cameras",
        metavar="NAME",
        multiple=True,
        callback=lambda _, __, names: names or None,
        help="Only this camera. May be repeated.",
    ),
    click.option("--timezone", metavar="ZONE", help="Of wall-clock times, such as Europe/Berlin."),
)
FILTERS = ("kind", "colour", "region", "longer_than", "like")
filters = _together(
    click.option(
        "--kind",
        metavar="KIND",
        multiple=True,
        help="Only person, vehicle, animal or other. May be repeated.",
    ),
    click.option(
        "--colour", "--color", metavar="NAME", multiple=True, help="Only this main colour, such as red."
    ),
    click.option(
        "--region",
        metavar="NAME|L,T,R,B",
        help="Only who enters this named region, or this rectangle in fractions of the picture.",
    ),
    click.option("--longer-than", metavar="30s", help="Only who stays for longer."),
    click.option("--like", metavar="ID", help="Rank by resemblance to this subject or event."),
)
tuning = _together(
    click.option(
        "--method", type=click.Choice(["default", "paper"]), default="default", help="A preset of settings."
    ),
    click.option(
        "--set", "settings", metavar="KEY=VALUE", multiple=True, callback=_pairs, help="Change one setting."
    ),
)
recognition = _together(
    click.option("--recognize", is_flag=True, help="Name people, vehicles and animals with a model."),
    click.option("--model", metavar="NAME|FOLDER", multiple=True, help="With --recognize, another model."),
)
cluster = _together(
    click.option("--scheduler", "client", metavar="ADDRESS", help="Run on this Dask cluster."),
    click.option(
        "--workers",
        type=click.IntRange(min=1),
        metavar="N",
        help="Of the embedded cluster; one a core by default.",
    ),
)


def say(line: str, err: bool = False) -> None:
    """Print one line. Control characters in users' names are shown, not sent to the terminal."""
    click.echo("".join(c if c.isprintable() else repr(c)[1:-1] for c in line), err=err)


def finish(problems: "Sequence[Problem]", listed_in: str = "summary.json") -> None:
    """Name the footage that could not be read and, if there is any, end with its exit status."""
    for problem in problems[:PROBLEMS_PRINTED]:
        say(f"Problem: {problem.file}: {problem.message}", err=True)
    if len(problems) > PROBLEMS_PRINTED:
        say(f"{len(problems) - PROBLEMS_PRINTED:,} more problems are listed in {listed_in}.", err=True)
    if problems:
        raise click.exceptions.Exit(SOME_FOOTAGE_UNREAD)
