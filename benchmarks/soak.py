"""Run many jobs while solvers, workers, the API and Redis are killed at random.

    python -m benchmarks.soak [--jobs 1000] [--store sqlite|redis]

A job is lost if it was accepted and did not succeed, doubled if it was stored or ended more than
once, and wrong if its result differs from that of the same call in this process. No kill falls
while a job is at its second attempt, since one that is hit three times is meant to fail.
"""

import argparse
import random
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import httpx
import numpy as np

from benchmarks.cluster import STORES, Cluster, until
from benchmarks.harness import print_table
from graphshift.data.dataset import Dataset
from graphshift.io import read_problem
from graphshift.io.results import load_result
from graphshift.io.wire import dump_problem
from graphshift.options import Options
from graphshift.result import Result
from graphshift.simulate import random_graph, simulate
from graphshift.solve import solve

NODES = 8
PROBLEMS = 10  # They take turns, under labels that are each job's own, so any mix-up shows.
GIVE_UP = 600.0  # Seconds after which a job counts as lost.
CALLERS = 8  # Enough to keep a queue, so that most kills land on a running job.
TOLERANCE = 1e-9  # BLAS may round differently on another number of threads.


@dataclass(frozen=True)
class Report:
    kills: Counter[str]
    restarted: int
    """Jobs that took more than one attempt."""
    lost: list[dict]
    """Their last states."""
    doubled: int
    wrong: int


def soak(
    store: str, folder: Path, jobs: int, lease: float, kill_every: int, seed: int = 0
) -> Report:
    seeds = [seed + k % PROBLEMS for k in range(jobs)]
    own_solvers = 2 if store == "sqlite" else 0
    with Cluster(store, folder, workers=own_solvers, lease=lease) as cluster:
        done = threading.Event()
        workers = [] if own_solvers else [cluster.start_worker() for _ in range(2)]
        waiting: dict[str, bool] = {}  # Of each accepted job, whether a caller still waits.
        with ThreadPoolExecutor(CALLERS + 1) as pool:
            chaos = pool.submit(_kill_at_random, cluster, workers, waiting, kill_every, seed, done)
            try:
                ids = list(
                    pool.map(lambda k: _run(cluster, k, _problem(seeds[k]), waiting), range(jobs))
                )
            finally:
                done.set()
        kills = chaos.result()
        states = [_call(cluster, "GET", f"/v1/jobs/{job}").json() for job in ids]
        succeeded = {state["id"] for state in states if state.get("status") == "succeeded"}
        # The store counts each commit in the commit itself, so no kill can hide one.
        metrics = _call(cluster, "GET", "/metrics").text.splitlines()
        stored, ended = (
            sum(float(line.split()[1]) for line in metrics if line.startswith(f"graphshift_{name}"))
            for name in ("jobs_submitted_total", "jobs_ended_total")
        )
        return Report(
            kills=kills,
            restarted=sum(state.get("attempts", 0) > 1 for state in states),
            lost=[state for state in states if state.get("status") != "succeeded"],
            doubled=int(max(stored, ended, jobs) - jobs),
            wrong=sum(
                not _is_right(cluster, job, _labels(k), _expected(seeds[k]))
                for k, job in enumerate(ids)
                if job in succeeded
            ),
        )


@cache
def _problem(seed: int) -> Dataset:
    graph = random_graph(nodes=NODES, density=0.25, seed=seed)
    return read_problem(simulate(graph, observations=False, seed=seed).processes)


@cache
def _expected(seed: int) -> Result:
    return solve(_problem(seed), Options())


def _labels(number: int) -> tuple[str, ...]:
    return tuple(f"job {number}, node {node}" for node in range(NODES))


def _call(cluster: Cluster, method: str, path: str, **arguments: Any) -> httpx.Response:
    """Ask as a careful client does: again, while the API or its store is away."""

    def answered() -> list[httpx.Response]:
        with suppress(httpx.TransportError):
            reply = cluster.http.request(method, path, **arguments)
            if reply.status_code != 503:
                return [reply]
        time.sleep(0.2)
        return []

    return until(answered)[0]


