"""Refine starts until a fit settles the search, or the work budget is spent.

Work is counted in steps of the commutator search, each about a dozen products of N x N matrices.
So the same data get the same search on every machine.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from enum import Enum
from itertools import chain

import numpy as np

from graphshift.errors import TimeLimitError
from graphshift.fit.fits import Fit, refine
from graphshift.initial.score import Start
from graphshift.initial.shortcuts import may_be_a_filter
from graphshift.initial.starts import Starts, names_first_order
from graphshift.model.moment_conditions import MomentConditions
from graphshift.model.parameters import Model
from graphshift.model.settings import Settings
from graphshift.model.space import space_of

FILTER_STEPS = 100  # What estimating H has cost. A whole job on data that fit takes about 270.
BUDGET = 400  # With the last refinement and its tests, that comes to three such jobs.
CHEAP = 2e9  # Steps times N^3 that take about a second: small networks may always spend that.
TRIFLE = 2e6  # And so much is spent on rivals, even after a good fit: every start, up to 8 nodes.
REFIT_STEPS, DEGREE = 30, 5  # The cost of one Levenberg-Marquardt step, at these links to a node.
GOOD = 0.03  # Of the starts that have the right edges, nine in ten and more score lower.
HOPELESS = 0.5  # A start that leaves half of H unexplained is no better than none.
CLOSE = 5.0  # A start whose misfit is under this many times chance is good, however noisy H is.
HANDICAP = 2.0  # A start may have this many times the links or score of a fit, and still beat it.
FULL = 0.35  # With this share of all links, a fit can imitate a sparser network.
LAST_RESORTS = 3  # Of the starts that waited, so many may be refined in the end.
FAINT, FAINT_SHARE = 2.0, 0.04  # Many links under twice the cut in z may be propping a wrong basin.
CLEAR_LEAD = 0.5  # In links' worth of deviance: what a fit needs to replace the best one.


class Stop(Enum):
    """Why the search ended."""

    SETTLED = "settled"
    """A sparse fit passed its test, has clear links, and shows no trace of a sparser one."""
    EXHAUSTED = "exhausted"
    BUDGET = "budget"
    TIME_LIMIT = "time_limit"


class _Spent(Exception):
    """Breaks off a search for a start."""


class Exploration:
    """A multistart: the fits so far, and the one with the lowest BIC."""

    def __init__(
        self, moments: MomentConditions, settings: Settings, tick: Callable[[], None]
    ) -> None:
        self.moments, self.settings, self.tick = moments, settings, tick
        self.fits: list[Fit] = []
        self.best: Fit | None = None
        self.work = float(FILTER_STEPS)
        self._nodes = len(moments.units)
        self._small, self._begun = self._thorough, False
        self._seen: set[tuple[object, ...]] = set()
        space = space_of(settings.shifts, settings)
        self._sources = [Starts(h, moments, space, settings, self._step) for h in moments.guesses]

    def run(self) -> Stop:
        """Search. A TimeLimitError from `tick` is passed on only while there is no fit."""
        try:
            return self._search()
        except TimeLimitError:
            if self.best is None:
                raise
            return Stop.TIME_LIMIT

    def _search(self) -> Stop:
        """Good starts are refined as they come; the rest wait, and then go by their score."""
        waiting: list[tuple[Start, Starts, bool]] = []
        with suppress(_Spent):
            for start, source in self._starts():
                distance, self._begun = self._distance(start), True
                good = distance < 1 and self._affords(start, source)
                if self._thorough or not self._must_wait(start, distance):
                    self._pursue(start, source)
                elif good or start.score < HOPELESS:
                    waiting.append((start, source, good))
                if not self._thorough and self._settled:
                    return Stop.SETTLED
                if self._spent:
                    break
        waiting.sort(key=lambda one: (not one[2], one[0].score))
        for start, source, good in waiting[:LAST_RESORTS]:
            own = start if good else source.target.thinned(start, self._links)
            is_wanted = self.best is None or not (self._spent or self._settled)
            if is_wanted and (good or own.score < HOPELESS):
                with suppress(_Spent):
                    self._pursue(own, source)
        if self._settled:
            return Stop.SETTLED
        return Stop.BUDGET if self._spent else Stop.EXHAUSTED

    def _starts(self) -> Iterator[tuple[Start, Starts]]:
        for source in self._sources:
            yield from ((start, source) for start in source.likely())
        if not self.moments.contradictory:
            yield from ((start, self._sources[0]) for start in self._sources[0].unlikely())

    def _spend(self, steps: float) -> None:
        self.work += steps
        self.tick()

    def _step(self) -> None:
        """The budget breaks a search off, but neither the first nor one after a fit has passed."""
        self._spend(1)
        if self._begun and self._spent and not (self.best and self.best.test.passed):
            raise _Spent

    @property
    def _settled(self) -> bool:
        fit = self.best
        if fit is None or not fit.test.passed or self._is_suspect(fit.model):
            return False
        faint = fit.errors.nominal_z_score < FAINT * np.sqrt(fit.cut)
        return bool(faint.sum() <= FAINT_SHARE * len(faint)) and not fit.errors.slides

    @property
    def _thorough(self) -> bool:
        return self.work * self._nodes**3 < TRIFLE

    @property
    def _budget(self) -> float:
        """A denser network costs more to find. An H with next to no edge gets half."""
        degree = self._sources[0].degree
        share = max(degree / DEGREE, 1) if degree >= 1 else 1 / 2
        return max(BUDGET * share, CHEAP / self._nodes**3)

    @property
    def _spent(self) -> bool:
        return self.work > self._budget

    def _refit_steps(self, start: Start) -> float:
        return REFIT_STEPS * max(start.links / (DEGREE * self._nodes), 1)

    def _affords(self, start: Start, source: Starts) -> bool:
        """With links enough any H is fitted, and one step on them may cost the whole budget."""
        return self._refit_steps(start) < self._budget or source.inverts_exactly(start.model)

    @property
    def _links(self) -> int:
        """Those that a poor start keeps: as many as a typical network has, or as are cheap."""
        return int(max(DEGREE * self._nodes, np.cbrt(CHEAP)))

    def _distance(self, start: Start) -> float:
        """Under 1 for a good start: one that is near the estimate of H, or near the data."""
        if start.score * self._cost(start) < GOOD:
            return start.score / GOOD
        close = max(CLOSE, self.moments.noise.rounding)
        return min(start.score / GOOD, self.moments.coarse.misfit(start.model) / close)

    def _cost(self, start: Start) -> float:
        return max(start.links / self._links, 1)

    def _must_wait(self, start: Start, distance: float) -> bool:
        """The more a refinement costs, the better the start must be to go before other searches."""
        if not distance * self._cost(start) < 1:
            return True
        return start.model.family.order == 1 and self._is_suspect(start.model)

    def _is_suspect(self, model: Model) -> bool:
        """With links enough any H is fitted: its paths as edges, and uneven gains as self-loops."""
        if names_first_order(self.settings) or self._sources[0].inverts_exactly(model):
            return False
        full = len(model.weights) > FULL * model.space.allowed.sum()
        looped = model.is_filter and 2 * model.support.trace() > self._nodes
        return bool(full or looped) or may_be_a_filter(model)

    def _may_win(self, start: Start, source: Starts) -> bool:
        if (best := self.best) is None:
            return True
        bar = HANDICAP * source.target.score(best.model)
        if not (self._thorough or best.test.passed):
            return start.score < min(bar, HOPELESS)
        is_sparse = self._thorough or start.links < HANDICAP * len(best.model.weights)
        return is_sparse and start.score < max(bar, HOPELESS)

    def _pursue(self, start: Start, source: Starts) -> None:
        """Refine a start, and then whatever other model each new best fit suggests."""
        best = self._improve([start] if self._may_win(start, source) else [])
        while best is not None and (best.test.passed or not self._spent):
            starts = source.other_families(best.model, best.test.passed)
            if best.test.passed:
                starts = chain(starts, source.simpler(best.model, self._small))
            best = self._improve(own for own in starts if self._may_win(own, source))

    def _improve(self, starts: Iterable[Start]) -> Fit | None:
        """Refine each start that is new, until one gives a new best fit."""
        for start in starts:
            if (fit := self._refine(start)) is None:
                continue
            self.fits.append(fit)
            if self.best is None or self._loses_to(self.best, fit):
                self.best = fit
                return fit
        return None

    def _loses_to(self, best: Fit, fit: Fit) -> bool:
        """By its BIC. In a near tie the older fit stays, unless it alone shows traces of paths."""
        lead = best.lead_over(fit)
        if abs(lead) < CLEAR_LEAD:
            return may_be_a_filter(best.model) and not may_be_a_filter(fit.model)
        return lead < 0

    def _refine(self, start: Start) -> Fit | None:
        """None if the start is an old one, or diverges."""
        if _key(start.model) in self._seen:
            return None
        self._seen.add(_key(start.model))
        cost = self._refit_steps(start)
        try:
            fit = refine(start.model, self.moments, self.settings, lambda: self._spend(cost))
        except np.linalg.LinAlgError:
            return None
        self._seen.add(_key(fit.model))
        return fit if fit.point.deviance < np.inf else None


def _key(model: Model) -> tuple[object, ...]:
    support = np.packbits(model.support).tobytes()
    return model.family.name, model.family.order, len(model.gains), support
