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
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx
import numpy as np

from benchmarks.cluster import PATIENCE, STORES, Cluster, until
from benchmarks.harness import print_table
from graphshift.io import read_problem
from graphshift.io.wire import dump_problem, load_result
from graphshift.options import Options
from graphshift.problem import Problem
from graphshift.simulate import random_graph, simulate
from graphshift.solve import solve

NODES = 8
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
    store: str, folder: Path, jobs: int, lease: float, kill_every: float, seed: int = 0
) -> Report:
    problems = [_problem(seed + k) for k in range(jobs)]
    own_solvers = 2 if store == "sqlite" else 0
    with Cluster(store, folder, workers=own_solvers, lease=lease) as cluster:
        done = threading.Event()
        workers = [] if own_solvers else [cluster.start_worker() for _ in range(2)]
        pending: set[str] = set()
        with ThreadPoolExecutor(CALLERS + 1) as pool:
            chaos = pool.submit(_kill_at_random, cluster, workers, pending, kill_every, seed, done)
            try:
                ids = list(pool.map(lambda k: _run(cluster, k, problems[k], pending), range(jobs)))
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
                not _is_right(cluster, job, problem)
                for job, problem in zip(ids, problems, strict=True)
                if job in succeeded
            ),
        )


def _problem(seed: int) -> Problem:
    graph = random_graph(nodes=NODES, density=0.25, seed=seed)
    return read_problem(simulate(graph, observations=False, seed=seed).processes)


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


def _run(cluster: Cluster, number: int, problem: Problem, pending: set[str]) -> str:
    files, headers = {"bundle": dump_problem(problem)}, {"Idempotency-Key": str(number)}
    reply = _call(cluster, "POST", "/v1/jobs", files=files, headers=headers)
    job = reply.raise_for_status().json()["id"]
    pending.add(job)
    _call(cluster, "GET", f"/v1/jobs/{job}", params={"wait": PATIENCE - 10})
    pending.remove(job)
    return job


def _is_right(cluster: Cluster, job: str, problem: Problem) -> bool:
    result = load_result(_call(cluster, "GET", f"/v1/jobs/{job}/result?format=npz").content)
    expected = solve(problem, Options())
    return result.verdict == expected.verdict and np.allclose(
        [result.filter, result.shift], [expected.filter, expected.shift], rtol=0, atol=TOLERANCE
    )


def _kill_at_random(
    cluster: Cluster,
    workers: list,
    pending: set[str],
    every: float,
    seed: int,
    done: threading.Event,
) -> Counter[str]:
    """SIGKILL one process at a time, and start again what nothing else would."""
    rng, kills = random.Random(seed), Counter[str]()

    def attempts() -> list[int]:
        jobs = [_call(cluster, "GET", f"/v1/jobs/{job}").json() for job in pending.copy()]
        return [job["attempts"] for job in jobs if job["finished_at"] is None]

    def has_work() -> bool:
        return max(attempts(), default=0) == 1

    while True:
        until(lambda: done.is_set() or has_work())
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
        done.wait(rng.uniform(0, 2 * every))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--jobs", type=int, default=1000)
    parser.add_argument("--store", choices=STORES, help="default: both")
    parser.add_argument("--lease", type=float, default=10.0, help="seconds")
    parser.add_argument("--kill-every", type=float, default=3.0, help="seconds, on average")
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
