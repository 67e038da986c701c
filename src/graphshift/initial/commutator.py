"""Find the basin of S from an estimate of H, in single precision.

S commutes with H, but so do S^2, H itself and many a lone edge. What sets S apart is that it is
sparse and yet its short paths account for all of H. `cover` looks for such a matrix, and `polish`
then fits a polynomial in it to H.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from graphshift.aliases import Array, Mask
from graphshift.initial.lbfgs import Objective, descend
from graphshift.model.space import Space

SPARSITY = 0.02  # The weight of log |S|_1. It must outweigh the noise in the commutator.
COVER_WEIGHT = 10.0  # Of leaving H uncovered, against the size of S.
COMMUTE_WEIGHT = 0.3  # Of the commutator in `polish`, against the fit to H.
SMOOTHING = 0.01  # Rounds the corner of |S| at zero when weights are signed.


class Preconditioner:
    """H, centred and scaled, with the factors that tame its large singular values.

    With H = U diag(s) V', residuals are measured as L (.) R, where L = diag(t) U', R = V diag(t)
    and t = (1 + s^2)^(-1/2). Taming both sides keeps hubs from ruling the search.
    """

    def __init__(self, filter: Array) -> None:
        n = len(filter)
        centred = filter - np.median(filter.diagonal()) * np.eye(n)
        size = float(np.abs(centred).max()) or 1.0  # Single precision has a narrow range.
        u, s, vt = np.linalg.svd((centred / size).astype(np.float32))
        # A network with many sinks has a low rank: its typical singular value is not the median.
        typical = float(np.median(s[s >= 0.1 * np.quantile(s, 0.9)]))
        typical = max(typical, 0.03 * float(np.sqrt(np.mean(s**2)))) or 1.0
        self.unit, tame = typical * size, 1 / np.sqrt(1 + (s / typical) ** 2)
        self.filter = (centred / self.unit).astype(np.float32)
        self.left, self.right = np.ascontiguousarray((u * tame).T), vt.T * tame
        self.left_filter, self.filter_right = self.left @ self.filter, self.filter @ self.right
        self.target = self.left_filter @ self.right
        self.power = float(np.vdot(self.target, self.target)) or 1.0

    def share(self, residual: Array) -> float:
        """The squared size of a residual of H, as a share of H's own."""
        return float(np.sum(self._tamed(residual / self.unit) ** 2) / self.power)

    def _tamed(self, matrix: Array) -> Array:
        size = np.abs(matrix).max() or 1.0
        return np.asarray(size * (self.left @ (matrix / size).astype(np.float32) @ self.right))

    def regressions(self, basis: list[Array], filter: Array) -> list[tuple[Array, float]]:
        """For each head of `basis`, the combination closest to `filter`, and the share left."""
        tamed = np.array([self._tamed(b).ravel() for b in [*basis, filter]])
        sizes = np.linalg.norm(tamed, axis=1) + np.finfo(float).tiny
        triangle = np.asarray(np.linalg.qr((tamed / sizes[:, None]).T, mode="r"))
        fits = []
        for count in range(1, len(basis) + 1):
            fitted = np.linalg.lstsq(triangle[:, :count], triangle[:, -1], rcond=1e-6)[0]
            left = np.sum((triangle[:, :count] @ fitted - triangle[:, -1]) ** 2) * sizes[-1] ** 2
            fits.append((fitted * sizes[-1] / sizes[:count], left / self.unit**2 / self.power))
        return fits


