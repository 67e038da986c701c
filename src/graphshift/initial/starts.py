"""Models to start the fit from, the likeliest first."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from graphshift.aliases import Array, Mask
from graphshift.errors import InfeasibleError, NotIdentifiableError, SolverError
from graphshift.initial.branches import sparser_branch
from graphshift.initial.commutant import sparse_polynomials
from graphshift.initial.commutator import Frame, Search
from graphshift.initial.entries import inverse_weights, significant
from graphshift.initial.shortcuts import is_plain, may_be_a_filter, primitive_edges
from graphshift.limits import MAX_ORDER
from graphshift.model.families import Family, Heat, Iir, Polynomial, powers
from graphshift.model.moment_conditions import MomentConditions
from graphshift.model.parameters import Model, model_of
from graphshift.model.sets import ShiftSet
from graphshift.model.settings import Settings
from graphshift.model.space import Space
from graphshift.paper import recover_shift

FAINT = 0.08  # Entries of a search's answer below this share of its typical entry are dropped.
WORTH_AN_ORDER = 0.6  # A higher order must leave less than this share of the misfit to H.
FEW_NEGATIVE = 0.2  # Fewer negative weights than this may only be making up for a missing edge.
PLAIN_NODES = 0.1  # At least this share of the nodes is taken to have no self-loop.
LOOSE = 1.0  # Where weights span many orders, those lost in the noise of H still count together.
LOOSE_NODES = 80  # That start has a third of all links, too many to refine in a larger network.
CONVEX_NODES, CONVEX_STEPS = 40, 20_000  # Past this size it takes seconds, and seldom helps.
SINGULAR = 1e15  # Past this condition number, an inverse is all round-off.
ROOT_NODES = 24  # In a larger network, no other polynomial in S gives H at so low an order.
SMALL_SPACE = 200  # Among so few links, even a dense start costs little to try.
DENSE = 0.8  # A start with more than this share of all links explains nothing.


@dataclass(frozen=True)
class Rung:
    """One setting of the search."""

    reach: tuple[float, ...]
    """The weights of paths of two steps and more: high ones suit a faint direct term."""
    sparsity: float
    flat: bool = False
    """Start from equal weights, not from H."""
    signed: bool = False
    loops: bool = False
    inverse: bool = False
    """Search on H^-1, which is the tamer of the two for a heat filter."""


LADDER = (
    Rung((1.5,), 0.02),
    Rung((1.5,), 0.06, loops=True),
    Rung((3.0, 6.0), 0.02),
    Rung((1.5,), 0.06, signed=True),
    Rung((3.0, 6.0), 0.06),
    Rung((3.0, 6.0), 0.06, loops=True),
    Rung((6.0,), 0.02, signed=True),
    Rung((1.5,), 0.02, flat=True),
    Rung((0.4,), 0.02),
    Rung((3.0, 6.0), 0.15),
    Rung((1.5,), 0.02, inverse=True),
    Rung((3.0, 6.0), 0.04, signed=True),
)


def names_first_order(settings: Settings) -> bool:
    """Whether the user has said that H, or its inverse, shows the edges as they are."""
    return settings.filter_family == "iir" or settings.order == 1


@dataclass(frozen=True, eq=False)
class Start:
    model: Model
    flaw: float

    @property
    def links(self) -> int:
        return len(self.model.weights)


@dataclass(frozen=True, eq=False)
class Starts:
    """The starts that one estimate of H suggests."""

    filter: Array
    moments: MomentConditions
    space: Space
    settings: Settings
    tick: Callable[[], None]

    def likely(self) -> Iterator[Start]:
        """The starts that serve most problems.

        Of the inverse and the search, the sparser goes first. The search is put off only for an
        inverse that no polynomial could have made.
        """
        inverse = list(self._iir())
        if self.moments.sketch is not None:
            yield from self._polished(self._search(LADDER[0], self.frame), self.moments.sketch)
        if inverse and is_plain(inverse[0].model):
            yield inverse.pop()
        found = [*inverse, *self._searched(LADDER[0])]
        yield from sorted(found, key=lambda start: start.links)
        yield from self._first_order()

    def unlikely(self) -> Iterator[Start]:
        if len(self.filter) <= LOOSE_NODES:
            yield from self._iir(LOOSE)
        for rung in LADDER[1:]:
            yield from self._searched(rung)

    def convex(self, shifts: ShiftSet) -> Iterator[Start]:
        """The optimum of the paper's program (10), which assumes no filter family."""
        if len(self.filter) > CONVEX_NODES:
            return
        try:
            found = recover_shift(
                self.filter, shifts, effort=CONVEX_STEPS, progress=lambda *_: self.tick()
            ).shift
        except (InfeasibleError, NotIdentifiableError, SolverError):
            return
        yield from self.on(_trim(shifts.kind.edge_sign * found * self.space.allowed))

    def simpler(self, model: Model) -> Iterator[Start]:
        """Starts within a fitted model: its polynomial may stand in for a family with fewer
        coefficients, or its S be a polynomial in a sparser matrix."""
        weights = model.spread(model.weights)
        if model.family.order > 2:
            yield from (start for start in self.on(weights) if start.model.family.order == 1)
        edges = model.weights[model.rows != model.columns]
        sign = np.sign(np.sign(edges).sum()) or 1.0
        against = np.mean(sign * edges < 0) if len(edges) else 0.0
        if 0 < against < FEW_NEGATIVE and self.settings.signed is not True:
            unsigned = replace(self, space=replace(self.space, may_be_negative=False))
            yield from unsigned.on(np.maximum(sign * weights, 0))
        if names_first_order(self.settings):
            return
        if (branch := sparser_branch(model.shift, model.family.coefficients)) is not None:
            yield from self.on(_trim(branch) * self.space.allowed)
        signed = against > 0
        if len(edges) and len(weights) <= ROOT_NODES:
            for other in map(
                _trim, sparse_polynomials(model.shift, self.filter, self.space, signed)
            ):
                links = other != 0
                if links.sum() <= len(model.weights) and (links != model.support).any():
                    yield from self.on(other)
        if not may_be_a_filter(model):
            return
        frame = Frame(model.shift * sign)
        for reach in ((6.0,), (1.5,), (3.0, 6.0)):
            search = Search(frame, self.space, model.support, signed, 0.02, self.tick)
            found = search.cover(np.abs(frame.filter), frame.filter, reach)
            yield from self._polished(search, found)
        yield from self.on(frame.filter * primitive_edges(model), lowest_order=2)

    def on(self, weights: Array, lowest_order: int = 1) -> Iterator[Start]:
        """The start on these weights, with the family that best turns them into H."""
        fitted = self._families(self.space.matrix(weights), lowest_order)
        if fitted:
            best, left = fitted[0]
            for family, share in fitted[1:]:
                if share < left * (WORTH_AN_ORDER if family.order > best.order else 1.05):
                    best, left = family, share
            yield self._start(best, weights)

    def flaw(self, model: Model) -> float:
        """The share of H that a model leaves unexplained, plus a charge for being dense."""
        density = len(model.weights) / self.filter.size
        return self._left(model.family, model.shift) + density**2 / 2

    def _start(self, family: Family, weights: Array) -> Start:
        model = model_of(self.space, family, weights.astype(float), self.moments.variances)
        return Start(model, self.flaw(model))

    def _left(self, family: Family, shift: Array) -> float:
        """The share of H that this filter leaves unexplained."""
        with suppress(np.linalg.LinAlgError), np.errstate(all="ignore"):
            if np.isfinite(share := self.frame.share(family.filter(shift) - self.filter)):
                return share
        return np.inf

    @cached_property
    def frame(self) -> Frame:
        return Frame(self.filter)

    @cached_property
    def _inverse(self) -> Array | None:
        with suppress(np.linalg.LinAlgError):
            inverse = np.linalg.inv(self.filter)
            if np.abs(inverse).max() * np.abs(self.filter).max() < SINGULAR:
                return inverse
        return None

    def _links(self, z_score: float = 4.0) -> Mask:
        moments = self.moments
        return significant(self.filter, *moments.error_shape, moments.least_noise, z_score)

    def _affordable(self, links: int) -> bool:
        return bool(links < DENSE * max(self.filter.size, SMALL_SPACE))

    def _allows(self, family: type[Family]) -> bool:
        return self.settings.filter_family in ("auto", family.name)

    def _iir(self, z_score: float = 4.0) -> Iterator[Start]:
        if not self._allows(Iir) or (w := self._inverse) is None:
            return
        rows, columns = self.moments.error_shape
        least = self.moments.least_noise
        links = significant(w, w @ rows @ w.T, w.T @ columns @ w, least, z_score)
        if self.settings.filter_family == "iir" or self._affordable(links.sum()):
            yield self._linear(Iir, inverse_weights(self.filter, links), links)

    def _first_order(self) -> Iterator[Start]:
        links = self._links()
        order = self.settings.order
        if self._allows(Polynomial) and (
            order == 1 or (order is None and self._affordable(links.sum()))
        ):
            yield self._linear(Polynomial, self.filter, links)

    def _linear(self, family: type[Family], matrix: Array, links: Mask) -> Start:
        """The start with c[0] I + c[1] S = `matrix` on these links."""
        off_diagonal = np.where(links, matrix, 0) - np.diag(links.diagonal() * matrix.diagonal())
        diagonal = matrix.diagonal() + self.space.balanced * off_diagonal.sum(axis=1)
        own = np.sort(diagonal)[len(diagonal) // 2]
        other = float(np.sign(off_diagonal.sum()) * np.abs(off_diagonal).max()) or 1.0
        weights = (off_diagonal + np.diag((diagonal - own) * links.diagonal())) / other
        return self._start(family(np.array([own, other])), weights)

    def _searched(self, rung: Rung) -> Iterator[Start]:
        settings = self.settings
        if names_first_order(self.settings):
            return
        if (rung.signed and settings.signed is False) or (
            rung.loops and settings.self_loops is False
        ):
            return
        if rung.inverse and self._inverse is None:
            return
        frame = Frame(self._inverse) if rung.inverse and self._inverse is not None else self.frame
        search = self._search(rung, frame)
        links, signed = search.links, search.signed
        needed = np.abs(frame.filter)
        if not rung.inverse:
            needed *= self._links(z_score=2.0)
        if not signed:
            np.fill_diagonal(needed, _loop_sizes(frame.filter))
        needed *= links | links.T if self.space.symmetric else links
        start = needed * np.sign(frame.filter) if signed else needed
        if rung.flat and not signed:
            start = np.full_like(needed, needed.mean())
        yield from self._polished(search, search.cover(needed, start, rung.reach))

    def _search(self, rung: Rung, frame: Frame) -> Search:
        links = self.space.allowed.copy()
        if not (rung.loops or self.settings.self_loops is True):
            np.fill_diagonal(links, False)
        signed = rung.signed or self.settings.signed is True
        return Search(frame, self.space, links, signed, rung.sparsity, self.tick)

    def _polished(self, search: Search, found: Array) -> Iterator[Start]:
        """Polish with the polynomial that H asks for, and again if it asks for a higher one.

        Beside hubs, polishing can add links and explain no more: then it is undone.
        """
        search, order = replace(search, frame=self.frame), 0
        before: Start | None = None
        while (start := next(self.on(_trim(found)), None)) is not None:
            if before and before.flaw < start.flaw and before.links < start.links:
                start = before
            family = start.model.family
            wanted = self.settings.order or (
                3 if isinstance(family, Heat) else max(family.order, 2)
            )
            if wanted <= order:
                if self._affordable(start.links):
                    yield start
                return
            order, before = wanted, start
            found = search.polish(found, order)

    def _families(self, shift: Array, lowest_order: int) -> list[tuple[Family, float]]:
        """Each allowed family fitted to H on this shift, with the share of H that it leaves."""
        if not shift.any():
            return []
        h, order = self.filter, self.settings.order
        fits = self.frame.regressions(powers(shift, MAX_ORDER), h)
        found: list[tuple[Family, float]] = []
        if self._allows(Polynomial):
            chosen = [fits[order]] if order else fits[lowest_order:]
            found += [(Polynomial(c), share) for c, share in chosen]
        others: list[Family] = []
        if self._allows(Iir):
            both = np.array([h, shift @ h]).reshape(2, -1).T
            others.append(Iir(np.linalg.lstsq(both, np.eye(len(h)).ravel())[0]))
        if self._allows(Heat) and (c := fits[-1][0])[0]:
            others.append(Heat(np.array([c[0], c[1] / c[0]])))
        return found + [(family, self._left(family, shift)) for family in others]


def _loop_sizes(filter: Array) -> Array:
    """How far each node's own gain lies past the plainest, in the direction in which edges act.

    Measured from the median, the nodes without a loop would stand out as much as those with one.
    """
    own = filter.diagonal() * np.sign(filter.sum() - filter.trace())
    return np.asarray((own - np.quantile(own, PLAIN_NODES)).clip(min=0))


def _trim(found: Array) -> Array:
    """Drop the entries far below the one at which half of the total size is reached.

    What the self-loops have in common belongs to the filter's coefficients.
    """
    found = found - np.sort(found.diagonal())[len(found) // 4] * np.eye(len(found))
    sizes = np.sort(np.abs(found[found != 0]))
    if not len(sizes):
        return np.asarray(found, dtype=float)
    typical = sizes[np.searchsorted(np.cumsum(sizes), sizes.sum() / 2)]
    return np.asarray(np.where(np.abs(found) > FAINT * typical, found / typical, 0), dtype=float)
