"""Fisher's information in a structure's weights and noise, with the variances profiled out.

Each parameter changes a covariance C by p q' + q p'. For the link from j to i, p is column i of T,
and q is column j of the covariance without noise. For a sensor's log variance both are columns of
I, and for an input's both are columns of T. So all entries come from three Gram matrices in C^-1.
"""

from dataclasses import dataclass

import numpy as np

from graphshift.aliases import Array, Indices
from graphshift.model.mean_shifts import about_baseline
from graphshift.model.samples import Samples
from graphshift.model.structure import Point

RIDGE = 1e-3  # Holds the log variances that trade off against noise.
LEAST_SHARE = 1e-4  # Of a variance: what is left below this is the error of the fit.


@dataclass(frozen=True, eq=False)
class Information:
    """A quadratic model of the deviance in K parameters."""

    matrix: Array
    score: Array
    following: Array
    """M x D x K: how the best log variances change with each, if they are parameters."""


class Fisher:
    """At one point. The sensor of node i is the parameter at (D + i, D + i)."""

    def __init__(self, point: Point, data: Samples) -> None:
        self.point, self.data = point, data
        n, v, noise = len(data.units), point.structure.variances, point.structure.noise
        effects, spread = point.effects, point.effects * v[:, None]
        self.variance_step = np.zeros_like(v)
        """M x D: in the log variances, if nothing else moved."""
        if point.precisions is None:
            self._pp, self._pq = np.eye(n) / v[:, None], np.ascontiguousarray(effects.mT)
            self._qq = spread @ effects.mT
            return
        p = np.concatenate([point.unmixings, point.precisions[:, : len(noise)]], axis=1)
        pt, pi = p @ effects[:, :n], p[:, :, : len(noise)]
        self._pp = np.concatenate([pt, pi], axis=2)
        self._pq = np.concatenate([pt @ spread.mT, pi * noise / 2], axis=2)
        own, sensors = np.split(self._pq, [v.shape[1]], axis=1)
        self._qq = np.concatenate([spread @ own, sensors * noise[:, None] / 2], axis=1)
        inner = (
            data.counts[:, None, None] / 2 * v[:, None] * v[..., None] * pt[:, : v.shape[1]] ** 2
        )
        self._inverse = np.linalg.inv(inner + np.diag([RIDGE] * n + list(point.evenness[1:])))
        self.variance_step = np.einsum("mab,mb->ma", self._inverse, point.variance_score)

    def diagonal(self) -> Array:
        """D x D: about the information in each link, if all else were known."""
        size, counts = len(self.point.score), self.data.counts
        pp, qq = (np.einsum("mii->mi", gram)[:, :size] for gram in (self._pp, self._qq))
        gain = 1 + self.point.shapes.curvature / counts.sum() if self.point.shapes else 1
        return np.asarray((counts[:, None] * gain * pp * ~self.point.clamped).T @ qq)

    def beside_causes(self) -> Array:
        """D x D: `diagonal`, of which an absent link keeps only the share of its source's variance
        that the causes of its target do not explain."""
        support = self.point.structure.support
        size, counts = len(support), support.sum(axis=1)
        covariance = np.average(self._qq[:, :size, :size], axis=0, weights=self.data.counts)
        variances, shares = covariance.diagonal().clip(min=LEAST_SHARE**2), np.ones(support.shape)
        for count in np.unique(counts[counts > 0]):
            causes = np.nonzero(support[counts == count])[1].reshape(-1, count)
            cross = covariance[causes]
            inner = np.take_along_axis(cross, causes[:, None], axis=2)
            slopes = np.linalg.inv(inner + LEAST_SHARE**2 * np.eye(count)) @ cross
            shares[counts == count] -= np.einsum("rkd,rkd->rd", cross, slopes) / variances
        return self.diagonal() * np.where(support, 1, shares.clip(min=LEAST_SHARE))

    def of(self, rows: Indices, columns: Indices) -> Information:
        point, data, (count, size) = self.point, self.data, self.variance_step.shape
        n, is_link, exact = len(data.units), rows < size, point.precisions is None
        score = np.empty(len(rows))
        score[is_link] = point.score[rows[is_link], columns[is_link]]
        score[~is_link] = point.noise_score[rows[~is_link] - size]
        same = rows[:, None] == rows
        matrix = np.outer(~is_link, ~is_link) * (same - 1 / n) * point.evenness[0]
        following = np.zeros((count, size, 0 if exact else len(rows)))
        for m, samples in enumerate(data.counts):
            v, kept = point.structure.variances[m], ~(is_link & point.clamped[m, rows % size])
            # Of a large exact model, only the K x K entries are needed.
            inputs = np.arange(0 if exact and not point.shapes else size)
            pp, pq = self._pp[m][np.ix_(inputs, rows)] * kept, self._pq[m][np.ix_(inputs, columns)]
            grams = (
                self._pp[m][rows].take(rows, axis=1) * np.outer(kept, kept),
                self._pq[m][rows].take(columns, axis=1) * kept[:, None],
                self._qq[m][columns].take(columns, axis=1),
            )
            matrix += samples * (grams[0] * grams[2] + grams[1] * grams[1].T)
            if point.shapes and m in data.tables:
                matrix += self._of_shapes(m, columns, grams, pp, pq)
            if exact:
                matrix -= 2 * samples * same * np.outer(grams[1].diagonal(), grams[1].diagonal())
            else:
                cross = samples * v[:, None] * pp * pq
                following[m] = -self._inverse[m] @ cross
                matrix += cross.T @ following[m]
                score -= self.variance_step[m] @ cross
        if data.pushes is not None and point.trust is not None:
            at = np.flatnonzero(columns < n)
            counts = data.pushes.counts[:, rows[at]]
            moved = about_baseline(data.pushes.means[:, columns[at]], counts).T
            weighted = moved * counts.T * point.trust[rows[at], None]
            for node in np.unique(rows[at]):
                own = rows[at] == node
                matrix[np.ix_(at[own], at[own])] += moved[own] @ weighted[own].T
        return Information(matrix, score, following)

    def _of_shapes(
        self, m: int, columns: Indices, grams: tuple[Array, Array, Array], vp: Array, vq: Array
    ) -> Array:
        """The estimate of input a moves by C^-1 (alpha_a p - vp_a q). Its part across counts."""
        assert self.point.shapes
        (pp, pq, qq), size, tables = grams, len(vp), self.data.tables
        share = len(tables[m].rows) / sum(len(table.rows) for table in tables.values())
        sharp = self._pp[m].diagonal()[:size, None].clip(min=np.finfo(float).eps)
        weight = share * self.point.shapes.curvature[:, None] / sharp
        alpha = self.point.effects[m, columns % size].T * (columns < size) - vq
        along = vp * (alpha - vq)
        total = qq * (vp.T @ (weight * vp)) - along.T @ (weight / sharp * along)
        if self.point.precisions is not None:  # Otherwise alpha is zero.
            mixed = pq * (alpha.T @ (weight * vp))
            total += pp * (alpha.T @ (weight * alpha)) - mixed - mixed.T
        return np.asarray(total)