@dataclass(frozen=True, eq=False)
class CommutatorSearch:
    """Where to look: H with its preconditioner, and the links and signs that S may have."""

    preconditioner: Preconditioner
    space: Space
    links: Mask
    signed: bool
    tick: Callable[[], None]
    sparsity: float = SPARSITY

    def cover(self, start: Array, reach: tuple[float, ...]) -> Array:
        """Minimise |L (HS - SH) R|^2 / |S|^2 + sparsity (log |S|_1 + COVER_WEIGHT |gap|^2).

        `start` is N x N: the entries of H to account for. The gap is the part of their sizes that
        |S| + reach[0] |S|^2 + reach[1] |S|^3 + ... falls short of. Overshoot is free, so nothing
        stands between S and that start, as it would in a fit of the polynomial.
        """
        given, n, needed = self.preconditioner, len(start), np.abs(start)
        typical = np.median(peaks[peaks > 0]) if (peaks := needed.max(axis=1)).any() else 1.0
        weight = 1 / (needed + np.float32(0.2 * typical))
        weight *= COVER_WEIGHT * self.sparsity / (np.vdot(weight * needed, needed) or 1.0)

        def objective(weights: Array) -> tuple[float, Array]:
            s = self.space.matrix(weights)
            size = float(np.vdot(s, s))
            value, in_left, in_right = self._commutator(given.left @ s, s @ given.right, n / size)
            gradient = given.left.T @ in_left + in_right @ given.right.T - 2 * value / size * s
            paths, slope = self._magnitude(s)
            tails = [reach[-1] * paths]  # Horner's rule, and below its adjoint.
            for factor in reach[-2::-1]:
                tails.append(factor * paths + paths @ tails[-1])
            gap = np.maximum(needed - paths - paths @ tails[-1], 0)
            pull = -2 * weight * gap
            total = float(paths.sum())
            value += self.sparsity * np.log(total) - float(np.vdot(gap, pull)) / 2
            back, pull = pull, pull + self.sparsity / total
            for factor, tail in zip(reach, tails[::-1], strict=True):
                pull += back @ tail.T
                back = paths.T @ back
                pull += factor * back
            return value, gradient + slope * pull

        return self._descend(objective, start)

    def polish(self, start: Array, order: int) -> Array:
        """Minimise min_h |L (H - sum h_l S^l) R|^2, with the commutator and a light penalty."""
        given, n = self.preconditioner, len(start)
        constant, target = given.left @ given.right, given.target.ravel()
        sparsity = self.sparsity / 6

        def objective(weights: Array) -> tuple[float, Array]:
            s = self.space.matrix(weights)
            norm = float(np.linalg.norm(s)) / n**0.5
            s = s / norm
            left, rights = given.left @ s, [given.right, s @ given.right]
            value, in_left, in_right = self._commutator(left, rights[1], COMMUTE_WEIGHT)
            while len(rights) < order:
                rights.append(s @ rights[-1])
            basis = np.array([constant, *(left @ r for r in rights[:order])]).reshape(order + 1, -1)
            exact = basis.astype(float)  # High powers are too alike for single precision.
            gram = exact @ exact.T
            gram += np.diag(1e-9 * gram.diagonal() + 1e-12)
            h = np.linalg.solve(gram, exact @ target).astype(np.float32)
            error = (h @ basis - target).reshape(n, n)
            value += float(np.vdot(error, error)) / given.power
            error *= 2 / given.power
            in_left += error @ np.transpose(sum(h[k + 1] * rights[k] for k in range(order)))
            gradient = given.left.T @ in_left
            if order > 1:
                carried = left.T @ error
                back = h[order] * carried
                for k in range(order - 1, 1, -1):
                    gradient += back @ rights[k - 1].T
                    back = s.T @ back + h[k] * carried
                in_right += back
            paths, slope = self._magnitude(s)
            total = float(paths.sum())
            value += sparsity * total / n
            gradient += in_right @ given.right.T + slope * (sparsity / n)
            return value, (gradient - s * (float(np.vdot(gradient, s)) / n)) / norm

        return self._descend(objective, start)

    def _commutator(self, left: Array, right: Array, weight: float) -> tuple[float, Array, Array]:
        """weight |L (SH - HS) R|^2 / |LHR|^2 from LS and SR, and its gradients in those two."""
        given = self.preconditioner
        residual = left @ given.filter_right - given.left_filter @ right
        value = weight / given.power * float(np.vdot(residual, residual))
        residual *= 2 * weight / given.power
        return value, residual @ given.filter_right.T, -given.left_filter.T @ residual

    def _magnitude(self, s: Array) -> tuple[Array, Array | float]:
        """|S| and its derivative."""
        if not (self.signed or self.space.balanced):
            return s, 1.0
        if not self.signed:
            signs = 1 - 2 * np.eye(len(s), dtype=np.float32)
            return s * signs, signs
        smooth = np.sqrt(s * s + SMOOTHING**2)
        return smooth - SMOOTHING, s / smooth

    def _descend(self, objective: Objective, start: Array) -> Array:
        def in_weights(weights: Array) -> tuple[float, Array]:
            self.tick()
            value, gradient = objective(weights)
            return value, self.space.vjp(gradient)

        return descend(in_weights, start.astype(np.float32), self.links, signed=self.signed)[0]
