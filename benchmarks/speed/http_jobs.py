"""What the service adds to a small job, and what a second worker gains.

python -m benchmarks.speed.http_jobs [--quick]
"""

import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import astuple, fields
from datetime import datetime
from pathlib import Path

import orjson
from threadpoolctl import threadpool_limits

from benchmarks.cluster import STORES, Cluster
from benchmarks.harness import Row, print_table
from graphshift.io import read_json
from graphshift.simulate import random_graph, simulate
from graphshift.solve import solve

NODES = 20
WARM_UP = 4  # Jobs that are not timed: enough to reach both solvers.
MAX_OVERHEAD = 0.030  # Seconds.
MIN_GAIN = 1.8


def rows(quick: bool = False) -> Iterator[Row]:
    requests = [_request(seed) for seed in range(20 if quick else 200)]
    for store in STORES:
        queued, whole = [], []
        for workers in (1, 2):
            with (
                tempfile.TemporaryDirectory() as folder,
                Cluster(store, Path(folder), workers=0) as cluster,
            ):
                queued.append(_from_the_queue(cluster, requests, workers))
                whole.append(_end_to_end(cluster, requests))
                if workers == 1:
                    yield _overhead(cluster, requests[:60])
        work = f"{len(requests)} small jobs (N = {NODES}) on two workers, {store}"
        yield _gain(f"{work}: from a full queue", *queued)
        yield _gain(f"{work}: with the API and the client on the same cores", *whole)


def _gain(work: str, alone: float, together: float) -> Row:
    return Row(
        work=work,
        ours=f"{together:.1f} jobs/s",
        baseline=f"one worker: {alone:.1f} jobs/s",
        ratio=f"{together / alone:.2f} times",
        target=f"{MIN_GAIN} times",
        met=together / alone >= MIN_GAIN,
    )


def _request(seed: int) -> bytes:
    truth = simulate(random_graph(nodes=NODES, seed=seed), observations=False, seed=seed)
    processes = [vars(process) for process in truth.processes]
    return orjson.dumps({"processes": processes}, option=orjson.OPT_SERIALIZE_NUMPY)


def _submit(cluster: Cluster, request: bytes) -> str:
    return cluster.http.post("/v1/jobs", content=request).raise_for_status().json()["id"]


def _fetch(cluster: Cluster, job: str) -> None:
    cluster.wait(job)
    cluster.http.get(f"/v1/jobs/{job}/result").raise_for_status()


def _overhead(cluster: Cluster, requests: list[bytes]) -> Row:
    """Each job in turn over HTTP (submit, wait, fetch) and in this process, on one thread."""
    remote, local = [], []
    with threadpool_limits(1):
        for request in requests[:WARM_UP] + requests:
            started = time.perf_counter()
            _fetch(cluster, _submit(cluster, request))
            fetched = time.perf_counter()
            solve(*read_json(request))
            remote.append(fetched - started)
            local.append(time.perf_counter() - fetched)
    remote, local = remote[WARM_UP:], local[WARM_UP:]
    more = statistics.median(r - own for r, own in zip(remote, local, strict=True))
    return Row(
        work=f"A small job (N = {NODES}) over HTTP, {cluster.store}",
        ours=f"{statistics.median(remote) * 1e3:.0f} ms",
        baseline=f"in process: {statistics.median(local) * 1e3:.0f} ms",
        ratio=f"{more * 1e3:.0f} ms more",
        target=f"under {MAX_OVERHEAD * 1e3:.0f} ms more",
        met=more < MAX_OVERHEAD,
    )


def _from_the_queue(cluster: Cluster, requests: list[bytes], workers: int) -> float:
    """Jobs a second, from the first start to the last end, if all are queued beforehand."""
    ids = [_submit(cluster, request) for request in requests[:WARM_UP] + requests]
    cluster.kill(cluster.api)
    cluster.start_api(workers=workers)
    jobs = [cluster.wait(job) for job in reversed(ids[WARM_UP:])]
    if failed := [job for job in jobs if job["status"] != "succeeded"]:
        raise RuntimeError(f"a job did not succeed: {failed[0]}")
    times = [datetime.fromisoformat(j[at]) for j in jobs for at in ("started_at", "finished_at")]
    return len(jobs) / (max(times) - min(times)).total_seconds()


def _end_to_end(cluster: Cluster, requests: list[bytes]) -> float:
    """Jobs a second, from the first submission to the last result."""
    started = time.perf_counter()
    for job in [_submit(cluster, request) for request in requests]:
        _fetch(cluster, job)
    return len(requests) / (time.perf_counter() - started)


if __name__ == "__main__":
    print_table([field.name for field in fields(Row)], map(astuple, rows("--quick" in sys.argv)))
