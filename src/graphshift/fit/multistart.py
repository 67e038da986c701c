"""Try starts until one gives a fit that leaves nothing to doubt."""

from collections.abc import Callable, Iterable

import numpy as np

from graphshift.fit.fits import Fit, refine
from graphshift.fit.information import link_blocks
from graphshift.inference.verdict import doubts
from graphshift.initial.shortcuts import may_be_a_filter
from graphshift.initial.starts import Start, Starts, names_first_order
from graphshift.model.moment_conditions import MomentConditions
from graphshift.model.parameters import Model
from graphshift.model.sets import ShiftSet
from graphshift.model.settings import Settings
from graphshift.model.space import space_of

PROMISING = 0.15  # A start with a higher flaw waits until the others have failed.
PROMISING_IN_BLOCKS = 0.015  # With so many links, one refit costs more than all the other starts.
NEAR_START = 5.0  # Unless its misfit is below this.
LAST_RESORTS = 2  # How many of those are then tried.
HANDICAP = 2.0  # A start may have this many times the flaw of a finished fit, and still win.
TINY = 6  # With so few nodes a coefficient can stand in for an edge: look hard for rivals.
SMALL, FULL = 16, 0.35  # So many links among so few nodes can imitate a sparser network: search on.
CHEAP_LINKS, CHEAP_DENSITY = 2000, 0.04  # Real networks have fewer links; failed searches, more.
CLEAR_LEAD = 0.5  # In links' worth of deviance: what a fit needs to replace the best one.


class Exploration:
    """The fits so far, and the best of them."""

    def __init__(
        self,
        moments: MomentConditions,
        shifts: ShiftSet,
        settings: Settings,
        tick: Callable[[], None],
    ) -> None:
        self.moments, self.shifts, self.settings, self.tick = moments, shifts, settings, tick
        space = space_of(shifts, settings)
        self.fits: list[Fit] = []
        self.best: Fit | None = None
        self._seen: set[tuple[str, int, bytes]] = set()
        self._waiting: list[Start] = []
        self._flaw_to_beat = np.inf
        self._tiny = len(moments.units) <= TINY
        self._sources = [Starts(h, moments, space, settings, tick) for h in moments.guesses]

    def run(self) -> None:
        for source in self._sources:
            if self._settled_by(source.likely(), source):
                return
        first = self._sources[0]
        if not self.moments.contradictory:
            if self._settled_by(first.unlikely(), first):
                return
            if not self._passed and self._settled_by(first.convex(self.shifts), first):
                return
        for start in self._waiting:
            if not self._passed and self._competitive(start):
                self._pursue(start, first)

    @property
    def _passed(self) -> bool:
        return self.best is not None and self.best.test.passed

    def _settled_by(self, starts: Iterable[Start], source: Starts) -> bool:
        for start in starts:
            if self._costly(start) and not self._near(start):
                continue
            if not self._promising(start):
                self._waiting = sorted([*self._waiting, start], key=lambda s: s.flaw)
                del self._waiting[LAST_RESORTS:]
                continue
            self._pursue(start, source)
            if self._tiny or self.best is None or _is_small_and_full(self.best.model):
                continue
            if not doubts(self.best, [], self.moments, self.settings):
                return True
        return False

    def _competitive(self, start: Start) -> bool:
        """Whether it explains H about as well as the best fit; if that passed, with fewer links."""
        if self.best is None or self._tiny:
            return True
        links = len(self.best.model.weights)
        if self.best.test.passed and start.links > HANDICAP * links:
            return False
        return start.flaw < HANDICAP * self._flaw_to_beat

    def _promising(self, start: Start) -> bool:
        """A start may leave much of H only because H is mostly noise: then it is near the data."""
        if not self._competitive(start):
            return False
        if len(link_blocks(start.model)) == 1:
            return start.flaw < PROMISING or self._tiny or self._near(start)
        # With links enough, any start is near: H itself is, with its paths as edges.
        if self._costly(start) and may_be_a_filter(start.model):
            return False
        return start.flaw < PROMISING_IN_BLOCKS or self._near(start)

    def _near(self, start: Start) -> bool:
        coarse = self.moments.coarse
        ratio = coarse.ratio(start.model, coarse.evaluate(start.model).deviance)
        return ratio < max(NEAR_START, self.moments.negligible)

    def _costly(self, start: Start) -> bool:
        """Whether it has too many links to be refined on the off chance."""
        budget = CHEAP_LINKS + CHEAP_DENSITY * len(self.moments.units) ** 2
        return start.links > budget and not names_first_order(self.settings)

    def _pursue(self, start: Start, source: Starts) -> None:
        """Refine a start, and then whatever simpler model the fit suggests."""
        best = self._improve([start])
        while best is not None and best.test.passed:
            best = self._improve(
                own
                for own in source.simpler(best.model)
                if own.flaw < PROMISING + self._flaw_to_beat
            )

    def _improve(self, starts: Iterable[Start]) -> Fit | None:
        """Refine each start that is new, until one gives a new best fit."""
        for start in starts:
            if _key(start.model) in self._seen:
                continue
            self._seen.add(_key(start.model))
            try:
                fit = refine(start.model, self.moments, self.settings, self.tick)
            except np.linalg.LinAlgError:
                continue  # The start diverged.
            self._seen.add(_key(fit.model))
            if fit.point.deviance < np.inf:
                self.fits.append(fit)
                if self.best is None or self.best.lead_over(fit) < -CLEAR_LEAD:
                    self.best = fit
                    self._flaw_to_beat = min(own.flaw(fit.model) for own in self._sources)
                    return fit
        return None


def _is_small_and_full(model: Model) -> bool:
    return len(model.shift) <= SMALL and len(model.weights) > FULL * model.space.allowed.sum()


def _key(model: Model) -> tuple[str, int, bytes]:
    return model.family.name, model.family.order, np.packbits(model.support).tobytes()
