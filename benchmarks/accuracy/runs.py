"""One run: draw the data, infer the network with default options, and score it."""

import time
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

import graphshift
from benchmarks.accuracy.draws import transformed
from benchmarks.accuracy.graphs import Graph
from graphshift.aliases import Array
from graphshift.simulate import Simulation, edge_f1, shift_error

if TYPE_CHECKING:
    from benchmarks.accuracy.cases import Case

Z_95 = 1.96


@dataclass(frozen=True)
class Score:
    """A refusal counts as an empty graph."""

    label: str
    f1: float = 0.0
    error: float = 1.0
    reliable: bool = False
    reasons: tuple[str, ...] = ()
    seconds: float = 0.0
    covered: int = 0
    """True edges whose nominal 95% interval holds the true weight."""
    intervals: int = 0
    same_edges: bool = True
    """After the case's change of nodes, if it has one."""


def _covered(result: graphshift.Result, truth: Array) -> tuple[int, int]:
    """The scale of S is open, so the truth is first put on the scale of the estimate."""
    at = {label: k for k, label in enumerate(result.nodes)}
    rows = [(e.weight, e.std_error, truth[at[e.target], at[e.source]]) for e in result.edges]
    rows = [row for row in rows if row[1] and row[2]]
    if not rows:
        return 0, 0
    weight, error, true = np.array(rows).T
    scale = np.sum(weight * true / error**2) / np.sum(true**2 / error**2)
    return int(np.sum(np.abs(weight - scale * true) < Z_95 * error)), len(rows)


def _infer(drawn: Simulation, method: str) -> graphshift.Result:
    return graphshift.infer(drawn.processes, method=method)


def run(case: "Case", graph: Graph, kind: str, seed: int, method: str = "joint") -> Score:
    rng = np.random.default_rng([seed, *f"{graph.name} {kind}".encode()])
    label = f"{graph.name} {kind} {seed}"
    drawn = case.draw(graph.draw(rng), kind, rng)
    started, same = time.process_time(), True
    try:
        result = _infer(drawn, method)
        seconds = time.process_time() - started
        if case.change and method == "joint":
            change = case.change(graph.nodes, rng)
            moved = _infer(transformed(drawn, change), method).shift != 0
            same = np.array_equal(moved, change @ (result.shift != 0) @ change.T != 0)
    except graphshift.GraphshiftError as error:
        return Score(label, reasons=(error.code,))
    return Score(
        label,
        edge_f1(result.shift, drawn.shift),
        shift_error(result.shift, drawn.shift),
        result.verdict == "reliable",
        tuple(reason.code for reason in result.reasons),
        seconds,
        *_covered(result, drawn.shift),
        same,
    )
