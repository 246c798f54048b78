"""mvsum jobs"""

from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from mvsum.cluster.ledger import Job

store_option = click.option("--store", required=True, metavar="URL", help="The store that the job writes to.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@click.group("jobs")
def command() -> None:
    """Follow or cancel jobs, from any machine that reaches their store."""


@command.command("list")
@store_option
@json_option
def list_command(store: str, as_json: bool) -> None:
    """Show every job, oldest first."""
    from mvsum.cluster.jobs import list_jobs

    jobs = list_jobs(store)
    click.echo(_json(jobs) if as_json else "\n".join(map(_line, jobs)) or f"{store} has no jobs")


@command.command()
@click.argument("job")
@store_option
@json_option
def status(job: str, store: str, as_json: bool) -> None:
    """Show a job's state, stage and progress, or why it failed."""
    from mvsum.cluster.jobs import job_status

    found = job_status(job, store)
    click.echo(_json(found) if as_json else _line(found))


@command.command()
@click.argument("job")
@store_option
@click.option("--timeout", type=click.FloatRange(min=0), metavar="SECONDS", help="Give up after this long.")
def wait(job: str, store: str, timeout: float | None) -> None:
    """Wait for a job to end.

    Exits with 0 if it is done, 3 if it is done but some footage could not be read, and otherwise 1.
    """
    from mvsum.cluster.jobs import wait_for_job

    ended = wait_for_job(job, store, timeout, progress=True)
    click.echo(_line(ended), err=ended.exit_status == 1)
    raise SystemExit(ended.exit_status)


@command.command()
@click.argument("job")
@store_option
def cancel(job: str, store: str) -> None:
    """Stop a job. What it has finished stays in the store."""
    from mvsum.cluster.jobs import cancel_job

    click.echo(_line(cancel_job(job, store)))


def _line(job: "Job") -> str:
    parts = [job.id, f"{job.state:<9}", job.title]
    if job.state != "done" and job.total:
        parts.append(f"{job.stage} {job.done}/{job.total}")
    if job.problems:
        parts.append(f"{job.problems} problem{'s' * (job.problems != 1)} with the footage")
    if job.error:
        parts.append(job.error)
    return "  ".join(parts)


def _json(value: object) -> str:
    import msgspec

    return msgspec.json.format(msgspec.json.encode(value)).decode()