def _run(cluster: Cluster, number: int, problem: Dataset, waiting: dict[str, bool]) -> str:
    files = {"bundle": dump_problem(replace(problem, nodes=_labels(number)))}
    headers = {"Idempotency-Key": str(number)}
    reply = _call(cluster, "POST", "/v1/jobs", files=files, headers=headers)
    job = reply.raise_for_status().json()["id"]
    waiting[job] = True
    deadline = time.monotonic() + GIVE_UP
    while time.monotonic() < deadline:
        state = _call(cluster, "GET", f"/v1/jobs/{job}", params={"wait": 10}).json()
        if state["status"] not in ("queued", "running"):
            break
    waiting[job] = False
    return job


def _is_right(cluster: Cluster, job: str, labels: tuple[str, ...], expected: Result) -> bool:
    result = load_result(_call(cluster, "GET", f"/v1/jobs/{job}/result?format=npz").content, Result)
    return (result.nodes, result.verdict) == (labels, expected.verdict) and np.allclose(
        [result.filter, result.shift], [expected.filter, expected.shift], rtol=0, atol=TOLERANCE
    )


def _kill_at_random(
    cluster: Cluster,
    workers: list,
    waiting: dict[str, bool],
    every: int,
    seed: int,
    done: threading.Event,
) -> Counter[str]:
    """SIGKILL one process at a time, and start again what nothing else would.

    Kills are spaced by jobs, not seconds, so that a slow machine still gets work done between them.
    """
    rng, kills = random.Random(seed), Counter[str]()

    def is_due(accepted: int) -> bool:
        if len(waiting) < accepted:
            return False
        waited = [job for job, waits in waiting.copy().items() if waits]
        jobs = [_call(cluster, "GET", f"/v1/jobs/{job}").json() for job in waited]
        return max((j["attempts"] for j in jobs if not j["finished_at"]), default=0) == 1

    while True:
        due = len(waiting) + rng.randint(1, 2 * every)
        while not (done.wait(rng.uniform(0, 0.1)) or is_due(due)):
            pass
        if done.is_set():
            return kills
        kind = rng.choice(["solver", "worker", "api", *(["redis"] if workers else [])])
        candidates = {
            "solver": cluster.processes("graphshift_worker.child"),
            "worker": workers or cluster.processes("graphshift_worker"),
            "api": [cluster.api],
            "redis": [cluster.redis] if workers else [],
        }[kind]
        if candidates:
            victim = rng.choice(candidates)
            cluster.kill(victim, children=kind == "api")
            kills[kind] += 1
            if kind == "api":
                cluster.start_api()
            elif kind == "redis":
                cluster.start_redis()
            elif victim in workers:
                workers[workers.index(victim)] = cluster.start_worker()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--jobs", type=int, default=1000)
    parser.add_argument("--store", choices=STORES, help="default: both")
    parser.add_argument("--lease", type=float, default=10.0, help="seconds")
    parser.add_argument("--kill-every", type=int, default=25, help="jobs, on average")
    parser.add_argument("--seed", type=int, default=0)
    options = vars(parser.parse_args())
    chosen = options.pop("store")
    rows = []
    for store in [chosen] if chosen else STORES:
        with tempfile.TemporaryDirectory() as folder:
            report = soak(store, Path(folder), **options)
        kills = ", ".join(f"{count} {kind}" for kind, count in sorted(report.kills.items()))
        for state in report.lost:
            print("lost:", state, file=sys.stderr)
        faults = (len(report.lost), report.doubled, report.wrong)
        rows.append((store, options["jobs"], kills, report.restarted, *faults))
    print_table(["Store", "Jobs", "Kills", "Restarted", "Lost", "Doubled", "Wrong"], rows)
    sys.exit(any(any(row[-3:]) for row in rows))


if __name__ == "__main__":
    main()
