"""What a kind of experiment states."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from typing import ClassVar, Protocol

import numpy as np

from graphshift.aliases import Array, FamilyName, Progress
from graphshift.data.dataset import Condition, Dataset
from graphshift.errors import InvalidInputError
from graphshift.estimate import Estimate
from graphshift.fit.fits import Fit
from graphshift.inference.finding import Finding
from graphshift.inference.network import fit_network
from graphshift.model.moment_conditions import MomentConditions
from graphshift.model.settings import Settings
from graphshift.progress import part_of
from graphshift.simulate.trials import Design, Trial

FILTER_SHARE = 0.15  # Of the progress bar: finding H without a network.


class Experiment(Protocol):
    """One way of knowing something about the inputs x in y = Hx."""

    name: ClassVar[str]

    def accepts(self, condition: Condition, data: Dataset, input_model: str) -> bool:
        """Whether this condition is of its kind. The first kind that says so gets it."""

    def constrain(self, settings: Settings) -> Settings:
        """The settings, narrowed by what this kind implies; or an error if they contradict it."""

    def estimate(self, data: Dataset, settings: Settings, progress: Progress) -> Estimate:
        """The network, from the conditions that it accepted."""

    def simulate(self, shift: Array, design: Design, rng: np.random.Generator) -> Trial:
        """What a lab would hold after running it on this graph."""


class FilterExperiment(ABC):
    """A kind whose data are moment conditions on H = f(S)."""

    name: ClassVar[str]
    suspects: ClassVar[str]
    """What to look into when no network fits."""

    def constrain(self, settings: Settings) -> Settings:
        """The settings, narrowed by what this kind implies."""
        return settings

    @abstractmethod
    def moment_conditions(
        self, data: Dataset, settings: Settings, progress: Progress
    ) -> MomentConditions:
        """Its terms, the parameters that they add, and the estimates of H to start from."""

    def diagnose(self, fit: Fit, moments: MomentConditions, data: Dataset) -> Iterable[Finding]:
        """What it assumes, the fit test cannot see, and the data contradict."""
        return ()

    def prepare(
        self, data: Dataset, settings: Settings, progress: Progress
    ) -> tuple[MomentConditions, Settings]:
        """The moment conditions, and the settings that go with them."""
        narrowing, settings = _narrowing(settings), with_order(self.constrain(settings))
        if settings.scale == "natural" and not data.series:
            settings = with_family(settings, "iir", "scale natural")
        moments = self.moment_conditions(data, settings, part_of(progress, 0, FILTER_SHARE))
        return replace(moments, suspects=self.suspects + narrowing), settings

    def estimate(self, data: Dataset, settings: Settings, progress: Progress) -> Estimate:
        moments, settings = self.prepare(data, settings, progress)
        return fit_network(
            moments,
            settings,
            data,
            lambda fit: self.diagnose(fit, moments, data),
            part_of(progress, FILTER_SHARE, 1),
        )


def with_family(settings: Settings, family: FamilyName, cause: str) -> Settings:
    """The settings with the filter family that `cause` implies."""
    if settings.filter_family not in ("auto", family):
        raise InvalidInputError(
            f"options: {cause} needs the filter_family {family}, not {settings.filter_family}."
        )
    return replace(settings, filter_family=family)


def with_order(settings: Settings) -> Settings:
    """Only a polynomial has an order."""
    return with_family(settings, "polynomial", "an order") if settings.order else settings


def _narrowing(settings: Settings) -> str:
    """A sentence on the options that rule networks out, if any is set."""
    narrow = {
        "shift_type": settings.shift_type != "adjacency",
        "symmetric": settings.symmetric is True,
        "signed": settings.signed is False,
        "self_loops": settings.self_loops is False,
        "forbidden_edges": bool(settings.shifts.forbidden.any()),
    }
    names = ", ".join(name for name, is_set in narrow.items() if is_set)
    return f" These options may also rule the true network out: {names}." if names else ""
