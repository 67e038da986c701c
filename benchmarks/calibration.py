"""Is a verdict or a confidence worth what it says? For every kind of experiment in the registry.

python -m benchmarks.calibration [--kinds known paired] [--checks null tiny confidence]
"""

import argparse
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

import graphshift
from benchmarks.harness import print_table
from graphshift.errors import NotIdentifiableError
from graphshift.experiments import EXPERIMENTS, run_experiment
from graphshift.simulate import diffuse, random_graph
from graphshift.simulate.trials import Design

FILTERS = ("fir", "iir", "heat")
NULL_NODES = (3, 4, 6, 8, 12, 20, 30)
NULL_SAMPLES = (500, 3000)
EVENTS = 10  # For each node in a table of rare events.
LEVELS, NEAR = (0.3, 0.6, 0.9), 0.1
MOST_WRONG, LEAST_RELIABLE = 0.01, 0.7

LAWS: dict[str, Callable[[np.random.Generator, tuple[int, ...]], np.ndarray]] = {
    "Gaussian": lambda rng, size: rng.normal(size=size),
    "heavy tails": lambda rng, size: rng.standard_t(3, size) / 3**0.5,
    "rare events": lambda rng, size: (
        (rng.random(size) < EVENTS / size[0]) * (size[0] / EVENTS) ** 0.5
    ),
    "counts": lambda rng, size: (rng.poisson(0.5, size) - 0.5) / 0.5**0.5,
}
# Where the noise of the sensors is the only noise: that of a good, and of a poor measurement.
SENSOR_NOISE = {"paired": (0.1, 3.0), "filter": (0.003, 0.2)}


class Draws(np.random.Generator):
    """Gives a simulator another law, of unit variance, wherever it draws a table of samples."""

    def __init__(self, law: str, seed: list[int]) -> None:
        super().__init__(np.random.PCG64(seed))
        self.law = LAWS[law]

    def standard_normal(self, size=None):
        is_table = np.ndim(size) and size[0] > max(NULL_NODES)
        return self.law(self, size) if is_table else super().standard_normal(size)


@dataclass(frozen=True)
class Line:
    """One figure, with the seeds of the runs that count against it."""

    figure: str
    value: float
    among: int
    target: str
    met: bool
    seeds: tuple[int, ...] = ()


def _rng(kind: str, check: str, seed: int) -> np.random.Generator:
    return np.random.default_rng([seed, *f"{kind} {check}".encode()])


def null_trial(kind: str, seed: int):
    """Nodes that do not interact. The law changes with the seed."""
    rng, law = _rng(kind, "null", seed), list(LAWS)[seed % len(LAWS)]
    nodes = int(rng.choice(NULL_NODES))
    design = Design(samples=int(rng.choice(NULL_SAMPLES)))
    if kind in SENSOR_NOISE:
        design = replace(design, noise=rng.choice([*SENSOR_NOISE[kind], 1.0]))
    draws = Draws(law, [seed, nodes])
    trial = run_experiment(kind, np.zeros((nodes, nodes)), design, draws)
    if kind == "filter" and seed % 2:
        trial.options["filter_family"] = "iir"
    if kind == "known" and seed // len(LAWS) % 2:  # Inputs that mix would hide each node's own law.
        processes = diffuse(trial.true_filter, 5, design.samples, diagonal_inputs=True, seed=draws)
        trial = replace(trial, processes=processes)
    return trial


