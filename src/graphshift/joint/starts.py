"""Models to start the fit from, the likeliest first."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from graphshift.aliases import Array, Mask
from graphshift.joint.entries import inverse_weights, significant
from graphshift.joint.evidence import Evidence
from graphshift.joint.families import Family, Heat, Iir, Polynomial, powers
from graphshift.joint.model import Model, model_of
from graphshift.joint.search import Frame, Search
from graphshift.joint.space import Space
from graphshift.options import MAX_ORDER, Options
from graphshift.shift.scale import edge_sizes

FAINT = 0.08  # Entries of a search's answer below this share of its typical entry are dropped.
WORTH_AN_ORDER = 0.6  # A higher order must leave less than this share of the misfit to H.
DENSE = 0.8  # A start with more than this share of all links explains nothing.


@dataclass(frozen=True)
class Rung:
    """One setting of the search."""

    reach: float
    """The weight of two-step paths: high suits a filter whose direct term is faint."""
    sparsity: float
    flat: bool = False
    """Start from equal weights, not from H."""
    signed: bool = False
    loops: bool = False
    inverse: bool = False
    """Search on H^-1, which is the tamer of the two for a heat filter."""


LADDER = (
    Rung(1.5, 0.02),
    Rung(6.0, 0.06),
    Rung(1.5, 0.02, flat=True),
    Rung(0.4, 0.02),
    Rung(1.5, 0.06, signed=True),
    Rung(1.5, 0.02, inverse=True),
    Rung(6.0, 0.02, signed=True),
    Rung(1.5, 0.02, loops=True),
)


@dataclass(frozen=True, eq=False)
class Starts:
    """The starts that one estimate of H suggests."""

    filter: Array
    evidence: Evidence
    space: Space
    options: Options
    tick: Callable[[], None]

    def __iter__(self) -> Iterator[Model]:
        """If H^-1 is sparser than H, the filter is likely an IIR; if not, a polynomial."""
        direct, inverse = significant(self.filter, *self.evidence.error_shape), self._inverse
        inverse_first = inverse is not None and _breadth(inverse) < _breadth(self.filter)
        if inverse_first or self.options.filter_family == "iir":
            yield from self._iir()
        for index, rung in enumerate(LADDER):
            yield from self._searched(rung)
            if index == 0:
                yield from self._first_order(direct)
                yield from () if inverse_first else self._iir()

    def simpler(self, model: Model) -> Iterator[Model]:
        """Starts within a fitted model. Its S may be a polynomial in a sparser matrix, or its
        polynomial a stand-in for a family with fewer coefficients."""
        if model.family.order > 1:
            yield from (m for m in self.on(model.spread(model.weights)) if m.family.order == 1)
        signed = bool((model.weights * model.weights.sum() < 0).any())
        frame = Frame(model.shift * np.sign(model.weights.sum()))
        for reach in (6.0, 1.5):
            search = Search(frame, self.space, model.support, signed, 0.02, self.tick)
            found = search.cover(np.abs(frame.filter), frame.filter, reach)
            found = _trim(replace(search, frame=self.frame).polish(found, 2))
            if np.count_nonzero(found) < len(model.weights):
                yield from self.on(found)

    def on(self, weights: Array) -> Iterator[Model]:
        """The start on these weights, with the family that best turns them into H."""
        fitted = self._families(self.space.matrix(weights))
        if fitted:
            best, left = fitted[0]
            for family, share in fitted[1:]:
                if share < left * (WORTH_AN_ORDER if family.order > best.order else 1.05):
                    best, left = family, share
            yield model_of(self.space, best, weights, self.evidence.variances)

    @cached_property
    def frame(self) -> Frame:
        return Frame(self.filter)

    @cached_property
    def _inverse(self) -> Array | None:
        with suppress(np.linalg.LinAlgError):
            return np.linalg.inv(self.filter)
        return None

    @cached_property
    def _inverse_links(self) -> Mask | None:
        if (w := self._inverse) is None:
            return None
        rows, columns = self.evidence.error_shape
        return significant(w, w @ rows @ w.T, w.T @ columns @ w)

    def _allows(self, family: type[Family]) -> bool:
        return self.options.filter_family in ("auto", family.name)

    def _iir(self) -> Iterator[Model]:
        links = self._inverse_links
        if links is None or not self._allows(Iir):
            return
        if self.options.filter_family == "iir" or links.mean() < DENSE:
            yield self._linear(Iir, inverse_weights(self.filter, links), links)

    def _first_order(self, links: Mask) -> Iterator[Model]:
        if self._allows(Polynomial) and self.options.order in (None, 1) and links.mean() < DENSE:
            yield self._linear(Polynomial, self.filter, links)

    def _linear(self, family: type[Family], matrix: Array, links: Mask) -> Model:
        """The start with c[0] I + c[1] S = `matrix` on these links."""
        off_diagonal = np.where(links, matrix, 0) - np.diag(links.diagonal() * matrix.diagonal())
        diagonal = matrix.diagonal() + self.space.balanced * off_diagonal.sum(axis=1)
        own = np.sort(diagonal)[len(diagonal) // 2]
        other = float(np.sign(off_diagonal.sum()) * np.abs(off_diagonal).max()) or 1.0
        weights = (off_diagonal + np.diag((diagonal - own) * links.diagonal())) / other
        coefficients = np.array([own, other])
        return model_of(self.space, family(coefficients), weights, self.evidence.variances)

    def _searched(self, rung: Rung) -> Iterator[Model]:
        options = self.options
        if options.filter_family == "iir" or options.order == 1:
            return
        if (rung.signed and options.signed is False) or (
            rung.loops and options.self_loops is False
        ):
            return
        if rung.inverse and self._inverse is None:
            return
        links = self.space.allowed.copy()
        if not (rung.loops or options.self_loops is True):
            np.fill_diagonal(links, False)
        signed = rung.signed or options.signed is True
        frame = Frame(self._inverse) if rung.inverse else self.frame
        search = Search(frame, self.space, links, signed, rung.sparsity, self.tick)
        needed = np.abs(frame.filter)
        if not rung.inverse:
            needed *= significant(self.filter, *self.evidence.error_shape, z_score=2.0)
        needed *= links | links.T if self.space.symmetric else links
        start = needed * np.sign(frame.filter) if signed else needed
        if rung.flat and not signed:
            start = np.full_like(needed, needed.mean())
        found = search.cover(needed, start, rung.reach)
        search, order = replace(search, frame=self.frame), options.order or 2
        while True:
            found = search.polish(found, order)
            models = list(self.on(_trim(found)))
            wanted = max(
                (3 if isinstance(m.family, Heat) else m.family.order for m in models), default=0
            )
            if wanted <= order:
                yield from models
                return
            order = wanted

    def _families(self, shift: Array) -> list[tuple[Family, float]]:
        """Each allowed family fitted to H on this shift, with the share of H that it leaves."""
        if not shift.any():
            return []
        frame, h = self.frame, self.filter
        basis = powers(shift, MAX_ORDER)
        orders = [self.options.order] if self.options.order else range(1, MAX_ORDER + 1)
        fits = [frame.regress(basis[: order + 1], h) for order in orders]
        found: list[tuple[Family, float]] = []
        if self._allows(Polynomial):
            found += [(Polynomial(c), share) for c, share in fits]
        c = fits[-1][0]
        shapes: list[Family] = []
        if self._allows(Iir):
            both = np.array([h, shift @ h]).reshape(2, -1).T
            shapes.append(Iir(np.linalg.lstsq(both, basis[0].ravel())[0]))
        if self._allows(Heat) and c[0]:
            shapes.append(Heat(np.array([c[0], c[1] / c[0]])))
        for family in shapes:
            with suppress(np.linalg.LinAlgError), np.errstate(all="ignore"):
                if np.isfinite(response := family.filter(shift)).all():
                    found.append((family, frame.regress([response], h)[1]))
        return found


def _breadth(matrix: Array) -> float:
    """A smooth count of the entries off the diagonal: (sum of roots)^2 / sum."""
    sizes = edge_sizes(matrix)
    return float(np.sqrt(sizes).sum() ** 2 / sizes.sum()) if sizes.any() else 0.0


def _trim(found: Array) -> Array:
    """Drop the entries far below the one at which half of the total size is reached."""
    sizes = np.sort(np.abs(found[found != 0]))
    if not len(sizes):
        return found.astype(float)
    typical = sizes[np.searchsorted(np.cumsum(sizes), sizes.sum() / 2)]
    return np.where(np.abs(found) > FAINT * typical, found / typical, 0).astype(float)
