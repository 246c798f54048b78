"""A cluster that many analyses share, so that its processes start once."""

import logging
from contextlib import contextmanager

from distributed import Client, LocalCluster


@contextmanager
def one_cluster(workers=1):
    loopback = dict.fromkeys(("dashboard_address", "worker_dashboard_address"), "127.0.0.1:0")
    options = {"host": "127.0.0.1", "threads_per_worker": 1, "silence_logs": logging.ERROR, **loopback}
    with (
        LocalCluster(n_workers=workers, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client
