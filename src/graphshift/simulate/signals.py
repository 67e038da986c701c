"""Filters on a graph, and the signals that they diffuse."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import scipy

from graphshift.aliases import Array
from graphshift.model.wishart import sample_covariance
from graphshift.process import Process

FilterKind = Literal["fir", "iir", "heat"]

COEFFICIENT_RANGE = (0.05, 1.0)  # The paper's range, less the filters that barely use the graph.


@dataclass(frozen=True, eq=False)
class Simulation:
    """A problem and its true answer."""

    shift: Array
    """Each weight has the sign of its effect."""
    filter: Array
    processes: list[Process]


def random_filter(
    shift: Array, kind: FilterKind = "fir", order: int = 2, seed: int | np.random.Generator = 0
) -> Array:
    """fir: sum_l h_l S^l.  iir: (I + h S)^-1.  heat: exp(-h S)."""
    h = np.random.default_rng(seed).uniform(*COEFFICIENT_RANGE, order + 1)
    if kind == "iir":
        return np.asarray(np.linalg.inv(np.eye(len(shift)) + h[0] * shift))
    if kind == "heat":
        return np.asarray(scipy.linalg.expm(-h[0] * shift))
    return np.asarray(sum(c * np.linalg.matrix_power(shift, k) for k, c in enumerate(h)))


def effects(shift: Array, kind: FilterKind) -> Array:
    """The graph with each weight signed as its effect through `random_filter`.

    Its iir and heat filters inhibit along positive weights. A Laplacian keeps its convention.
    """
    loops = shift.diagonal()
    is_laplacian = loops.any() and (loops >= 0).all() and (shift <= np.diag(loops)).all()
    return shift if kind == "fir" or is_laplacian else 0.0 - shift


def diffuse(
    filter: Array,
    processes: int = 5,
    samples: int | None = 10_000,
    *,
    noise: float = 0.0,
    diagonal_inputs: bool = False,
    observations: bool = True,
    seed: int | np.random.Generator = 0,
) -> list[Process]:
    """Processes y = Hx + noise, whose inputs have covariance BB' with B standard normal.

    `samples=None` gives exact covariances. With `observations=False` the sample covariance is
    drawn from its Wishart law, in a time that does not grow with `samples`. `noise` is the
    sensor noise as a fraction of the root-mean-square output.
    """
    rng = np.random.default_rng(seed)
    n = len(filter)
    if diagonal_inputs:
        input_roots = [np.diag(np.sqrt(rng.uniform(0.1, 2, n))) for _ in range(processes)]
    else:
        input_roots = [rng.standard_normal((n, n)) for _ in range(processes)]
    roots = [filter @ root for root in input_roots]
    if noise:
        sigma = noise * np.sqrt(np.mean([np.sum(root**2) / n for root in roots]))
        roots = [np.hstack([root, sigma * np.eye(n)]) for root in roots]

    def measure(root: Array, cx: Array) -> Process:
        if samples is None:
            return Process(input_covariance=cx, output_covariance=root @ root.T)
        if observations:
            draws = rng.standard_normal((samples, root.shape[1]))
            return Process(input_covariance=cx, observations=draws @ root.T)
        cy = sample_covariance(root, samples, rng)
        return Process(input_covariance=cx, output_covariance=cy, samples=samples)

    return [measure(root, b @ b.T) for root, b in zip(roots, input_roots, strict=True)]


def simulate(
    shift: Array,
    kind: FilterKind = "fir",
    processes: int = 5,
    samples: int | None = 10_000,
    *,
    order: int = 2,
    noise: float = 0.0,
    diagonal_inputs: bool = False,
    observations: bool = True,
    seed: int | np.random.Generator = 0,
) -> Simulation:
    """Draw a filter on the graph `shift` and diffuse signals through it, as the paper does."""
    rng = np.random.default_rng(seed)
    h = random_filter(shift, kind, order, rng)
    measured = diffuse(
        h,
        processes,
        samples,
        noise=noise,
        diagonal_inputs=diagonal_inputs,
        observations=observations,
        seed=rng,
    )
    return Simulation(effects(shift, kind), h, measured)
