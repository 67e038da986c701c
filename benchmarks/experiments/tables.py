"""Score methods on drawn problems, and print the tables."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from statistics import median
from typing import Any

import numpy as np

import graphshift
from benchmarks.harness import print_table
from graphshift.aliases import Array
from graphshift.errors import NotIdentifiableError
from graphshift.simulate import edge_f1
from graphshift.simulate.trials import Trial

EXACT = 0.99  # The F1 at which a network counts as recovered.
WRONG = 0.95  # And below which a reliable one counts as wrong.
HEADER = ("Setting", "Method", "Graphs", "F1 ≥ 0.99", "Median F1", "Reliable", "Wrong", "Time")

Draw = Callable[[np.random.Generator], Trial]
Peer = Callable[[Trial], Iterable[Array]]
"""Gives an answer for each value of its penalty or threshold. It is scored by the best."""


@dataclass(frozen=True)
class Score:
    f1: float
    seconds: float
    verdict: str | None = None


def timed(call: Callable[[], Any]) -> tuple[Any, float]:
    """The value, and the seconds of processor time."""
    started = time.process_time()
    return call(), time.process_time() - started


def score(experiment: Trial) -> Score:
    def solve() -> tuple[float, str]:
        try:
            result = graphshift.infer(
                experiment.processes,
                filter=experiment.filter,
                series=experiment.series,
                **experiment.options,
            )
        except NotIdentifiableError:
            return 0.0, "refused"
        return edge_f1(result.shift, experiment.true_shift), result.verdict

    (f1, verdict), seconds = timed(solve)
    return Score(f1, seconds, verdict)


def score_peer(peer: Peer, experiment: Trial) -> Score:
    answers, seconds = timed(lambda: list(peer(experiment)))
    return Score(max(edge_f1(answer, experiment.true_shift) for answer in answers), seconds)


def exact_share(scores: Sequence[Score]) -> float:
    return float(np.mean([s.f1 >= EXACT for s in scores]))


def median_f1(scores: Sequence[Score]) -> float:
    return median(s.f1 for s in scores)


def median_seconds(scores: Sequence[Score]) -> float:
    return median(s.seconds for s in scores)


def _row(setting: str, method: str, scores: Sequence[Score]) -> tuple[object, ...]:
    reliable = [s for s in scores if s.verdict == "reliable"]
    verdicts = (len(reliable), sum(s.f1 < WRONG for s in reliable))
    if refused := sum(s.verdict == "refused" for s in scores):
        method += f" (refused {refused})"
    return (
        setting,
        method,
        len(scores),
        f"{exact_share(scores):.0%}",
        f"{median_f1(scores):.3f}",
        *(verdicts if scores[0].verdict else ("", "")),
        f"{median_seconds(scores):.2g} s",
    )


@dataclass
class Bench:
    """One run: its settings, the table that it is filling, and its targets so far."""

    seed: int
    quick: bool
    peers: bool
    rows: list[tuple[object, ...]] = field(default_factory=list)
    targets: list[tuple[str, str, bool]] = field(default_factory=list)

    def _draws(self, draw: Draw, graphs: int) -> Iterable[Trial]:
        count = max(graphs // 10, 1) if self.quick else graphs
        return (draw(np.random.default_rng(self.seed + k)) for k in range(count))

    def ours(self, setting: str, draw: Draw, graphs: int) -> list[Score]:
        scores = list(map(score, self._draws(draw, graphs)))
        self.rows.append(_row(setting, "graphshift", scores))
        return scores

    def peer(self, name: str, peer: Peer, draw: Draw, graphs: int) -> list[Score]:
        """On the first graphs of the setting above it."""
        if not self.peers:
            return []
        scores = [score_peer(peer, experiment) for experiment in self._draws(draw, graphs)]
        self.rows.append(_row("", name, scores))
        return scores

    def target(self, claim: str, figure: str, met: bool) -> None:
        self.targets.append((claim, figure, met))

    def print(self, title: str, header: Sequence[str] = HEADER) -> None:
        print(f"\n## {title}\n")
        print_table(header, self.rows)
        self.rows = []

    def print_targets(self) -> None:
        self.rows = [(claim, figure, "yes" if met else "NO") for claim, figure, met in self.targets]
        self.print("Targets", ("Target", "Measured", "Met"))
