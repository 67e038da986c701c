"""A simulated experiment: how much is measured, and what the lab then holds."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from graphshift.aliases import Array
from graphshift.process import Process
from graphshift.simulate.signals import FilterKind

RADIUS = 0.6  # Of S in a feedback loop: effects spread far, and still die out.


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
class Trial:
    """What the lab holds, the options that it needs, and the true answer."""

    true_shift: Array
    true_filter: Array
    processes: list[Process] = field(default_factory=list)
    filter: Array | None = None
    series: Array | None = None
    options: dict[str, Any] = field(default_factory=dict)

    def arguments(self) -> dict[str, Any]:
        """What `graphshift.infer` takes."""
        given = {"processes": self.processes, "filter": self.filter, "series": self.series}
        return given | self.options


def stable(shift: Array) -> Array:
    """S scaled to a spectral radius of `RADIUS`; or to that largest weight, if that is less."""
    size = max(abs(np.linalg.eigvals(shift)).max(), abs(shift).max())
    return np.asarray(shift * (RADIUS / size)) if size else shift


def noisy(values: Array, noise: float, rng: np.random.Generator) -> Array:
    if not noise:
        return values
    sigma = noise * np.sqrt(np.mean(values**2))
    return np.asarray(values + sigma * rng.standard_normal(values.shape))
