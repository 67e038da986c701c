"""python -m benchmarks.screens: simulated perturbation screens, predictions, plans and groups."""

import argparse
import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

import graphshift
from benchmarks.harness import print_table
from graphshift import Process, Result
from graphshift.aliases import Array
from graphshift.simulate import edge_f1, random_graph
from graphshift.simulate.trials import stable

DEGREE, CELLS, GOOD = 3, 100, 0.9


@dataclass
class Screen:
    """A network with cycles, whose conditions are drawn once, as they are first asked for."""

    nodes: int
    rng: np.random.Generator
    degree: float = DEGREE

    def __post_init__(self) -> None:
        density = self.degree / self.nodes
        self.shift = stable(
            random_graph(
                nodes=self.nodes, density=density, weighted=True, signed=True, seed=self.rng
            )
        )
        self.filter = np.linalg.inv(np.eye(self.nodes) - self.shift)
        self._drawn: dict[int | None, Process] = {}

    def condition(self, target: int | None, cells: int = CELLS) -> Process:
        if target not in self._drawn:
            inputs = self.rng.standard_normal((cells, self.nodes))
            if target is not None:
                spread = np.linalg.norm(self.filter[target]) / self.filter[target, target]
                inputs[:, target] -= self.rng.uniform(1, 3) * spread
            targets = [] if target is None else [str(target)]
            self._drawn[target] = Process(observations=inputs @ self.filter.T, targets=targets)
        return self._drawn[target]

    def solve(self, targets: list[int], controls: int = CELLS) -> Result:
        return graphshift.infer([self.condition(None, controls), *map(self.condition, targets)])

    def coverage(self, result: Result, pairs: int = 20) -> Array:
        """For double moves: whether each interval holds the truth, and whether the node moves."""
        held = []
        for _ in range(pairs):
            at = self.rng.choice(self.nodes, 2, replace=False)
            truth = self.filter[:, at] @ np.linalg.solve(self.filter[np.ix_(at, at)], [-2.0, 1.5])
            found = result.predict(dict(zip(map(str, at), (-2.0, 1.5), strict=True)))
            for k in np.setdiff1d(range(self.nodes), at):
                own = found[str(k)]
                held.append((own.low - 1e-9 <= truth[k] <= own.high + 1e-9, abs(truth[k]) > 0.05))
        return np.array(held)


def _screens(rng: np.random.Generator, runs: int, nodes: int) -> Iterator[list[object]]:
    for name, share in (("Every node targeted", 1.0), ("Half of them", 0.5)):
        scores, seconds, held = [], [], []
        for _ in range(runs):
            screen, started = Screen(nodes, rng), time.process_time()
            result = screen.solve(list(range(int(share * nodes))))
            seconds.append(time.process_time() - started)
            scores.append(edge_f1(result.shift, screen.shift))
            held.append(screen.coverage(result))
        covered, moves = np.vstack(held).T
        figures = (np.median(scores), min(scores), covered.mean(), covered[moves].mean())
        yield [name, *(f"{figure:.3f}" for figure in figures), f"{np.median(seconds):.1f}"]


def _experiments_needed(screen: Screen, order: list[int] | None) -> int:
    """One target at a time, in this order or as the planner says, until the arrows' F1 is good."""
    done: list[int] = []
    while len(done) < screen.nodes:
        result = screen.solve(done, controls=5 * CELLS)
        arrows = np.zeros(screen.shift.shape)
        for edge in result.edges:
            arrows[int(edge.target), int(edge.source)] = not edge.direction_open
        if edge_f1(arrows, screen.shift) >= GOOD:
            break
        ranked = order or [int(target.node) for target in result.next_targets()]
        done.append(next(node for node in ranked if node not in done))
    return len(done)


def _plans(rng: np.random.Generator, runs: int) -> Iterator[list[object]]:
    for nodes, degree in ((20, 1.0), (20, 2.0)):
        screens = [Screen(nodes, rng, degree) for _ in range(runs)]
        planned = np.mean([_experiments_needed(s, None) for s in screens])
        random = np.mean([_experiments_needed(s, rng.permutation(nodes).tolist()) for s in screens])
        yield [nodes, degree, f"{planned:.1f}", f"{random:.1f}"]


def _groups(rng: np.random.Generator, runs: int) -> Iterator[list[object]]:
    for name, halved in (("The same network", False), ("One edge halved", True)):
        false = found = 0
        for _ in range(runs):
            screen, frames = Screen(8, rng, 1.5), []
            edge = np.unravel_index(np.abs(screen.shift).argmax(), screen.shift.shape)
            for group in "AB":
                shift = screen.shift.copy()
                shift[edge] /= 1 + (halved and group == "B")
                rows = rng.exponential(size=(1000, 8)) @ np.linalg.inv(np.eye(8) - shift).T
                frames.append(pd.DataFrame(rows).add_prefix("n").assign(group=group))
            result = graphshift.infer(table=pd.concat(frames, ignore_index=True), by="group")
            listed = {(d.target, d.source) for d in result.differences}
            real = {tuple(f"n{k}" for k in edge)} if halved else set()
            false, found = false + bool(listed - real), found + bool(listed & real)
        yield [name, runs, false, found if halved else ""]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["screens", "plans", "groups"])
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--nodes", type=int, default=200, help="Of a screen.")
    parser.add_argument("--seed", type=int, default=int(time.time()) % 10**6)
    given = parser.parse_args()
    rng = np.random.default_rng(given.seed)
    print(f"Seed {given.seed}.")
    if "screens" in given.parts:
        header = ("Screen", "Median F1", "Least F1", "Coverage", "Of nodes that move", "Seconds")
        print_table(header, _screens(rng, given.runs, given.nodes))
    if "plans" in given.parts:
        print_table(("Nodes", "Mean degree", "Planned", "At random"), _plans(rng, 2 * given.runs))
    if "groups" in given.parts:
        header = ("Two groups", "Runs", "With a false difference", "With the real one")
        print_table(header, _groups(rng, 20 * given.runs))


if __name__ == "__main__":
    main()
