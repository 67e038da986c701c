"""The noise model: the moments vary by a factor, the dispersion, times their nominal variance."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

MAX_OVERDISPERSION = 10.0  # Processes that disagree more than this are not merely noisy.


class NoiseSource(Enum):
    """What tells the nominal variance."""

    COUNTS = auto()
    """The sample counts. The dispersion is at least 1."""
    DISAGREEMENT = auto()
    """How much the processes disagree about a free H. The dispersion is about 1."""
    RESIDUALS = auto()
    """Nothing but the residuals of the fit itself, which must vanish or look like noise."""


@dataclass(frozen=True)
class NoiseLevel:
    """What is known of the dispersion before any network is fitted."""

    source: NoiseSource = NoiseSource.COUNTS
    least: float = 1.0
    """The dispersion is no less than this."""
    rounding: float = 0.0
    """A dispersion up to this may be the rounding of the numbers as they were given."""
    overdispersion: Callable[[], float] = lambda: 1.0
    """The dispersion that a free H leaves. It is costly, and only a failing fit asks for it."""

    @property
    def counted(self) -> bool:
        return self.source is NoiseSource.COUNTS
