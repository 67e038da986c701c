"""Fit the weights of a structure, and let the data add and drop its links."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from graphshift.aliases import Array, Indices, Mask
from graphshift.filter.independent import weakest_order
from graphshift.fit.stepwise import Quadratic
from graphshift.model.samples import Samples
from graphshift.model.structure import Information, Point, Structure, evaluate, information

STEPS, ROUNDS = 12, 25  # A structure in the right basin needs about a quarter of these.
SETTLED = 0.03  # In links' worth of deviance: a smaller fall does not matter.
SLAB = 0.25  # The prior variance of a weight, in units of the two nodes' spreads.
OFFERED = 200  # The absent links that a round weighs together, or one for each node if more.
MAX_LOG_STEP = 1.0  # A variance changes by a factor of e at most in one step.
LOADING = 0.4  # What a hidden cause's link costs, in links: such causes reach many nodes.


@dataclass(eq=False)
class Fitter:
    """Minimises the deviance plus a price for each link."""

    data: Samples
    allowed: Mask
    required: Mask
    signed: bool
    bar: float
    """The price of a link of which nothing else is known."""
    prior: Array
    """N x N log Bayes factors."""
    tick: Callable[[], None]
    work: float = 0.0
    """About the multiplications so far."""

    def prices(self, size: int) -> Array:
        """D x D. A link that is ruled out costs without limit."""
        n, prices = len(self.allowed), np.full((size, size), np.inf)
        prices[:n, :n] = np.where(self.allowed, (self.bar - 2 * self.prior).clip(min=1), np.inf)
        prices[:n, :n][self.required], prices[:n, n:] = 0, LOADING * self.bar
        return prices

    def total(self, point: Point) -> float:
        support, noise = point.structure.support, point.structure.noise
        blocks = len(support) - len(self.allowed) + (noise is not None)
        return float(point.deviance + self.prices(len(support))[support].sum() + blocks * self.bar)

    def evaluate(self, structure: Structure) -> Point | None:
        """None if another order of the equations has weaker cycles, or no variance is left."""
        self.tick()
        self.work += self.data.work
        w = np.abs(np.eye(len(structure.weights)) - structure.weights)
        if not np.isfinite(w).all() or (weakest_order(w) != np.arange(len(w))).any():
            return None
        try:
            point = evaluate(structure, self.data)
        except np.linalg.LinAlgError:
            return None
        return point if np.isfinite(point.deviance) else None

    def quadratic(self, point: Point, at: tuple[Indices, Indices]) -> tuple[Quadratic, Information]:
        """Of these links and the noise, with the prior's curvature."""
        known, links = information(point, self.data, *at), np.arange(len(at[0]))
        self.work += (
            len(self.data.counts) * (8 * len(links) ** 2 * len(self.allowed) + 5e6)
            + len(links) ** 3
        )
        known.matrix[links, links] += 1 / SLAB
        rest = np.ones(len(known.score) - len(links), dtype=bool)
        known.matrix[len(links) :, len(links) :] += np.diag(rest)
        start = np.r_[point.structure.weights[at], 0 * rest]
        free = np.r_[point.structure.support[at], rest]
        return Quadratic(known.matrix, known.score, start, free), known

    def offered(self, point: Point) -> tuple[Indices, Indices]:
        """The links, their reverses, and the absent ones with the best scores."""
        support = point.structure.support
        possible = np.isfinite(self.prices(len(support)))
        promise = np.where(
            possible & ~support, point.score**2 / own_information(point, self.data), -1
        )
        chosen = support | support.T
        most = min(max(OFFERED, len(support)), promise.size)
        chosen.flat[np.argpartition(-promise.ravel(), most - 1)[:most]] = True
        rows, columns = np.nonzero(chosen & possible)
        return rows, columns

    def _stepped(
        self, point: Point, at: tuple[Indices, Indices], known: Information, to: Array, share: float
    ) -> Structure:
        old, links = point.structure, len(at[0])
        step = share * (to - np.r_[old.weights[at], np.zeros(len(to) - links)])
        weights = old.weights.copy()
        weights[at] += step[:links]

        def grown(values: Array, logs: Array) -> Array:
            return np.asarray(values * np.exp(logs.clip(-MAX_LOG_STEP, MAX_LOG_STEP)))

        variances = grown(old.variances, known.following @ np.r_[-step, share])
        noise = None if old.noise is None else grown(old.noise, step[links:])
        return Structure(weights, old.support, variances, noise)

    def refit(self, point: Point, goal: float = np.inf) -> Point:
        """Fisher scoring. It gives up once a total below `goal` is out of reach."""
        at = rows, columns = np.nonzero(point.structure.support)
        for _ in range(STEPS):
            model, known = self.quadratic(point, (rows, columns))
            step = (
                model.values
                - np.r_[point.structure.weights[at], np.zeros(len(model.values) - len(rows))]
            )
            promised = step @ known.score + np.vdot(known.following[..., -1], point.variance_score)
            if promised < SETTLED * self.bar or self.total(point) - 4 * promised > goal:
                break
            for share in (1, 0.4, 0.1):
                trial = self.evaluate(
                    self._stepped(point, (rows, columns), known, model.values, share)
                )
                if trial and trial.deviance < point.deviance:
                    break
            else:
                break
            point, fall = trial, point.deviance - trial.deviance
            if fall < SETTLED * self.bar:
                break
        return point

    def descend(self, point: Point, *, grow: bool = True) -> Point:
        """Make the moves that the quadratic model favours, or as many of them as hold good."""
        point, most = self.refit(point), np.inf
        barred, failures = np.zeros_like(point.structure.support), 0
        for _ in range(ROUNDS):
            rows, columns = np.nonzero(point.structure.support)
            at = self.offered(point) if grow else (rows, columns)
            model, known = self.quadratic(point, at)
            moves = self._select(model, at, barred, most)
            if not moves:
                break
            support = point.structure.support.copy()
            support[at] = model.free[: len(at[0])]
            moved = replace(
                self._stepped(point, at, known, model.values * model.free, 1), support=support
            )
            plain = replace(
                point.structure, weights=point.structure.weights * support, support=support
            )
            trial = self.evaluate(moved)
            if not trial or self.total(trial) > self.total(point):
                trial = min(
                    filter(None, [trial, self.evaluate(plain)]), key=self.total, default=None
                )
            trial = trial and self.refit(trial, self.total(point))
            if trial and self.total(trial) + self._negative(trial) < self.total(
                point
            ) + self._negative(point):
                point, most = trial, 2 * most
            elif moves > 1:
                most = moves // 3 or 1
            else:
                barred |= support != point.structure.support
                if (failures := failures + 1) > 3:
                    break
        return point

    def _negative(self, point: Point) -> float:
        n = len(self.allowed)
        wrong = (point.structure.weights[:n, :n] < 0) & ~self.required
        return 0.0 if self.signed else float(wrong.sum() * 1e6 * self.data.counts.sum())

    def _select(
        self, model: Quadratic, at: tuple[Indices, Indices], barred: Mask, most: float
    ) -> int:
        """Toggle links while that pays, and count the moves."""
        rows, columns = at
        links, prices = len(rows), self.prices(len(barred))[at]
        movable, moves = (prices > 0) & ~barred[at], 0
        positive = (columns < len(self.allowed)) & (not self.signed)
        while moves < min(most, links):
            free, estimates = model.free[:links], model.estimates[:links]
            squares = estimates**2 / model.variances[:links]
            worth = np.where(positive & (estimates < 0), -squares, squares) - prices
            gains = np.where(movable, np.where(free, -worth, worth), 0)
            chosen = [gains.argmax()]
            if gains.max() <= 0:
                dropped, added = np.flatnonzero(movable & free), np.flatnonzero(movable & ~free)
                if moves or not (len(dropped) and len(added)):
                    break
                falls, to = model.exchanges(dropped, added)
                falls += prices[dropped, None] - prices[added]
                falls[
                    (positive[added] & (to < 0))
                    | (rows[dropped, None] == columns[added])
                    & (columns[dropped, None] == rows[added])
                ] = 0
                if falls.max() < 10 * SETTLED * self.bar:
                    break
                first, second = np.unravel_index(falls.argmax(), falls.shape)
                chosen = [dropped[first], added[second]]
            for k in chosen:
                model.toggle(int(k))
            moves += 1
        return moves


def own_information(point: Point, data: Samples) -> Array:
    """D x D: about the information in each link, if all else were known."""
    n = len(data.units)
    sharp = np.sum(point.precisions @ point.effects[:, :n] * point.effects[:, :n], axis=1)
    variances = np.einsum("mii->mi", point.covariances)
    counts = data.counts[:, None] * (1 + point.curvature / data.counts.sum())
    return np.asarray((counts * sharp).T @ variances).clip(min=np.finfo(float).tiny)
