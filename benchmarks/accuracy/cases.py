"""The rows of the table: how each draws its data, and what it must reach."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import fmean, median

from benchmarks.accuracy import draws
from benchmarks.accuracy.draws import plain
from benchmarks.accuracy.graphs import Graph
from benchmarks.accuracy.runs import Score

EXACT_F1 = 0.99
WRONG_F1 = 0.9  # A reliable result below this is confidently wrong.


@dataclass(frozen=True)
class Target:
    text: str
    met: Callable[[Sequence[Score]], bool]


def exact_share(scores: Sequence[Score]) -> float:
    return fmean(score.f1 >= EXACT_F1 for score in scores)


def confidently_wrong(scores: Sequence[Score]) -> int:
    return sum(score.reliable and score.f1 < WRONG_F1 for score in scores)


def median_f1(least: float) -> Target:
    return Target(f"median F1 {least}", lambda scores: median(s.f1 for s in scores) >= least)


BASE = Target(
    "98% exact, median error 2e-3, 90% reliable",
    lambda scores: (
        exact_share(scores) >= 0.98
        and median(s.error for s in scores) <= 2e-3
        and fmean(s.reliable for s in scores) >= 0.9
    ),
)
PRECISE = Target("98% under 1e-6", lambda scores: fmean(s.error < 1e-6 for s in scores) >= 0.98)
SAME = Target("the same edges", lambda scores: all(s.same_edges for s in scores))
HONEST = Target("right, or a reason", lambda scores: not confidently_wrong(scores))


@dataclass(frozen=True)
class Case:
    name: str
    draw: Callable
    target: Target
    kinds: tuple[str, ...] = ("fir", "iir")
    suits: Callable[[Graph], bool] = lambda graph: not graph.wide
    change: Callable | None = None
    """A change of the nodes that must leave the edges as they are."""
    share: float = 1.0
    """Of the runs asked for."""


def _up_to_50(graph: Graph) -> bool:
    return graph.nodes <= 50 and not graph.wide


def _erdos_renyi(graph: Graph) -> bool:
    return graph.kind == "erdos_renyi"


CASES = (
    Case("Base", plain, BASE, share=5),
    Case("Exact covariances, M = 3", partial(plain, processes=3, samples=None), PRECISE, share=3),
    Case("P = 1,000, N up to 50", partial(plain, samples=1000), median_f1(0.99), suits=_up_to_50),
    Case(
        "P = 200, Erdos-Renyi",
        partial(plain, samples=200),
        median_f1(0.99),
        suits=_erdos_renyi,
        share=10,
    ),
    Case("Sensor noise of 1%", partial(plain, noise=0.01), median_f1(0.99)),
    Case("Inputs rounded to 4 digits", draws.rounded_inputs, median_f1(0.99)),
    Case("Inputs estimated", partial(draws.estimated_inputs, told=True), median_f1(0.99)),
    Case(
        "Inputs estimated, not declared",
        partial(draws.estimated_inputs, told=False),
        median_f1(0.99),
    ),
    Case("Student-t inputs", draws.student, median_f1(0.99)),
    Case("Autocorrelated samples", draws.autocorrelated, HONEST),
    Case("Sample count unknown", draws.uncounted, HONEST),
    Case("Diagonal inputs", partial(plain, diagonal_inputs=True), median_f1(0.95)),
    Case("M = 2, P = 1e6", partial(plain, processes=2, samples=10**6), median_f1(0.95)),
    Case("Heat filter", plain, median_f1(0.97), kinds=("heat",)),
    Case("Polynomial of order 3", partial(plain, order=3), median_f1(0.97), kinds=("fir",)),
    Case("Signed weights", draws.signed, median_f1(0.97), kinds=("fir",)),
    Case("Singular filter", draws.singular, HONEST, kinds=("fir",)),
    Case("Nodes reordered", plain, SAME, change=draws.reordering),
    Case("Units from 1e-3 to 1e3", plain, SAME, change=draws.units),
    Case("Broken: dense random H", draws.dense_filter, HONEST, kinds=("fir",)),
    Case("Saturating sensors", draws.nonlinear, HONEST, kinds=("fir",)),
    Case("Broken: swapped covariances", draws.swapped, HONEST, kinds=("iir",)),
    Case("Base, weights over five orders", plain, HONEST, suits=lambda graph: graph.wide, share=5),
)
