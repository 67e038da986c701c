"""The table of simulated series: one row for each thing that a plain autoregression gets wrong."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.linalg import expm

from benchmarks.experiments.tables import Bench, Draw, Peer, median_f1, median_seconds
from benchmarks.scoreboard import rivals
from graphshift.aliases import Array
from graphshift.experiments.series import simulate_series
from graphshift.simulate import random_graph
from graphshift.simulate.trials import Trial, noisy

STEPS = 5000
RADIUS = 0.9  # Of |S|, so that the series is stable whatever the delays.
SUBSTEPS = 20  # In each step of a process in continuous time.


def network(rng: Generator, nodes: int) -> Array:
    """1.5 causes for each node, with weights of 0.15 to 0.45 and either sign, and a memory."""
    edges = random_graph("erdos_renyi", nodes, 1.5 / nodes, weighted=True, signed=True, seed=rng)
    shift = 0.3 * edges + np.diag(rng.uniform(0.1, 0.5, nodes))
    return shift * min(1, RADIUS / np.abs(np.linalg.eigvals(np.abs(shift))).max())


def delays(rng: Generator, nodes: int, longest: int) -> Array:
    return np.where(np.eye(nodes), 1, rng.integers(1, longest + 1, (nodes, nodes)))


def plain(rng: Generator, shift: Array) -> Array:
    return simulate_series(shift, STEPS, rng)


def three_lags(rng: Generator, shift: Array) -> Array:
    return simulate_series(shift, STEPS, rng, lags=delays(rng, len(shift), 3))


def confounded(rng: Generator, shift: Array) -> Array:
    size, lags = (len(shift), 2), delays(rng, len(shift), 12)
    loadings = rng.uniform(0.4, 1, size) * (rng.random(size) < rng.uniform(0.2, 1, 2))
    return simulate_series(shift, STEPS, rng, lags=lags, loadings=loadings, period=24)


def same_step(rng: Generator, shift: Array) -> Array:
    lags = np.where(np.tril(rng.random(shift.shape) < 0.5, -1), 0, delays(rng, len(shift), 2))
    inputs = rng.exponential(size=(STEPS, len(shift)))
    return simulate_series(shift, STEPS, rng, lags=lags, inputs=inputs)


def sensor_noise(rng: Generator, shift: Array) -> Array:
    return noisy(three_lags(rng, shift), 0.5, rng)


def continuous(rng: Generator, shift: Array) -> Array:
    rates = shift - np.eye(len(shift))
    return simulate_series(expm(rates / SUBSTEPS), STEPS * SUBSTEPS, rng)[::SUBSTEPS]


def gaps(rng: Generator, shift: Array) -> Array:
    rows = simulate_series(shift, 2000, rng)
    return np.where(rng.random(rows.shape) < 0.2, np.nan, rows)


def short_runs(rng: Generator, shift: Array) -> list[Array]:
    runs = simulate_series(shift, 2 * STEPS, rng).reshape(-1, 20, len(shift))[:, :10]
    return list(runs + 2 * rng.standard_normal((len(runs), 1, len(shift))))


def _draw(record: Callable, nodes: int) -> Draw:
    def draw(rng: Generator) -> Trial:
        shift = network(rng, nodes)
        labels = {"nodes": [f"n{k}" for k in range(nodes)]}
        return Trial(true_shift=shift, true_filter=shift, series=record(rng, shift), options=labels)

    return draw


def _peer(rival: Callable, lags: int) -> Peer:
    return lambda trial: [rival([pd.DataFrame(trial.series)], lags).listed]


def series(bench: Bench) -> None:
    bench.ours("First order", _draw(plain, 30), 20)
    draw = _draw(confounded, 30)
    f1 = median_f1(bench.ours("Delays to 12, a season, two hidden drivers", draw, 10))
    bench.target("Confounded series: median F1 at least 0.95", f"{f1:.3f}", f1 >= 0.95)
    for rival in (rivals.pcmci_plus, rivals.var_lingam):
        if theirs := bench.peer(rival.__doc__, _peer(rival, 12), draw, 1):
            ahead = f1 > median_f1(theirs)
            bench.target(f"Ahead of {rival.__doc__}", f"{median_f1(theirs):.3f}", ahead)
    bench.ours("Effects within a step, skewed inputs", _draw(same_step, 20), 10)
    bench.ours("Sensor noise of 50%", _draw(sensor_noise, 20), 10)
    bench.ours("Continuous time", _draw(continuous, 20), 10)
    bench.ours("500 runs of 10 steps, each with its own level", _draw(short_runs, 20), 10)
    f1 = median_f1(bench.ours("2,000 steps, 20% of the cells missing", _draw(gaps, 20), 10))
    bench.target("Series with gaps: median F1 at least 0.95", f"{f1:.3f}", f1 >= 0.95)
    draw = _draw(three_lags, 100)
    ours = bench.ours("100 nodes, delays to 3", draw, 3)
    for rival, factor in ((rivals.pcmci_plus, 100), (rivals.var_lingam, 10)):
        if theirs := bench.peer(rival.__doc__, _peer(rival, 3), draw, 1):
            ratio = median_seconds(theirs) / median_seconds(ours)
            met = ratio >= factor and ours[0].f1 >= theirs[0].f1
            bench.target(f"{factor} times as fast as {rival.__doc__}", f"{ratio:.0f}", met)
    bench.print("A time series")
