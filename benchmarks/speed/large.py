"""Hundreds of nodes to a thousand, timed in products of two N x N matrices."""

import sys
import time
import timeit
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import numpy as np

import graphshift
from benchmarks.harness import Row, measure
from graphshift.io import read_graph
from graphshift.simulate import edge_f1, random_graph, simulate

SAMPLES, DEGREE = 100_000, 5
MAX_PRODUCTS, MAX_MB, MAX_GROWTH = 5000, 2000, 3.2
LIMIT = 1200.0  # Seconds for one draw.


@dataclass(frozen=True)
class Run:
    f1: float
    verdict: str
    seconds: float
    products: float
    peak_mb: float = 0.0


def _solve(graph: int | Path, kind: str, seed: int) -> tuple[float, str, float, float]:
    rng = np.random.default_rng(seed)
    if isinstance(graph, int):
        shift = random_graph("erdos_renyi", graph, DEGREE / graph, seed=rng)
    else:
        shift = read_graph(graph)[1]
        shift /= np.abs(shift[shift != 0]).mean()
    drawn = simulate(shift, kind, samples=SAMPLES, observations=False, seed=rng)
    product = median(timeit.repeat(lambda: drawn.filter @ shift, number=1, repeat=15))
    started = time.perf_counter()
    result = graphshift.infer(drawn.processes)
    seconds = time.perf_counter() - started
    return edge_f1(result.shift, shift), result.verdict, seconds, seconds / product


def _runs(graph: int | Path, draws: int, seed: int) -> list[Run]:
    """FIR and IIR by turns. The peak memory includes the simulated problem."""
    runs = []
    for k in range(draws):
        timing = measure(_solve, graph, ("fir", "iir")[k % 2], seed + k, limit=LIMIT)
        stopped = (0.0, "stopped", LIMIT, np.inf)
        runs.append(Run(*(timing.value or stopped), timing.peak_mb or np.inf))
        print(graph, runs[-1], file=sys.stderr)
    return runs


def _row(work: str, runs: Sequence[Run], target: str, share: float, fast: bool) -> Row:
    exact = sum(run.f1 >= 0.99 for run in runs)
    return Row(
        work=work,
        ours=f"{exact} of {len(runs)} exact; {median(r.seconds for r in runs):.0f} s, "
        f"{max(r.peak_mb for r in runs):.0f} MB",
        baseline="one product of N x N matrices",
        ratio=f"{median(r.products for r in runs):.0f} products",
        target=target,
        met=fast and exact >= share * len(runs),
    )


def _growth(small: Sequence[Run], large: Sequence[Run], factor: float) -> Row:
    time_power, memory_power = (
        np.log(median(getattr(r, f) for r in large) / median(getattr(r, f) for r in small))
        / np.log(factor)
        for f in ("seconds", "peak_mb")
    )
    return Row(
        work="Growth from the smallest to the largest Erdos-Renyi graph",
        ours=f"time as N^{time_power:.2f}, memory as N^{memory_power:.2f}",
        baseline="",
        ratio="",
        target=f"N^{MAX_GROWTH}, N^2",
        met=time_power <= MAX_GROWTH and memory_power <= 2,
    )


def rows(
    quick: bool = False, graphs: Sequence[Path] = (), draws: int = 10, seed: int = 0
) -> Iterator[Row]:
    """A graph of 1,000 nodes or more gets fewer draws."""
    sizes = {125: 2, 250: 2} if quick else {250: 4, 500: draws, 1000: max(2, draws * 2 // 5)}
    runs = {}
    for nodes, count in sizes.items():
        own = runs[nodes] = _runs(nodes, count, seed)
        fast = median(r.products for r in own) <= MAX_PRODUCTS
        fast &= max(r.peak_mb for r in own) < MAX_MB
        if nodes >= 500:
            target = f"90% exact, {MAX_PRODUCTS} products, 2 GB"
            yield _row(f"Erdos-Renyi, N = {nodes}", own, target, 0.9, fast)
    yield _growth(runs[min(sizes)], runs[max(sizes)], max(sizes) / min(sizes))
    for path in graphs:
        nodes = len(read_graph(path)[0])
        own = _runs(path, 2 if quick or nodes >= 1000 else draws, seed)
        fast = median(r.seconds for r in own) <= 30 and max(r.peak_mb for r in own) < 1000
        target = "80% exact, 30 s, 1 GB" if nodes < 500 else "none"
        yield _row(f"{path.stem}, N = {nodes}", own, target, 0.8, fast or nodes >= 500)
