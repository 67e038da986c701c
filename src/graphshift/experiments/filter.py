"""A measured H: a published table, or the response of every node to every other."""

from dataclasses import replace

import numpy as np

from graphshift.aliases import Array, Progress
from graphshift.data.dataset import Condition, Dataset
from graphshift.data.rounding import node_units, rounding_steps
from graphshift.errors import InvalidInputError, NotIdentifiableError
from graphshift.estimate import Estimate
from graphshift.experiments.base import FilterExperiment
from graphshift.experiments.scaling import NEGLIGIBLE, fixes_units, of_unknown_noise
from graphshift.inference.finding import name_nodes
from graphshift.model.moment_conditions import MomentConditions
from graphshift.model.sets import ShiftSet
from graphshift.model.settings import Settings
from graphshift.model.statistics import known_filter_data
from graphshift.progress import part_of
from graphshift.simulate.signals import effects, random_filter
from graphshift.simulate.trials import Design, Trial, noisy

WORST_ROUNDING = 3.0  # The square of half a step, over the variance of rounding to that step.
EXTREME = 1e15  # The search squares the entries of H in single precision.


class KnownFilter(FilterExperiment):
    """H itself is the data."""

    name = "filter"
    suspects = "If the errors of H differ in size from entry to entry, give them as filter_error."

    def accepts(self, condition: Condition, data: Dataset, input_model: str) -> bool:
        return condition.filter is not None

    def estimate(self, data: Dataset, settings: Settings, progress: Progress) -> Estimate:
        """Pushes of both signs pass for self-loops that turn a node's response round."""
        found = super().estimate(data, settings, part_of(progress, 0, 0.8))
        if found.filter_model.family != "iir" or settings.self_loops is True:
            return found
        own, other = found.filter_model.coefficients
        down = own + other * found.shift.diagonal() < 0
        if down.all() or not down.any():
            return found
        assert data.filter is not None
        turned = replace(data.conditions[0], filter=np.where(down, -data.filter, data.filter))
        found = super().estimate(
            replace(data, conditions=(turned,)), settings, part_of(progress, 0.8, 1)
        )
        repair = (
            f"filter: changed the sign of the columns of {name_nodes(down, data.nodes)}, which "
            "were pushed the other way than the rest."
        )
        return replace(found, repairs=(*found.repairs, repair))

    def moment_conditions(
        self, data: Dataset, settings: Settings, progress: Progress
    ) -> MomentConditions:
        assert data.filter is not None
        return _known_filter(data.filter, settings.shifts)

    def simulate(self, shift: Array, design: Design, rng: np.random.Generator) -> Trial:
        """H itself, as from a published table or a measured response."""
        h = random_filter(shift, design.kind, design.order, rng)
        measured = noisy(h, design.noise, rng)
        return Trial(true_shift=effects(shift, design.kind), true_filter=h, filter=measured)


def _known_filter(filter: Array, shifts: ShiftSet) -> MomentConditions:
    largest = np.abs(filter).max()
    if not largest:
        raise NotIdentifiableError("filter: every entry is zero, so it shows no network.")
    if not 1 / EXTREME < largest < EXTREME:
        raise InvalidInputError(
            f"filter: its largest entry is {largest:.3g}. Give it in a unit in which that lies "
            f"between {1 / EXTREME:g} and {EXTREME:g}."
        )
    steps = rounding_steps(filter)
    # A fixed number of decimals gives every entry the same error in the user's own units.
    own_units = fixes_units(shifts) or steps.min() == steps.max() > 0
    units = np.ones(len(filter)) if own_units else node_units(filter)
    guess = filter / units[:, None] * units
    data = known_filter_data(guess, (steps / units[:, None] * units)[filter != 0].max())
    moments = MomentConditions(
        units=units,
        regressions=[data],
        guesses=[guess],
        variances=np.zeros(0),
        sign_fixed=True,
        unit_gain=True,
    )
    negligible = NEGLIGIBLE * np.mean(guess**2) / data.noise[0, 0]
    return of_unknown_noise(moments, max(WORST_ROUNDING, negligible))
