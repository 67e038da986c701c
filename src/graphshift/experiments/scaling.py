"""The units of the nodes and the level of the noise, as several kinds of experiment set them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from graphshift.aliases import Array
from graphshift.data.dataset import Condition
from graphshift.model.moment_conditions import MomentConditions
from graphshift.model.noise_level import NoiseLevel, NoiseSource
from graphshift.model.sets import ShiftSet
from graphshift.model.statistics import EXACT, common_units

NEGLIGIBLE = 1e-7  # The relative variance of numbers that were rounded to about four digits.


def fixes_units(shifts: ShiftSet) -> bool:
    """A change of units would break symmetry and row sums."""
    return shifts.symmetric or shifts.kind.row_sum is not None


def units_of(covariances: Sequence[Array], shifts: ShiftSet) -> Array:
    return np.ones(len(covariances[0])) if fixes_units(shifts) else common_units(covariances)


def uncalibrated(moments: MomentConditions, processes: Sequence[Condition]) -> MomentConditions:
    """A free H fits these data exactly, so only sample counts could tell their noise."""
    counted = all(p.samples for p in processes)
    return moments if counted else of_unknown_noise(moments, NEGLIGIBLE * EXACT)


def of_unknown_noise(moments: MomentConditions, negligible: float) -> MomentConditions:
    return replace(moments, noise=NoiseLevel(NoiseSource.RESIDUALS, rounding=negligible))
