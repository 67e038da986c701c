"""The filter families H = f(S), and their derivatives."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

import numpy as np
from scipy import sparse
from scipy.linalg import expm

from graphshift.aliases import Array

Operator = Any  # A dense or a sparse matrix: either serves on both sides of `@`.

SPARSE_NODES = 200  # Below this, a dense product costs less than SciPy's sparse overhead.
SPARSE_SHARE = 0.015  # Above this share of non-zero entries, BLAS wins at any size.
MAX_QUADRATURE = 8  # Nodes for the derivative of exp(A); enough up to |A| of about 20.


def _compact(matrix: Array) -> Operator:
    if len(matrix) >= SPARSE_NODES and np.count_nonzero(matrix) < SPARSE_SHARE * matrix.size:
        return sparse.csr_array(matrix)
    return matrix


@dataclass(frozen=True, eq=False)
class Tangent:
    """dH = sum_t L_t dS R_t + sum_l columns[l] dc_l."""

    terms: list[tuple[Operator, Operator]]
    columns: list[Array]

    def jvp(self, shift: Array, coefficients: Array) -> Array:
        """The change in H for these changes in S and in the coefficients."""
        change = np.tensordot(coefficients, self.columns, axes=1)
        return np.asarray(change + sum(left @ shift @ right for left, right in self.terms))

    def vjp(self, gradient: Array) -> tuple[Array, Array]:
        """A gradient in H as gradients in S and in the coefficients: the adjoint of `jvp`."""
        shift = sum(left.T @ gradient @ right.T for left, right in self.terms)
        return np.asarray(shift), np.array([np.vdot(c, gradient) for c in self.columns])

    def scaled(self, rows: Array) -> "Tangent":
        """The derivative of diag(rows) H."""
        terms = [(rows[:, None] * left, right) for left, right in self.terms]
        return Tangent(terms, [rows[:, None] * column for column in self.columns])


@dataclass(frozen=True, eq=False)
class Family(ABC):
    """One function f, with its coefficients c."""

    name: ClassVar[Literal["polynomial", "iir", "heat"]]
    coefficients: Array

    @property
    def order(self) -> int:
        return len(self.coefficients) - 1

    @abstractmethod
    def filter(self, shift: Array) -> Array:
        """H = f(S)."""

    @abstractmethod
    def tangent(self, shift: Array, filter: Array) -> Tangent:
        """The derivative of f at S, where `filter` is f(S)."""

    @abstractmethod
    def substitute(self, slope: float, offset: float) -> Self:
        """The function g with g(S) = f(slope S + offset I)."""

    @abstractmethod
    def negated(self) -> Self:
        """The function -f."""

    @abstractmethod
    def slope(self) -> float:
        """A number with the sign of f'(0): positive if an edge passes its signal on unflipped."""


class Polynomial(Family):
    """H = sum_l c[l] S^l."""

    name = "polynomial"

    def _horner(self, shift: Array) -> list[Array]:
        """The tails sum_{l >= t} c[l] S^(l - t), for t from 0 up."""
        factor = _compact(shift)
        tails = [self.coefficients[-1] * np.eye(len(shift))]
        for c in self.coefficients[-2::-1]:
            tails.append(factor @ tails[-1] if len(tails) > 1 else self.coefficients[-1] * shift)
            tails[-1].flat[:: len(shift) + 1] += c
        return tails[::-1]

    def filter(self, shift: Array) -> Array:
        return self._horner(shift)[0]

    def tangent(self, shift: Array, filter: Array) -> Tangent:
        columns = powers(shift, self.order)
        pairs = zip(columns[:-1], self._horner(shift)[1:], strict=True)
        terms = [(_compact(left), _compact(right)) for left, right in pairs if right.any()]
        return Tangent(terms or [(columns[0], 0 * columns[0])], columns)

    def substitute(self, slope: float, offset: float) -> Self:
        line = np.polynomial.Polynomial([offset, slope])
        composed = np.polynomial.Polynomial(self.coefficients)(line).coef
        return type(self)(np.pad(composed, (0, len(self.coefficients) - len(composed))))

    def negated(self) -> Self:
        return type(self)(-self.coefficients)

    def slope(self) -> float:
        return float(self.coefficients[1])


class Iir(Family):
    """H = (c[0] I + c[1] S)^-1."""

    name = "iir"

    def filter(self, shift: Array) -> Array:
        return np.linalg.inv(Polynomial(self.coefficients).filter(shift))

    def tangent(self, shift: Array, filter: Array) -> Tangent:
        columns = [-filter @ filter, -filter @ (_compact(shift) @ filter)]
        return Tangent([(filter, -self.coefficients[1] * filter)], columns)

    def substitute(self, slope: float, offset: float) -> Self:
        own, other = self.coefficients
        return type(self)(np.array([own + other * offset, other * slope]))

    def negated(self) -> Self:
        return type(self)(-self.coefficients)

    def slope(self) -> float:
        return float(-self.coefficients[1])


class Heat(Family):
    """H = c[0] exp(c[1] S)."""

    name = "heat"

    def filter(self, shift: Array) -> Array:
        gain, rate = self.coefficients
        return np.asarray(gain * expm(rate * shift))

    def tangent(self, shift: Array, filter: Array) -> Tangent:
        """d exp(A) is the integral of exp(tA) dA exp((1 - t)A) over [0, 1]: Gauss's rule."""
        gain, rate = self.coefficients
        reach = abs(rate) * np.sqrt(np.linalg.norm(shift, 1) * np.linalg.norm(shift, np.inf))
        nodes, weights = np.polynomial.legendre.leggauss(int(min(MAX_QUADRATURE, 3 + reach / 3)))
        parts = [expm(rate * (1 + node) / 2 * shift) for node in nodes]
        terms = [
            (left, gain * rate * weight / 2 * right)
            for left, right, weight in zip(parts, parts[::-1], weights, strict=True)
        ]
        return Tangent(terms, [filter / gain, shift @ filter])

    def substitute(self, slope: float, offset: float) -> Self:
        gain, rate = self.coefficients
        return type(self)(np.array([gain * np.exp(rate * offset), rate * slope]))

    def negated(self) -> Self:
        return type(self)(self.coefficients * [-1, 1])

    def slope(self) -> float:
        return float(self.coefficients.prod())


def family_named(name: str, coefficients: Sequence[float]) -> Family:
    """The inverse of `Family.name` and `Family.coefficients`."""
    kinds: tuple[type[Family], ...] = (Polynomial, Iir, Heat)
    return next(kind for kind in kinds if kind.name == name)(np.array(coefficients))


def powers(shift: Array, order: int) -> list[Array]:
    """I, S, ..., S^order."""
    found, factor = [np.eye(len(shift)), shift], _compact(shift)
    while len(found) <= order:
        found.append(factor @ found[-1])
    return found
