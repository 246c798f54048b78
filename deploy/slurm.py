"""Analyze footage on Slurm. Needs dask-jobqueue, and DASK_CONFIG as docs/deployment.md describes."""

import click
from dask_jobqueue import SLURMCluster
from distributed import Security

import mvsum


@click.command(help=__doc__)
@click.argument("inputs", nargs=-1, required=True)
@click.option("--store", required=True, help="On the shared filesystem, or on S3.")
@click.option("--jobs", default=4, show_default=True, help="Slurm jobs to ask for.")
@click.option("--cores", default=8, show_default=True, help="For each job.")
@click.option("--queue", help="The partition.")
@click.option("--interface", help="The network on which the nodes talk, such as ib0.")
def main(inputs: tuple[str, ...], store: str, jobs: int, cores: int, queue: str, interface: str) -> None:
    with (
        SLURMCluster(
            job_name="mvsum",
            queue=queue,
            cores=cores,
            processes=1,  # each of a worker's threads has a process of its own
            memory=f"{cores + 1}GB",
            walltime="04:00:00",
            interface=interface,
            security=Security(require_encryption=True),
            scheduler_options={"dashboard_address": "127.0.0.1:0"},
            worker_extra_args=["--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
        ) as cluster,
        cluster.get_client() as client,
    ):
        cluster.scale(jobs=jobs)
        client.wait_for_workers(1)  # for as long as the queue takes; the others join when they start
        analysis = mvsum.analyze(inputs, store=store, client=client)
    print(analysis.describe())
    for problem in analysis.problems:
        print(f"{problem.file}: {problem.message}")
    raise SystemExit(3 if analysis.problems else 0)


if __name__ == "__main__":
    main()