def tiny_trial(kind: str, seed: int):
    """Three to eight nodes, well measured."""
    rng = _rng(kind, "tiny", seed)
    design = Design(kind=FILTERS[seed % 3], noise=SENSOR_NOISE.get(kind, [0.0])[0])
    return run_experiment(kind, _graph(rng, 3 + seed // 3 % 6, 0.25), design, rng)


def hard_trial(kind: str, seed: int):
    """So little data that many pairs stay in doubt; in half the runs, weights of any size.

    In a fifth of them the model is wrong too.
    """
    rng = _rng(kind, "confidence", seed)
    nodes = int(rng.integers(5, 17))
    shift = _graph(rng, nodes, 2 / (nodes + 3))
    if seed % 2:
        shift *= 10 ** rng.uniform(-1.5, 0, shift.shape)
    noise = SENSOR_NOISE[kind][1] * rng.uniform(0.2, 1) if kind in SENSOR_NOISE else 0.0
    design = Design(kind=FILTERS[seed % 3], samples=int(nodes * 10 ** rng.uniform(1, 2)))
    trial = run_experiment(kind, shift, replace(design, noise=noise), rng)
    return _saturated(trial) if seed % 5 == 0 else trial


def _saturated(trial):
    """Through sensors that level off at twice their typical reading, which no model here has."""
    tables = [process.observations for process in trial.processes]
    if not tables or any(table is None for table in tables):
        return trial
    top = 2 * np.sqrt(np.mean(np.vstack(tables) ** 2, axis=0))
    bent = [replace(p, observations=top * np.tanh(p.observations / top)) for p in trial.processes]
    return replace(trial, processes=bent)


def _graph(rng: np.random.Generator, nodes: int, density: float) -> np.ndarray:
    while True:
        kind, signed = rng.choice(["erdos_renyi", "dag", "no_mutual"]), rng.random() < 0.3
        shift = random_graph(kind, nodes, density, weighted=True, signed=signed, seed=rng)
        if shift.any():
            return shift


def _results(trials: Callable, kind: str, seeds: Iterable[int]):
    """For each seed: the result, or None for a refusal; and which pairs are edges."""
    for seed in seeds:
        trial = trials(kind, seed)
        try:
            result = graphshift.infer(**trial.arguments())
        except NotIdentifiableError:
            result = None
        yield seed, result, trial.true_shift != 0


def _has_false_edge(result: graphshift.Result, truth: np.ndarray) -> bool:
    """A link whose direction is open may run either way."""
    ends = ((*map(result.nodes.index, (e.target, e.source)), e) for e in result.edges)
    return any(not (truth[i, j] or (edge.direction_open and truth[j, i])) for i, j, edge in ends)


def null(kind: str, seeds: range) -> list[Line]:
    answers = {seed: result for seed, result, _ in _results(null_trial, kind, seeds) if result}
    wrong = tuple(seed for seed, result in answers.items() if result.edges)
    share = len(wrong) / max(len(answers), 1)
    met = bool(answers) and share <= MOST_WRONG
    return [Line("No network: lists an edge", share, len(answers), "at most 0.01", met, wrong)]


def tiny(kind: str, seeds: range) -> list[Line]:
    false = {
        seed: _has_false_edge(result, truth)
        for seed, result, truth in _results(tiny_trial, kind, seeds)
        if result and result.verdict == "reliable"
    }
    wrong = tuple(seed for seed in false if false[seed])
    reliable, share = len(false) / len(seeds), len(wrong) / max(len(false), 1)
    return [
        Line("Tiny: reliable", reliable, len(seeds), "at least 0.7", reliable >= LEAST_RELIABLE),
        Line("Of those: a false edge", share, len(false), "under 0.01", share < MOST_WRONG, wrong),
    ]


def confidence(kind: str, seeds: range) -> list[Line]:
    pairs = [
        np.array([result.confidence, truth])[:, ~np.eye(len(truth), dtype=bool)]
        for _, result, truth in _results(hard_trial, kind, seeds)
        if result and result.confidence is not None
    ]
    claimed, true = np.hstack([np.zeros((2, 0)), *pairs])
    lines = []
    for level in LEVELS:
        near = (np.abs(claimed - level) < NEAR) & (claimed < 0.97)  # The sure pairs are no test.
        share = float(true[near].mean()) if near.any() else np.nan
        met = abs(share - level) <= NEAR
        lines.append(Line(f"Confidence near {level}: true", share, near.sum(), "within 0.1", met))
    sure = claimed >= 0.97
    share = float(true[sure].mean()) if sure.any() else np.nan
    return [*lines, Line("Over 0.97: true", share, sure.sum(), "at least 0.97", share >= 0.97)]


CHECKS = {check.__name__: check for check in (null, tiny, confidence)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kinds", nargs="+", choices=EXPERIMENTS, default=list(EXPERIMENTS))
    parser.add_argument("--checks", nargs="+", choices=CHECKS, default=list(CHECKS))
    parser.add_argument("--runs", type=int, default=200, help="of each kind in each check")
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    given = parser.parse_args()
    seeds, missed = range(given.seed, given.seed + given.runs), []

    def rows():
        for kind in given.kinds:
            for line in (line for name in given.checks for line in CHECKS[name](kind, seeds)):
                missed.append(not line.met)
                met, against = "yes" if line.met else "NO", " ".join(map(str, line.seeds[:8]))
                yield kind, line.figure, f"{line.value:.3f}", line.among, line.target, met, against

    print_table(("Kind", "Figure", "Share", "Among", "Target", "Met", "Seeds against"), rows())
    sys.exit(any(missed))


if __name__ == "__main__":
    main()
