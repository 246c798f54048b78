"""mvsum jobs"""

import json
from dataclasses import asdict

import click

import mvsum
from mvsum.cli.options import say

store_option = click.option("--store", required=True, metavar="URL", help="The store that the job writes to.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@click.group("jobs")
def command() -> None:
    """Follow or cancel jobs, from wherever their store is in reach."""


@command.command("list")
@store_option
@json_option
def list_command(store: str, as_json: bool) -> None:
    """Show every job, oldest first."""
    jobs = mvsum.list_jobs(store)
    for line in _json(jobs) if as_json else list(map(_line, jobs)) or [f"{store} has no jobs"]:
        say(line)


@command.command()
@click.argument("job")
@store_option
@json_option
def status(job: str, store: str, as_json: bool) -> None:
    """Show a job's state, stage and progress, or why it failed."""
    found = mvsum.job_status(job, store)
    for line in _json(found) if as_json else [_line(found)]:
        say(line)


@command.command()
@click.argument("job")
@store_option
@click.option("--timeout", type=click.FloatRange(min=0), metavar="SECONDS", help="Give up after this long.")
def wait(job: str, store: str, timeout: float | None) -> None:
    """Wait for a job to end.

    Exits with 0 if it is done, 3 if it is done but some footage could not be read, and otherwise 1.
    """
    ended = mvsum.wait_for_job(job, store, timeout, progress=True)
    say(_line(ended), err=ended.exit_status == 1)
    raise click.exceptions.Exit(ended.exit_status)


@command.command()
@click.argument("job")
@store_option
def cancel(job: str, store: str) -> None:
    """Stop a job. What it has finished stays in the store."""
    say(_line(mvsum.cancel_job(job, store)))


def _line(job: "mvsum.Job") -> str:
    parts = [job.id, f"{job.state:<9}", job.title]
    if job.state != "done" and job.total:
        parts.append(f"{job.stage} {job.done}/{job.total}")
    if job.problems:
        parts.append(f"problems with the footage: {job.problems}")
    if job.error:
        parts.append(job.error)
    return "  ".join(parts)


def _json(value: object) -> list[str]:
    return json.dumps(value, default=asdict, indent=2).splitlines()
