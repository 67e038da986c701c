"""Fit the weights of a structure, and let the data add and drop its links."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from graphshift.aliases import Array, Indices, Mask
from graphshift.filter.independent import weakest_order
from graphshift.fit.stepwise import Quadratic, select
from graphshift.model.fisher import Fisher, Information
from graphshift.model.mean_shifts import SLAB
from graphshift.model.prices import Prices
from graphshift.model.samples import Samples
from graphshift.model.structure import Point, Structure, evaluate

STEPS, ROUNDS = 12, 25  # A structure in the right basin needs about a quarter of these.
SHARES = (1.0, 0.4, 0.1)  # Of a step, as they are tried.
FAILURES = 3  # The single moves that may prove worse than the quadratic model said.
SETTLED = 0.03  # In links' worth of deviance: a smaller fall does not matter.
OVERSHOOT = 4.0  # The deviance seldom falls by more than this times what a step promises.
OFFERED = 150  # The absent links that a round weighs together, or one for each node if more.
PATCH = 700  # The parameters that are weighed together. Past this, links lie far apart.
MAX_LOG_STEP = 1.0  # A variance changes by a factor of e at most in one step.


@dataclass(frozen=True, eq=False)
class Patch:
    """Some links, and then perhaps the sensors, with the information that they share."""

    at: tuple[Indices, Indices]
    """The links."""
    start: Array
    free: Mask
    known: Information

    def quadratic(self) -> Quadratic:
        return Quadratic(self.known.matrix, self.known.score, self.start, self.free)


@dataclass(eq=False)
class Fitter:
    """Minimises the deviance plus the prices of the links."""

    data: Samples
    prices: Prices
    tick: Callable[[], None]
    work: float = 0.0
    """About the multiplications so far."""

    def total(self, point: Point) -> float:
        return point.deviance + self.prices.of(point.structure)

    def evaluate(self, structure: Structure) -> Point | None:
        """None if another order of the equations has weaker cycles, or no variance is left."""
        self.tick()
        self.work += self.data.work
        sizes, size = np.abs(structure.weights), len(structure.weights)
        if not np.isfinite(sizes).all():
            return None
        if sizes.max() > 1 and (weakest_order(np.eye(size) + sizes) != np.arange(size)).any():
            return None
        try:
            point = evaluate(structure, self.data)
        except np.linalg.LinAlgError:
            return None
        return point if np.isfinite(point.deviance) else None

    def offered(self, fisher: Fisher) -> Mask:
        """The links, their reverses, and the absent ones with the best scores."""
        support, score = fisher.point.structure.support, fisher.point.score
        possible = self.prices.possible(len(support))
        promise = score**2 / (fisher.beside_causes() + 1 / SLAB) * (possible & ~support)
        chosen, most = support | support.T, min(max(OFFERED, len(support)), support.size)
        chosen.flat[np.argpartition(-promise.ravel(), most - 1)[:most]] = True
        return np.asarray(chosen & possible)

    def patches(self, fisher: Fisher, links: Mask) -> Iterator[Patch]:
        """A link stays with its reverse, and with the other links into its target."""
        structure, (rows, columns) = fisher.point.structure, np.nonzero(links)
        rank = 2 * structure.support + links
        leads = np.sign(rank[rows, columns] - rank[columns, rows]) + (rows > columns) > 0
        owners = np.where(leads, rows, columns)
        count = 1 + len(rows) // PATCH
        groups = (np.cumsum(np.bincount(owners)) * count // (len(rows) + 1))[owners]
        for group in range(count):
            at = rows[groups == group], columns[groups == group]
            sensors = len(links) + np.arange(len(structure.noise) * (group == 0))
            known = fisher.of(np.r_[at[0], sensors], np.r_[at[1], sensors])
            size, ones = len(known.score), np.ones(len(sensors), dtype=bool)
            known.matrix[np.diag_indices(size)] += np.r_[np.full(len(at[0]), 1 / SLAB), ones]
            self.work += self.data.work / 2 / count + size**2 * (size + 200 * len(self.data.counts))
            yield Patch(
                at, np.r_[structure.weights[at], ~ones], np.r_[structure.support[at], ones], known
            )

    def refit(self, point: Point, goal: float = np.inf) -> Point:
        """Fisher scoring. It gives up once a total below `goal` is out of reach."""
        for _ in range(STEPS):
            fisher = Fisher(point, self.data)
            patches = self.patches(fisher, point.structure.support)
            steps = [(p, np.linalg.solve(p.known.matrix, p.known.score)) for p in patches]
            promised = sum(step @ patch.known.score for patch, step in steps)
            promised += np.vdot(fisher.variance_step, point.variance_score)
            least = SETTLED * self.prices.bar * len(steps)
            if promised < least or self.total(point) - OVERSHOOT * promised > goal:
                break
            trials = (self.evaluate(_stepped(fisher, steps, share)) for share in SHARES)
            trial = next((t for t in trials if t and t.deviance < point.deviance), point)
            point, fall = trial, point.deviance - trial.deviance
            if fall < least:
                break
        return point

    def descend(self, point: Point, *, grow: bool = True, until: float = np.inf) -> Point:
        """Make the moves that the quadratic model favours, or as many of them as hold good."""
        point, most, failures = self.refit(point), PATCH, 0
        barred = np.zeros_like(point.structure.support)
        for _ in range(ROUNDS):
            old, fisher = point.structure, Fisher(point, self.data)
            support, steps, moves = old.support.copy(), [], 0
            for patch in self.patches(fisher, self.offered(fisher) if grow else old.support):
                model, prices = patch.quadratic(), self.prices.by_sign(*patch.at, old.weights)
                movable = prices.any(axis=0) & ~barred[patch.at]
                moves = max(moves, select(model, prices, np.flatnonzero(movable), most))
                support[patch.at] = model.free[: len(movable)]
                steps.append((patch, model.values * model.free - patch.start))
            if not moves or self.work > until:
                break
            trial = self.evaluate(replace(_stepped(fisher, steps, 1), support=support))
            if not trial or self.total(trial) > self.total(point):
                plain = self.evaluate(replace(old, weights=old.weights * support, support=support))
                trial = min(filter(None, [trial, plain]), key=self.total, default=None)
            trial = trial and self.refit(trial, self.total(point))
            if trial and self.total(trial) < self.total(point):
                point, most, fall = trial, 2 * most, self.total(point) - self.total(trial)
                if fall < self.prices.bar * (len(steps) - 1):
                    break
            elif moves > 1:
                most = moves // 3 or 1
            elif (failures := failures + len(steps)) > FAILURES:
                break
            else:
                barred |= support != old.support
        return self._without_idle_causes(point)

    def _without_idle_causes(self, point: Point) -> Point:
        """A hidden cause of one node is part of that node's input."""
        old, n = point.structure, len(self.data.units)
        kept = np.r_[np.ones(n, dtype=bool), old.support[:, n:].sum(axis=0) > 1]
        if kept.all():
            return point
        variances = old.variances + old.variances[:, ~kept] @ old.weights[:, ~kept].T ** 2
        at = np.ix_(kept, kept)
        fewer = replace(
            old, weights=old.weights[at], support=old.support[at], variances=variances[:, kept]
        )
        return self.evaluate(fewer) or point


def _stepped(fisher: Fisher, steps: Sequence[tuple[Patch, Array]], share: float) -> Structure:
    old = fisher.point.structure
    weights, in_variances = old.weights.copy(), fisher.variance_step
    for patch, step in steps:
        weights[patch.at] += share * step[: len(patch.at[0])]
        in_variances = in_variances + patch.known.following @ step[: patch.known.following.shape[2]]

    def grown(values: Array, logs: Array) -> Array:
        return np.asarray(values * np.exp((share * logs).clip(-MAX_LOG_STEP, MAX_LOG_STEP)))

    first, step = steps[0]
    noise = grown(old.noise, step[len(first.at[0]) :])
    return replace(old, weights=weights, variances=grown(old.variances, in_variances), noise=noise)
