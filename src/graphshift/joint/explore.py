"""Try starts until one gives a fit that leaves nothing to doubt."""

from collections.abc import Callable, Iterable

import numpy as np

from graphshift.joint.evidence import Evidence
from graphshift.joint.fits import Fit, refine
from graphshift.joint.model import Model
from graphshift.joint.space import Space
from graphshift.joint.starts import Starts
from graphshift.joint.verdict import doubts
from graphshift.options import Options

FEW_SHORTCUTS = 0.05  # With fewer edges beside a two-step path, no sparser S can matter.


class Exploration:
    """The fits so far, and the best of them."""

    def __init__(
        self, evidence: Evidence, space: Space, options: Options, tick: Callable[[], None]
    ) -> None:
        self.evidence, self.space, self.options, self.tick = evidence, space, options, tick
        self.fits: list[Fit] = []
        self.best: Fit | None = None
        self._seen: set[tuple[str, int, bytes]] = set()

    def run(self) -> None:
        for guess in self.evidence.guesses:
            starts = Starts(guess, self.evidence, self.space, self.options, self.tick)
            for start in starts:
                if not self.attempt([start]):
                    continue
                while self._may_reduce() and self.attempt(starts.simpler(self.best.model)):
                    pass
                if not doubts(self.best, [], self.evidence, self.options):
                    return

    def attempt(self, starts: Iterable[Model]) -> bool:
        """Refine each start that is new, until one gives a new best fit."""
        for start in starts:
            if _key(start) in self._seen:
                continue
            fit = refine(start, self.evidence, self.options, self.tick)
            self._seen |= {_key(start), _key(fit.model)}
            if fit.point.deviance < np.inf:
                self.fits.append(fit)
                if self.best is None or self.best.lead_over(fit) < -0.5:
                    self.best = fit
                    return True
        return False

    def _may_reduce(self) -> bool:
        """On a graph with no mutual pair, H - h0 I is itself a shift that fits: with every
        two-step path as a false edge."""
        assert self.best is not None
        edges = (self.best.model.shift != 0).astype(np.float32)
        np.fill_diagonal(edges, 0)
        shortcuts = np.count_nonzero(edges * (edges @ edges))
        stand_in = self.best.model.family.order > 2
        return self.best.test.passed and (stand_in or shortcuts > FEW_SHORTCUTS * edges.sum())


def _key(model: Model) -> tuple[str, int, bytes]:
    return model.family.name, model.family.order, np.packbits(model.support).tobytes()
