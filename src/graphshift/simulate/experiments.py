"""Each kind of experiment that a lab may run, simulated on a given graph."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from graphshift.aliases import Array
from graphshift.process import Process
from graphshift.simulate.signals import FilterKind, diffuse, random_filter

RADIUS = 0.6  # Of S in a feedback loop: effects spread far, and still die out.
SETTLING_STEPS = 200  # After these, a series at that radius has forgotten its start.


@dataclass(frozen=True)
class Design:
    """How much is measured, and through which filter."""

    kind: FilterKind = "fir"
    order: int = 2
    processes: int = 5
    samples: int = 10_000
    noise: float = 0.0
    """Sensor noise, as a fraction of the root-mean-square output."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Experiment:
    """What the lab holds, the options that it needs, and the true answer."""

    true_shift: Array
    true_filter: Array
    processes: list[Process] = field(default_factory=list)
    filter: Array | None = None
    series: Array | None = None
    options: dict[str, str] = field(default_factory=dict)


def stable(shift: Array) -> Array:
    """S scaled to a spectral radius of `RADIUS`; or to that largest weight, if that is less."""
    size = max(abs(np.linalg.eigvals(shift)).max(), abs(shift).max())
    return np.asarray(shift * (RADIUS / size)) if size else shift


def _noisy(values: Array, noise: float, rng: np.random.Generator) -> Array:
    if not noise:
        return values
    sigma = noise * np.sqrt(np.mean(values**2))
    return np.asarray(values + sigma * rng.standard_normal(values.shape))


def _known(shift: Array, design: Design, rng: np.random.Generator) -> Experiment:
    """Outputs, and the covariances of the inputs: the paper's experiment."""
    h = random_filter(shift, design.kind, design.order, rng)
    processes = diffuse(h, design.processes, design.samples, noise=design.noise, seed=rng)
    return Experiment(true_shift=shift, true_filter=h, processes=processes)


def _paired(shift: Array, design: Design, rng: np.random.Generator) -> Experiment:
    """One run in which each input was recorded beside its output."""
    h = random_filter(shift, design.kind, design.order, rng)
    inputs = rng.standard_normal((design.samples, len(h)))
    process = Process(inputs=inputs, observations=_noisy(inputs @ h.T, design.noise, rng))
    return Experiment(true_shift=shift, true_filter=h, processes=[process])


def _independent(shift: Array, design: Design, rng: np.random.Generator) -> Experiment:
    """y = Sy + x under conditions that change the unknown variances of uncorrelated inputs."""
    shift = stable(shift)
    h = np.linalg.inv(np.eye(len(shift)) - shift)
    processes = diffuse(
        h, design.processes, design.samples, noise=design.noise, diagonal_inputs=True, seed=rng
    )
    return Experiment(
        true_shift=shift,
        true_filter=h,
        processes=[replace(process, input_covariance=None) for process in processes],
        options={"input_model": "independent"},
    )


def _white(shift: Array, design: Design, rng: np.random.Generator) -> Experiment:
    """One run with white inputs, on the graph with every edge made mutual."""
    shift = np.where(abs(shift) >= abs(shift.T), shift, shift.T)
    shift = np.tril(shift) + np.tril(shift, -1).T
    paired = _paired(shift, design, rng)
    processes = [replace(process, inputs=None) for process in paired.processes]
    return replace(paired, processes=processes, options={"input_model": "white"})


def _series(shift: Array, design: Design, rng: np.random.Generator) -> Experiment:
    """y_t+1 = S y_t + white noise."""
    shift = stable(shift)
    rows = rng.standard_normal((SETTLING_STEPS + design.samples, len(shift)))
    for t in range(1, len(rows)):
        rows[t] += shift @ rows[t - 1]
    series = _noisy(rows[SETTLING_STEPS:], design.noise, rng)
    return Experiment(true_shift=shift, true_filter=shift, series=series)


def _filter(shift: Array, design: Design, rng: np.random.Generator) -> Experiment:
    """H itself, as from a published table or a measured response."""
    h = random_filter(shift, design.kind, design.order, rng)
    return Experiment(true_shift=shift, true_filter=h, filter=_noisy(h, design.noise, rng))


EXPERIMENTS: dict[str, Callable[[Array, Design, np.random.Generator], Experiment]] = {
    "known": _known,
    "paired": _paired,
    "independent": _independent,
    "white": _white,
    "series": _series,
    "filter": _filter,
}


def run_experiment(
    name: str, shift: Array, design: Design | None = None, seed: int | np.random.Generator = 0
) -> Experiment:
    """Simulate one of `EXPERIMENTS` on the graph `shift`."""
    return EXPERIMENTS[name](shift, design or Design(), np.random.default_rng(seed))
