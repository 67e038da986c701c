"""Models to start the fit from, the likeliest first."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from graphshift.aliases import Array, Mask
from graphshift.initial.commutant import sparse_polynomials
from graphshift.initial.commutator import SPARSITY, CommutatorSearch, Preconditioner
from graphshift.initial.entries import CLEAR, logarithm, sparse_inverse, z_scores
from graphshift.initial.gains import models_with_gains
from graphshift.initial.roots import sparsest_root
from graphshift.initial.score import Start, Target, trimmed
from graphshift.initial.shortcuts import is_plain, may_be_a_filter, primitive_edges, reversed_cycles
from graphshift.model.families import Heat, Iir, Polynomial
from graphshift.model.moment_conditions import MomentConditions
from graphshift.model.parameters import Model
from graphshift.model.settings import Settings
from graphshift.model.space import Space

MIXED = 0.1  # With this share of its entries against the rest, a matrix has both signs.
PLAIN_NODES = 0.1  # At least this share of the nodes is taken to have no self-loop.
DENSE = 0.8  # A model with more than this share of all links explains nothing.
SHORT, LONG, DEEP = (1.5,), (6.0,), (3.0, 6.0)  # Weights of the paths of two and three steps.


class Setting(NamedTuple):
    """Of one commutator search."""

    reach: tuple[float, ...]
    link: float
    """The z-score at which an entry of H may be a link."""
    needed: float
    """The z-score at which paths must account for it."""
    loops: bool = False
    sparsity: float = SPARSITY


USUAL = Setting(SHORT, 3.0, 3.0)
HIDDEN = Setting(SHORT, 0.0, 2.0, sparsity=3 * SPARSITY)  # Noise hides edges, or paths cancel them.
OTHERS = (
    Setting(DEEP, 3.0, 3.0, loops=True, sparsity=3 * SPARSITY),  # With loops, H commutes too.
    Setting(DEEP, 3.0, 3.0),  # An order of three and more.
    HIDDEN,
    Setting(DEEP, 0.0, 0.0),  # So dense an H that nothing in it stands out.
)


def names_first_order(settings: Settings) -> bool:
    """Whether the user has said that H, or its inverse, shows the edges as they are."""
    return settings.filter_family == "iir" or settings.order == 1


@dataclass(frozen=True, eq=False)
class Starts:
    """The starts that one estimate of H suggests. `tick` is called at each step of a search."""

    filter: Array
    moments: MomentConditions
    space: Space
    settings: Settings
    tick: Callable[[], None]

    @cached_property
    def target(self) -> Target:
        return Target(self.filter, self.space, self.settings, self.moments.variances)

    def likely(self) -> Iterator[Start]:
        """The starts that serve most problems.

        Of the inverse and the search, the sparser goes first. The search is put off only for an
        inverse that no polynomial could have made.
        """
        inverse = list(self._inverse())
        if self.moments.sketch is not None:
            search = self._search_among(self._links(0.0, loops=False), self.settings.signed is True)
            yield from self._polished(search, self.moments.sketch)
        if inverse and (is_plain(inverse[0].model) or self.inverts_exactly(inverse[0].model)):
            yield inverse.pop()
        found = [*inverse, *self._searched(USUAL, self._signs[0])]
        yield from sorted(found, key=lambda start: start.links)
        if self.target.allows(Polynomial) and self.settings.order in (None, 1):
            yield self.target.linear(Polynomial, self.filter, self._z_scores > CLEAR)
        yield from self._logarithm()

    def unlikely(self) -> Iterator[Start]:
        signed, *others = self._signs
        first, *rest = sorted(OTHERS, key=lambda setting: not (signed and setting is HIDDEN))
        yield from self._searched(first, signed)
        for other in others:
            yield from self._searched(USUAL, other)
        yield from self._behind_gains()
        for setting in rest:
            yield from self._searched(setting, signed)

    def other_families(self, model: Model, passed: bool) -> Iterator[Start]:
        """Starts on a fit's own links: with fewer coefficients if it passed, or else with more."""
        if model.family.order > 2 if passed else model.family.order == 1:
            best = self.target.starts(model.spread(model.weights))[:2]
            yield from (own for own in best if (own.model.family.order == 1) == passed)

    def simpler(self, model: Model, small: bool) -> Iterator[Start]:
        """Starts within a fit that passed: its S may be a polynomial in a sparser matrix."""
        edges = model.weights[model.rows != model.columns]
        if names_first_order(self.settings) or not len(edges):
            return
        sign = np.sign(np.sign(edges).sum()) or 1.0
        signed = bool((sign * edges < 0).any())
        if small:
            roots = sparse_polynomials(model.shift, self.filter, self.space, signed)
            for other in map(trimmed, roots):
                if np.count_nonzero(other) <= len(model.weights):
                    yield from self.on(other)
        if small and model.family.order > 2:
            search = self._search_among(self._links(0.0, loops=False), signed)
            for turned in reversed_cycles(model):
                yield from self.on(trimmed(search.polish(sign * turned, 2)))
        if may_be_a_filter(model) or (model.is_filter and not is_plain(model)):
            if small:
                yield from self.on(trimmed(sparsest_root(model.filter) * self.space.allowed))
            own = Preconditioner(model.shift * sign)
            search = CommutatorSearch(own, self.space, model.support, signed, self.tick)
            direct = primitive_edges(model) | np.diag(model.support.diagonal())
            yield from self._polished(search, own.filter * direct)
            for reach in (LONG, DEEP):
                yield from self._polished(search, search.cover(own.filter, reach))

    def inverts_exactly(self, model: Model) -> bool:
        """Whether H^-1 is zero, to its last digit, where H is not. No other family does that."""
        is_sparser = len(model.weights) < DENSE * np.sum(self._z_scores > CLEAR)
        is_exact = isinstance(model.family, Iir) and is_sparser and self.moments.noise.rounding > 0
        return bool(is_exact and self.moments.coarse.misfit(model) < self.moments.noise.rounding)

    def on(self, weights: Array) -> Iterator[Start]:
        """The start on these N x N weights, unless they are all zero."""
        yield from self.target.starts(weights)[:1]

    @cached_property
    def degree(self) -> float:
        """The links to a node, were the significant entries of H their two-step paths."""
        return float(np.sqrt(np.sum(self._z_scores > CLEAR) / len(self.filter)))

    @cached_property
    def _z_scores(self) -> Array:
        return z_scores(self.filter, self.moments)

    @cached_property
    def _signs(self) -> tuple[bool, ...]:
        """Whether to search with signed weights, in the order of trial."""
        if isinstance(self.settings.signed, bool):
            return (self.settings.signed,)
        signs = np.sign(self.filter[self._links(CLEAR, loops=False)])
        if abs(signs.sum()) >= (1 - 2 * MIXED) * len(signs):
            return (False,)
        return (False, True) if self.space.balanced else (True, False)

    def _links(self, z_score: float, *, loops: bool) -> Mask:
        clear = self._z_scores >= z_score
        links = self.space.allowed & (clear | clear.T if self.space.symmetric else clear)
        has_loops = loops or self.settings.self_loops is True
        np.fill_diagonal(links, self.space.allowed.diagonal() & has_loops)
        return np.asarray(links)

    def _inverse(self) -> Iterator[Start]:
        if self.target.allows(Iir):
            with suppress(np.linalg.LinAlgError):
                w = np.linalg.inv(self.filter)
                links = z_scores(w, self.moments, w) > CLEAR
                inverse = sparse_inverse(self.filter, float(np.median(w.diagonal())), links)
                yield self.target.linear(Iir, inverse, links)

    def _logarithm(self) -> Iterator[Start]:
        if self.target.allows(Heat):
            with suppress(np.linalg.LinAlgError):
                log, slope = logarithm(self.filter)
                yield self.target.linear(Heat, log, z_scores(log, self.moments, slope) > CLEAR)

    def _behind_gains(self) -> Iterator[Start]:
        if self.target.allows(Polynomial) and not names_first_order(self.settings):
            links, variances = self._links(CLEAR, loops=False), self.moments.variances
            for model in models_with_gains(self.filter, links, self.space, variances, self.tick):
                yield Start(model, self.target.score(model))

    def _search_among(self, links: Mask, signed: bool) -> CommutatorSearch:
        return CommutatorSearch(self.target.preconditioner, self.space, links, signed, self.tick)

    def _searched(self, setting: Setting, signed: bool) -> Iterator[Start]:
        if names_first_order(self.settings):
            return
        search = self._search_among(self._links(setting.link, loops=setting.loops), signed)
        search = replace(search, sparsity=setting.sparsity)
        h = self.target.preconditioner.filter
        needed = h * (self._z_scores >= setting.needed)
        if not signed:
            needed = np.abs(needed)
            np.fill_diagonal(needed, _loop_sizes(h))
        needed *= search.links | search.links.T if self.space.symmetric else search.links
        yield from self._polished(search, search.cover(needed, setting.reach))

    def _polished(self, search: CommutatorSearch, found: Array) -> Iterator[Start]:
        """Polish with the polynomial that H asks for, and again if it asks for a higher one.

        Beside hubs, polishing can add links and explain no more: then it is undone.
        """
        search, order = replace(search, preconditioner=self.target.preconditioner), 0
        before: Start | None = None
        while start := next(self.on(trimmed(found)), None):
            if before and before.score < start.score and before.links < start.links:
                start = before
            family = start.model.family
            wanted = self.settings.order or max(family.order, 2 + isinstance(family, Heat))
            if wanted <= order:
                yield start
                return
            order, before = wanted, start
            found = search.polish(found, order)


def _loop_sizes(filter: Array) -> Array:
    """How far each node's own gain lies past the plainest, in the direction in which edges act.

    Measured from the median, the nodes without a loop would stand out as much as those with one.
    """
    own = filter.diagonal() * np.sign(filter.sum() - filter.trace())
    return np.asarray((own - np.quantile(own, PLAIN_NODES)).clip(min=0))
