"""The `mvsum` command, and the one place where errors become a line and an exit status."""

import os
import sys
from importlib import import_module
from typing import NoReturn

import click

from mvsum import __version__
from mvsum.cli.options import say
from mvsum.model.errors import MvsumError

COMMANDS = ("summarize", "analyze", "subjects", "clip", "demo", "scan", "shots", "jobs", "prune", "evaluate")


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"mvsum.cli.{cmd_name}").command if cmd_name in COMMANDS else None


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="mvsum")
def commands() -> None:
    """Summarize many cameras' footage: every subject once, from its best camera.

    Exit status: 0 done, 1 failed, 2 wrong usage, 3 done but some footage could not be read.
    """


def main() -> NoReturn:
    # The work is spread over processes, and a pool of BLAS threads only slows NumPy's import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        status = commands.main(prog_name="mvsum", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(error.exit_code)
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except click.Abort:
        raise KeyboardInterrupt from None
    except MvsumError as error:
        _fail(str(error), error.exit_status)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), 1)
    sys.exit(status if isinstance(status, int) else 0)


def _fail(message: str, status: int) -> NoReturn:
    say(f"mvsum: {message}", err=True)
    sys.exit(status)
