"""The simulated problems, also those that break an assumption. The tests use them too."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.sparse.csgraph import connected_components

from graphshift import Process
from graphshift.aliases import Array
from graphshift.experiments import run_experiment
from graphshift.simulate import random_graph
from graphshift.simulate.signals import FilterKind, diffuse, random_filter, sample_covariance
from graphshift.simulate.trials import Design, Trial, noisy, stable


def graph(
    rng: Generator, nodes: int = 20, density: float = 0.1, kind: str = "erdos_renyi"
) -> Array:
    return random_graph(kind, nodes, density, weighted=True, seed=rng)


def connected(rng: Generator, nodes: int = 20, density: float = 0.2) -> Array:
    while True:
        shift = random_graph("undirected", nodes, density, seed=rng)
        if connected_components(shift)[0] == 1:
            return shift


def known(
    rng: Generator, shift: Array, processes: int = 5, kind: FilterKind = "fir", **options: object
) -> Trial:
    h = random_filter(shift, kind, seed=rng)
    measured = diffuse(h, processes, 10_000, observations=False, seed=rng)
    return Trial(true_shift=shift, true_filter=h, processes=measured, options=options)


def means(rng: Generator, shift: Array, processes: int, covariances: bool) -> Trial:
    """Each input mean is about as large as the input's spread, and P is 10,000."""
    h, n, measured = random_filter(shift, seed=rng), len(shift), []
    for _ in range(processes):
        root, mean = rng.standard_normal((n, n)), rng.normal(0, np.sqrt(n), n)
        measured.append(
            Process(
                input_mean=mean,
                input_covariance=root @ root.T if covariances else None,
                output_mean=h @ (mean + root @ rng.standard_normal(n) / 100),
                output_covariance=sample_covariance(h @ root, 10_000, rng),
                samples=10_000,
            )
        )
    return Trial(true_shift=shift, true_filter=h, processes=measured)


def rounded_filter(rng: Generator, shift: Array, kind: FilterKind, decimals: int) -> Trial:
    exact = run_experiment("filter", shift, Design(kind), rng)
    return replace(exact, filter=exact.filter.round(decimals))


def white(rng: Generator, shift: Array, samples: int | None, kind: FilterKind = "fir") -> Trial:
    h = random_filter(shift, kind, seed=rng)
    covariance = sample_covariance(h, samples, rng) if samples else h @ h.T
    return Trial(
        true_shift=shift,
        true_filter=h,
        processes=[Process(output_covariance=covariance, samples=samples)],
        options={"input_model": "white"},
    )


def _driven(shift: Array, inputs: Array) -> Trial:
    """y = Sy + x, for M x P x N inputs."""
    h = np.linalg.inv(np.eye(len(shift)) - shift)
    return Trial(
        true_shift=shift,
        true_filter=h,
        processes=[Process(observations=x @ h.T) for x in inputs],
        options={"input_model": "independent"},
    )


def independent(
    rng: Generator, shift: Array, conditions: int = 5, *, hidden: bool = False, alike: int = 0
) -> Trial:
    """With `hidden`, nodes 0 and 1 share a cause. The first `alike` inputs change as one."""
    n, shape = len(shift), (conditions, 5000)
    variances = rng.uniform(0.1, 2, (conditions, 1, n))
    variances[..., :alike] = variances[..., :1]
    inputs = rng.standard_normal((*shape, n)) * np.sqrt(variances)
    if hidden:
        inputs[..., :2] += rng.normal(0, 0.7, (*shape, 1))
    return _driven(stable(shift), inputs)


def table(
    rng: Generator,
    shift: Array,
    law: str,
    *,
    samples: int = 5000,
    noise: float = 0.0,
    reached: int = 0,
    gaps: float = 0.0,
) -> Trial:
    """One table of samples. The first `reached` nodes share a hidden cause."""
    n, size = len(shift), (samples, len(shift) + 1)
    inputs = {
        "gaussian": lambda: rng.standard_normal(size),
        "uniform": lambda: rng.uniform(-1, 1, size) * np.sqrt(3),
        "skewed": lambda: rng.exponential(size=size) - 1,
        "heavy": lambda: rng.laplace(size=size) / np.sqrt(2),
    }[law]() * rng.uniform(0.7, 1.3, n + 1)
    inputs[:, :reached] += 0.7 * inputs[:, -1:]
    h = np.linalg.inv(np.eye(n) - stable(shift))
    rows = noisy(inputs[:, :n] @ h.T, noise, rng)
    rows[rng.random(rows.shape) < gaps] = np.nan
    return Trial(true_shift=stable(shift), true_filter=h, processes=[Process(observations=rows)])


def unchanging(rng: Generator, nodes: int = 20) -> Trial:
    """An acyclic graph, and uniform inputs of one variance throughout: what the peers assume."""
    shift = random_graph("dag", nodes, 0.1, weighted=True, signed=True, seed=rng)
    return _driven(shift, rng.uniform(-1, 1, (5, 1000, nodes)) * np.sqrt(3))


def series(
    rng: Generator,
    shift: Array,
    steps: int = 5000,
    *,
    second: Array | None = None,
    instant: Array | None = None,
) -> Trial:
    """y_t = instant y_t + shift y_t-1 + second y_t-2 + white noise."""
    n = len(shift)
    second = np.zeros((n, n)) if second is None else second
    mix = np.eye(n) if instant is None else np.linalg.inv(np.eye(n) - instant)
    rows = rng.standard_normal((steps, n))
    for t in range(2, steps):
        rows[t] = mix @ (rows[t] + shift @ rows[t - 1] + second @ rows[t - 2])
    return Trial(true_shift=shift, true_filter=shift, series=rows)
