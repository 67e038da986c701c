"""Program (10) against its plain cvxpy statement: python -m benchmarks.speed.convex_program."""

import argparse
from collections.abc import Iterator
from dataclasses import astuple, dataclass, fields
from statistics import median

import numpy as np

from benchmarks.harness import Row, Timing, measure, print_table
from benchmarks.speed.baselines import time_plain_program
from graphshift.aliases import Array
from graphshift.options import Options
from graphshift.shift import recover_shift
from graphshift.shift.sets import shift_set
from graphshift.simulate import random_filter, random_graph

TARGET_RATIOS = {50: 20, 100: 50}
TARGET_EXCESS = 1e-3
NOISE = 1e-3  # Of |H|.
DENSITY = 0.1
GRAPHS = {50: 4, 100: 2}
LIMIT = 60.0  # Seconds for each solver on each graph: enough to show twice the target ratio.


@dataclass(frozen=True)
class Comparison:
    ours: Timing
    solver: str
    baseline: Timing
    feasible: bool
    excess: float | None
    """Of our objective over the baseline's; None if that was stopped."""


def draw(nodes: int, seed: int) -> tuple[Array, float]:
    """A noisy filter, FIR and IIR by turns, and the epsilon that its true shift just meets."""
    rng = np.random.default_rng(seed)
    shift = np.zeros((nodes, nodes))
    while not shift[:, 0].any():
        shift = random_graph("erdos_renyi", nodes, DENSITY, seed=rng)
    h = random_filter(shift, "iir" if seed % 2 else "fir", seed=rng)
    noise = rng.standard_normal(h.shape)
    h = h + NOISE * np.linalg.norm(h) / np.linalg.norm(noise) * noise
    return h, float(np.linalg.norm(h @ shift - shift @ h) / shift[:, 0].sum())


def graphshift_program(filter: Array, epsilon: float) -> tuple[Array, int]:
    """The paper's program, and its pinned column: the first, unless that is all but empty."""
    shifts = shift_set(tuple(map(str, range(len(filter)))), Options())
    fit = recover_shift(filter, shifts, epsilon=epsilon, pin_first_column=True)
    return fit.shift, fit.columns[0]


def compare(nodes: int, seed: int, limit: float) -> Comparison:
    h, epsilon = draw(nodes, seed)
    ours = measure(graphshift_program, h, epsilon, warm_up=(draw(20, 0)[0], 1.0))
    s, column = ours.value
    solver, baseline = time_plain_program(h, epsilon, column, limit)
    feasible = (
        np.linalg.norm(h @ s - s @ h) <= epsilon
        and s.min() >= 0
        and not s.diagonal().any()
        and np.isclose(s[:, column].sum(), 1, rtol=1e-9)
    )
    excess = None if baseline.stopped else abs(s.sum() / baseline.value.sum() - 1)
    return Comparison(ours, solver, baseline, bool(feasible), excess)


def row(nodes: int, runs: list[Comparison]) -> Row:
    runs = sorted(runs, key=lambda run: run.baseline.seconds / run.ours.seconds)
    ratio = median(run.baseline.seconds / run.ours.seconds for run in runs)
    middle = runs[(len(runs) - 1) // 2]
    excess = max((run.excess for run in runs if run.excess is not None), default=None)
    feasible = all(run.feasible for run in runs)
    objective = (
        "within 1e-3 by its own duality gap"
        if excess is None
        else f"within {excess:.0e} of cvxpy's"
    )
    solver = "both solvers" if middle.baseline.stopped else middle.solver
    return Row(
        work=f"Program (10), N = {nodes}",
        ours=f"{middle.ours}, {'feasible' if feasible else 'INFEASIBLE'}, objective {objective}",
        baseline=f"cvxpy, {solver}: {middle.baseline}",
        ratio=f"{'over ' if any(run.baseline.stopped for run in runs) else ''}{ratio:.0f}",
        target=f"{TARGET_RATIOS[nodes]}, objective within {TARGET_EXCESS}, feasible",
        met=ratio >= TARGET_RATIOS[nodes] and feasible and (excess or 0) <= TARGET_EXCESS,
    )


def rows(quick: bool = False, limit: float = LIMIT) -> Iterator[Row]:
    for nodes, graphs in ({50: 1} if quick else GRAPHS).items():
        yield row(nodes, [compare(nodes, seed, limit) for seed in range(graphs)])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one graph of 50 nodes")
    parser.add_argument("--limit", type=float, default=LIMIT, help="seconds for each baseline")
    print_table(
        [field.name for field in fields(Row)], map(astuple, rows(**vars(parser.parse_args())))
    )
