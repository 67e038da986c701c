"""Data that fit no model against data that do, and many conditions against few, in CPU time."""

import time
from collections.abc import Iterator

import numpy as np

import graphshift
from benchmarks.accuracy import draws
from benchmarks.harness import Row
from benchmarks.speed.large import DEGREE, SAMPLES
from graphshift.simulate import Simulation, diffuse, random_filter, random_graph

MAX_RATIO = 3
DISTURBANCE = 0.3  # Of the typical entry of H.


def _disturbed(shift, kind, rng) -> Simulation:
    h = random_filter(shift, kind, 2, rng)
    h += DISTURBANCE * h.std() * rng.standard_normal(h.shape)
    return Simulation(shift, h, diffuse(h, samples=SAMPLES, observations=False, seed=rng))


def _seconds(nodes: int, seed: int, draw, **design) -> float:
    rng = np.random.default_rng(seed)
    drawn = draw(random_graph("erdos_renyi", nodes, DEGREE / nodes, seed=rng), "fir", rng, **design)
    started = time.process_time()
    graphshift.infer(drawn.processes)
    return time.process_time() - started


def _row(work: str, seconds: float, baseline: str, theirs: float, most: float) -> Row:
    ratio = seconds / theirs
    return Row(
        work,
        f"{seconds:.1f} s",
        f"{baseline}: {theirs:.1f} s",
        f"{ratio:.1f}",
        f"{most}",
        ratio <= most,
    )


def rows(quick: bool = False, seed: int = 0) -> Iterator[Row]:
    _seconds(10, seed, draws.plain)  # The imports.
    few, many = (_seconds(50, seed, draws.plain, processes=count) for count in (20, 200))
    yield _row("200 processes, N = 50", many, "20 processes", few, 10)
    broken = {
        "a dense random H": draws.dense_filter,
        "swapped covariances": draws.swapped,
        "a disturbed H": _disturbed,
    }
    for nodes in (200,) if quick else (200, 1000):
        fitting = _seconds(nodes, seed, draws.plain, samples=SAMPLES)
        for name, draw in broken.items():
            seconds = _seconds(nodes, seed, draw)
            yield _row(
                f"No model: {name}, N = {nodes}", seconds, "a polynomial", fitting, MAX_RATIO
            )
