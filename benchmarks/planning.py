"""The planner's forecast against simulation: python -m benchmarks.planning [DESIGN...].

For each design, `graphshift.infer` runs on fresh random networks, one sample count for each, in a
staircase: a miss raises the count and an exact recovery lowers it. A logistic curve through those
runs gives the count at which half of the networks come out exactly.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from scipy.linalg import expm
from scipy.optimize import minimize_scalar
from scipy.special import log_expit

import graphshift
from benchmarks.harness import print_table
from graphshift.aliases import Array
from graphshift.errors import NotIdentifiableError
from graphshift.simulate import edge_f1, random_filter, random_graph
from graphshift.simulate.signals import sample_covariance

STAIR = 1.5  # The factor between one run's samples and the next's.
SPREAD = 0.5  # Of the logistic curve, in log samples. The midpoint hardly depends on it.


def _paper(n: int, rng: np.random.Generator) -> Array:
    return (root := rng.standard_normal((n, n))) @ root.T


def _similar(n: int, rng: np.random.Generator) -> Array:
    return (root := rng.standard_normal((n, 3 * n))) @ root.T


def _gains(n: int, rng: np.random.Generator) -> Array:
    return np.diag(np.exp(rng.standard_normal(n)))


def _smooth(n: int, rng: np.random.Generator) -> Array:
    """Neighbours on a line are correlated, and each node has its own gain."""
    distance, gains = np.abs(np.arange(n)[:, None] - np.arange(n)), rng.uniform(0.5, 1.5, n)
    return rng.uniform(-0.8, 0.8) ** distance * np.outer(gains, gains)


def _patterns(n: int, rng: np.random.Generator) -> Array:
    """Half as many on-off stimulation patterns as nodes, over a weak background."""
    patterns = rng.choice([0.0, 1.0], (n, n // 2), p=[0.8, 0.2])
    return patterns @ patterns.T + 0.2 * np.eye(n)


@dataclass(frozen=True)
class Design:
    inputs: Callable[[int, np.random.Generator], Array]
    nodes: int
    processes: int
    density: float
    options: dict = field(default_factory=dict)


DESIGNS = {
    "paper": Design(_paper, 20, 5, 0.1),
    "paper_iir": Design(_paper, 20, 3, 0.15, {"filter_family": "iir"}),
    "small_dense": Design(_paper, 10, 4, 0.3),
    "cubic": Design(_paper, 14, 6, 0.12, {"order": 3}),
    "noisy": Design(_paper, 16, 7, 0.12, {"noise": 0.25}),
    "noisy_few": Design(_paper, 14, 4, 0.15, {"noise": 0.12}),
    "noisy_iir": Design(_paper, 11, 3, 0.2, {"filter_family": "iir", "noise": 0.08}),
    "faint_edges": Design(_similar, 18, 6, 0.1, {"filter_family": "iir", "weakest_edge": 0.05}),
    "weak_coupling": Design(_smooth, 20, 4, 0.1, {"filter_family": "heat", "coupling": 0.05}),
    "smooth": Design(_smooth, 15, 6, 0.12, {"weakest_edge": 0.5, "noise": 0.02}),
    "gains": Design(_gains, 14, 5, 0.12, {"filter_family": "iir"}),
    "patterns": Design(_patterns, 18, 4, 0.1, {"filter_family": "heat", "noise": 0.05}),
    "two_processes": Design(_paper, 10, 2, 0.2, {"filter_family": "iir", "coupling": 0.3}),
    "large": Design(_paper, 100, 5, 0.02, {"filter_family": "iir", "coupling": 0.1}),
}


def recovers(inputs: list[Array], guess: dict, samples: int, rng: np.random.Generator) -> bool:
    """Whether `infer`, with its defaults, finds exactly the edges of one network like the guess."""
    n, weakest = len(inputs[0]), guess.get("weakest_edge", 1.0)
    while not (shift := random_graph("erdos_renyi", n, guess["density"], seed=rng)).any():
        pass
    shift *= rng.uniform(weakest, 1, shift.shape) * 2 / (1 + weakest)
    h = _filter(shift, guess, rng)
    roots = [h @ np.linalg.cholesky(c) for c in inputs]
    sigma = guess.get("noise", 0) * np.sqrt(np.mean([np.sum(root**2) / n for root in roots]))
    processes = [
        graphshift.Process(
            input_covariance=c,
            output_covariance=sample_covariance(np.c_[root, sigma * np.eye(n)], samples, rng),
            samples=samples,
        )
        for c, root in zip(inputs, roots, strict=True)
    ]
    try:
        return edge_f1(graphshift.infer(processes).shift, shift) == 1
    except NotIdentifiableError:
        return False


def _filter(shift: Array, guess: dict, rng: np.random.Generator) -> Array:
    family, order = guess.get("filter_family", "polynomial"), guess.get("order", 2)
    if "coupling" not in guess:
        return random_filter(shift, "fir" if family == "polynomial" else family, order, rng)
    scaled = guess["coupling"] * shift
    if family == "polynomial":
        return sum(np.linalg.matrix_power(scaled, k) for k in range(order + 1))
    return np.linalg.inv(np.eye(len(shift)) + scaled) if family == "iir" else expm(-scaled)


def midpoint(
    inputs: list[Array], guess: dict, start: int, runs: int, rng: np.random.Generator
) -> float:
    """The sample count at which half of the networks come out exactly."""
    logs, signs = [np.log(start)], []
    for _ in range(runs):
        signs.append(1 if recovers(inputs, guess, round(np.exp(logs[-1])), rng) else -1)
        logs.append(logs[-1] - signs[-1] * np.log(STAIR))
    tried = np.array(logs[:-1])

    def surprise(middle: float) -> float:
        return -log_expit(np.array(signs) * (tried - middle) / SPREAD).sum()

    return float(np.exp(minimize_scalar(surprise, bounds=(min(logs), max(logs))).x))


def check(name: str, runs: int, seed: int) -> tuple:
    design = DESIGNS[name]
    rng = np.random.default_rng([seed, *name.encode()])
    inputs = [design.inputs(design.nodes, rng) for _ in range(design.processes)]
    guess = {"density": design.density, **design.options}
    plan = graphshift.plan(inputs, **guess)
    measured = midpoint(inputs, guess, plan.samples, runs, rng)
    safe = sum(recovers(inputs, guess, plan.safe_samples, rng) for _ in range(runs // 2))
    return (
        name,
        design.nodes,
        design.processes,
        ", ".join(f"{option} {value}" for option, value in guess.items()),
        f"{plan.samples:,}",
        f"{measured:,.0f}",
        f"{plan.samples / measured:.2f}",
        f"{safe} of {runs // 2} at {plan.safe_samples:,}",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("designs", nargs="*", help=f"Any of {', '.join(DESIGNS)}.")
    parser.add_argument("--runs", type=int, default=20, help="Networks in each staircase.")
    parser.add_argument("--seed", type=int, default=0)
    asked = parser.parse_args()
    header = ("Design", "N", "M", "Guess", "Forecast", "Measured", "Ratio", "Exact at safe_samples")
    print_table(header, (check(name, asked.runs, asked.seed) for name in asked.designs or DESIGNS))


if __name__ == "__main__":
    main()
