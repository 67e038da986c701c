"""A job as large as may be stored, on each store: python -m benchmarks.large_job [MEGABYTES].

It is sent, stored and handed to a solver, and cancelled once that has begun on it.
"""

import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.cluster import STORES, Cluster, track_memory, until
from benchmarks.harness import print_table
from graphshift import Client
from graphshift.data.dataset import Dataset
from graphshift.io import read_problem
from graphshift.jobs.lifecycle import MAX_STORED_BYTES

NODES = 200
PATIENCE = 600.0  # Seconds.


def problem(size: float) -> Dataset:
    """Conditions whose covariances take nearly `size` bytes."""
    samples = np.random.default_rng(0).standard_normal((2 * NODES, NODES))
    one = read_problem([{"output_covariance": np.cov(samples.T), "samples": len(samples)}])
    count = int(size / (8 * NODES * (NODES + 3)))
    conditions = (replace(one.conditions[0], label=f"condition {k}") for k in range(count))
    return replace(one, conditions=tuple(conditions))


def measure(cluster: Cluster, size: float) -> list[str]:
    watched = [cluster.api, *cluster.processes("graphshift_worker")]
    growths = [*map(track_memory, watched + ([cluster.redis] if cluster.store == "redis" else []))]
    client, started, slowest = Client(cluster.url), time.monotonic(), 0.0

    def run() -> None:
        job_id = client.submit(problem(size))
        until(lambda: (job := client.job(job_id, wait=1))["stage"] or job["finished_at"], PATIENCE)
        if (job := client.job(job_id))["error"] or job["attempts"] != 1:
            raise RuntimeError(f"the job did not start well: {job}")
        client.cancel(job_id)

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(run)
        while not running.done():
            asked = time.monotonic()
            cluster.http.get("/v1/jobs").raise_for_status()
            slowest = max(slowest, time.monotonic() - asked)
            time.sleep(0.2)
    running.result()
    peaks = [*(f"{growth() / 1e9:.1f} GB" for growth in growths), "-"][:3]
    return [cluster.store, f"{time.monotonic() - started:.0f} s", *peaks, f"{slowest:.1f} s"]


def main() -> None:
    size = float(sys.argv[1]) * 1e6 if sys.argv[1:] else MAX_STORED_BYTES

    def row(store: str) -> list[str]:
        with (
            tempfile.TemporaryDirectory() as folder,
            Cluster(store, Path(folder), workers=1) as own,
        ):
            return measure(own, size)

    header = ["Store", "Until it runs", "API", "Worker", "Redis", "Slowest other call"]
    print_table(header, map(row, STORES))


if __name__ == "__main__":
    main()
