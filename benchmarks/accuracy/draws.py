"""The ways to turn a graph into data: as the paper does, imperfectly, or against the model."""

from dataclasses import replace

import numpy as np

from graphshift.aliases import Array
from graphshift.simulate import Simulation, diffuse, random_filter, simulate
from graphshift.simulate.signals import FilterKind, sample_covariance

Rng = np.random.Generator
SAMPLES = 10_000
TAIL = 5  # The degrees of freedom of Student's t: the heaviest tail with a fourth moment.
MEMORY = 0.9  # The correlation of one sample with the next.


def plain(shift: Array, kind: FilterKind, rng: Rng, **design: object) -> Simulation:
    return simulate(shift, kind, observations=False, seed=rng, **design)


def _each(drawn: Simulation, change) -> Simulation:
    return replace(drawn, processes=[replace(p, **change(p)) for p in drawn.processes])


def _observed(shift: Array, kind: FilterKind, rng: Rng, source, sensor=np.asarray) -> Simulation:
    """Observations of inputs that `source` draws with unit variance."""
    drawn = plain(shift, kind, rng, samples=None)

    def observe(process) -> dict:
        inputs = source((SAMPLES, len(shift))) @ np.linalg.cholesky(process.input_covariance).T
        return {"output_covariance": None, "observations": sensor(inputs @ drawn.filter.T)}

    return _each(drawn, observe)


def rounded_inputs(shift: Array, kind: FilterKind, rng: Rng) -> Simulation:
    digits = np.vectorize(lambda value: float(f"{value:.4g}"))
    drawn = plain(shift, kind, rng)
    return _each(drawn, lambda p: {"input_covariance": digits(p.input_covariance)})


def estimated_inputs(shift: Array, kind: FilterKind, rng: Rng, told: bool) -> Simulation:
    def estimate(process) -> dict:
        covariance = sample_covariance(np.linalg.cholesky(process.input_covariance), SAMPLES, rng)
        return {"input_covariance": covariance, "input_samples": SAMPLES if told else None}

    return _each(plain(shift, kind, rng), estimate)


def uncounted(shift: Array, kind: FilterKind, rng: Rng) -> Simulation:
    return _each(plain(shift, kind, rng), lambda _: {"samples": None})


def student(shift: Array, kind: FilterKind, rng: Rng) -> Simulation:
    def source(shape: tuple[int, int]) -> Array:
        return rng.standard_normal(shape) * np.sqrt((TAIL - 2) / rng.chisquare(TAIL, (shape[0], 1)))

    return _observed(shift, kind, rng, source)


def autocorrelated(shift: Array, kind: FilterKind, rng: Rng) -> Simulation:
    from scipy.signal import lfilter

    def source(shape: tuple[int, int]) -> Array:
        return lfilter([np.sqrt(1 - MEMORY**2)], [1, -MEMORY], rng.standard_normal(shape), axis=0)

    return _observed(shift, kind, rng, source)


def signed(shift: Array, kind: FilterKind, rng: Rng) -> Simulation:
    return plain(shift * rng.choice([-1, 1], shift.shape), kind, rng)


def singular(shift: Array, kind: FilterKind, rng: Rng) -> Simulation:
    """h0 = 0, and two nodes that nothing drives."""
    shift = shift.copy()
    shift[rng.choice(len(shift), 2, replace=False)] = 0
    h = shift @ random_filter(shift, "fir", 1, rng)
    return Simulation(shift, h, diffuse(h, observations=False, seed=rng))


def dense_filter(shift: Array, kind: FilterKind, rng: Rng) -> Simulation:
    h = rng.standard_normal(shift.shape)
    return Simulation(shift, h, diffuse(h, observations=False, seed=rng))


def nonlinear(shift: Array, kind: FilterKind, rng: Rng) -> Simulation:
    """Sensors that saturate at about their typical reading."""

    def saturate(outputs: Array) -> Array:
        return outputs.std() * np.tanh(outputs / outputs.std())

    return _observed(shift, kind, rng, rng.standard_normal, saturate)


def swapped(shift: Array, kind: FilterKind, rng: Rng) -> Simulation:
    drawn = plain(shift, kind, rng)
    first, second, *rest = drawn.processes
    wrong = [
        replace(first, input_covariance=second.input_covariance),
        replace(second, input_covariance=first.input_covariance),
    ]
    return replace(drawn, processes=[*wrong, *rest])


def transformed(drawn: Simulation, change: Array) -> Simulation:
    """The same measurements of the nodes `change @ nodes`."""
    back = np.linalg.inv(change)
    fields = ("input_covariance", "output_covariance")
    moved = _each(drawn, lambda p: {f: change @ getattr(p, f) @ change.T for f in fields})
    return replace(moved, shift=change @ drawn.shift @ back, filter=change @ drawn.filter @ back)


def reordering(nodes: int, rng: Rng) -> Array:
    return np.eye(nodes)[rng.permutation(nodes)]


def units(nodes: int, rng: Rng) -> Array:
    return np.diag(10 ** rng.uniform(-3, 3, nodes))
