"""The whole default job against the paper's two steps in pymanopt and cvxpy."""

import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import median

import graphshift
from benchmarks.cluster import Cluster
from benchmarks.harness import BASELINE_LIMIT, Row, Timing, measure
from benchmarks.speed.baselines import time_plain_program
from benchmarks.speed.filter_fit import GRAPHS, draw, graphshift_filter, simulated, time_pymanopt
from graphshift.options import Options
from graphshift.shift import recover_shift
from graphshift.shift.sets import shift_set
from graphshift.simulate import Simulation, edge_f1


def default_job(drawn: Simulation) -> float:
    return edge_f1(graphshift.infer(drawn.processes).shift, drawn.shift)


def _program(nodes: int, seed: int, limit: float) -> Timing:
    """cvxpy is given a good H and a good epsilon, at no charge."""
    h = graphshift_filter(draw(nodes, seed)[0])
    fit = recover_shift(h, shift_set(tuple(map(str, range(nodes))), Options()))
    return time_plain_program(h, fit.epsilon, fit.columns[0], limit)[1]


def _two_steps(nodes: int, seed: int, limit: float) -> Timing:
    first = time_pymanopt(nodes, seed, limit)
    if first.stopped:
        return first
    second = _program(nodes, seed, limit)
    return replace(second, seconds=first.seconds + second.seconds)


def _over_http(nodes: int, seeds: range) -> list[Timing]:
    timings = []
    with tempfile.TemporaryDirectory() as folder, Cluster("sqlite", Path(folder)) as cluster:
        client = graphshift.Client(cluster.url)
        client.infer(simulated(8, 0).processes)
        for drawn in (simulated(nodes, seed) for seed in seeds):
            started = time.perf_counter()
            result = client.infer(drawn.processes)
            seconds = time.perf_counter() - started
            timings.append(Timing(seconds, None, edge_f1(result.shift, drawn.shift)))
    return timings


def _row(work: str, ours: list[Timing], peer: str, theirs: list[Timing], target: int) -> Row:
    ratio = median(other.seconds / own.seconds for own, other in zip(ours, theirs, strict=True))
    own, other = (sorted(runs, key=lambda t: t.seconds)[len(runs) // 2] for runs in (ours, theirs))
    return Row(
        work=work,
        ours=f"{own}, least F1 {min(run.value for run in ours):.3f}",
        baseline=f"{peer}: {other}",
        ratio=f"{'over ' * other.stopped}{ratio:.0f}",
        target=str(target),
        met=ratio >= target,
    )


def rows(quick: bool = False, limit: float = BASELINE_LIMIT) -> Iterator[Row]:
    seeds = range(1 if quick else GRAPHS)
    for nodes, target in ({32: 10} if quick else {32: 10, 100: 100}).items():
        ours = [
            measure(default_job, simulated(nodes, s), warm_up=(simulated(8, 0),)) for s in seeds
        ]
        theirs = [_two_steps(nodes, seed, limit) for seed in seeds]
        yield _row(f"Whole job, N = {nodes}", ours, "pymanopt, then cvxpy", theirs, target)
    ours, theirs = _over_http(50, seeds), [_program(50, seed, limit) for seed in seeds]
    yield _row("Whole job over HTTP, N = 50", ours, "program (10) alone in cvxpy", theirs, 20)
