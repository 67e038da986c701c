"""A candidate answer: a sparse network, a filter on it, and what else shapes the measurements."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from graphshift.aliases import Array, Indices, Mask
from graphshift.model.families import Family, Tangent
from graphshift.model.space import Space


class Blocks(NamedTuple):
    """Where each block lies in a model's vector of parameters."""

    coefficients: slice
    variances: slice
    gains: slice
    weights: slice


@dataclass(frozen=True, eq=False)
class Model:
    """H = diag(exp(gains)) f(S)."""

    space: Space
    family: Family
    variances: Array
    """Of each node's sensor noise, or of its input in each process where those are unknown."""
    rows: Indices
    columns: Indices
    weights: Array
    gains: Array = field(default_factory=lambda: np.zeros(0))
    """N: the logarithm of each sensor's gain. Empty while they are taken to be equal."""

    @cached_property
    def blocks(self) -> Blocks:
        ends = np.cumsum([0, *map(len, self._values)]).tolist()
        return Blocks(*map(slice, ends[:-1], ends[1:]))

    @property
    def _values(self) -> tuple[Array, ...]:
        return self.family.coefficients, self.variances, self.gains, self.weights

    @property
    def parameters(self) -> Array:
        return np.concatenate(self._values)

    @property
    def first_link(self) -> int:
        """The position of the first weight among the parameters."""
        return int(self.blocks.weights.start)

    @property
    def size(self) -> float:
        """Its price in links. Gains come as one block, and a chi-square test asks less of each."""
        return len(self.weights) + self.family.order + len(self.gains) / 4

    @cached_property
    def support(self) -> Mask:
        return self.spread(np.ones(len(self.weights))).astype(bool)

    @cached_property
    def shift(self) -> Array:
        return self.space.matrix(self.spread(self.weights))

    @cached_property
    def filter(self) -> Array:
        filter = self.family.filter(self.shift)
        return np.exp(self.gains)[:, None] * filter if len(self.gains) else filter

    @cached_property
    def tangent(self) -> Tangent:
        """The derivative of H in S and in the coefficients."""
        if not len(self.gains):
            return self.family.tangent(self.shift, self.filter)
        gains = np.exp(self.gains)
        return self.family.tangent(self.shift, self.filter / gains[:, None]).scaled(gains)

    @property
    def edges(self) -> Mask:
        """N x N: where S is not zero, off its diagonal."""
        return np.asarray((self.shift != 0) & ~np.eye(len(self.shift), dtype=bool))

    @property
    def is_filter(self) -> bool:
        """Whether the network is H itself, less a multiple of I."""
        return self.family.name == "polynomial" and self.family.order == 1

    def spread(self, values: Array | Mask) -> Array:
        """One value for each link, laid out N x N."""
        matrix = np.zeros(self.space.allowed.shape)
        matrix[self.rows, self.columns] = values
        return matrix

    def jvp(self, step: Array) -> tuple[Array, Array]:
        """A step in the parameters as changes in H and in the variances, to first order."""
        coefficients, variances, gains, weights = (step[block] for block in self.blocks)
        change = self.tangent.jvp(self.space.matrix(self.spread(weights)), coefficients)
        return change + gains[:, None] * self.filter if len(gains) else change, variances

    def vjp(self, in_filter: Array, in_variances: Array) -> Array:
        """Gradients in H and in the variances as one gradient in the parameters."""
        in_shift, in_coefficients = self.tangent.vjp(in_filter)
        in_gains = np.einsum("ij,ij->i", in_filter, self.filter)[: len(self.gains)]
        in_weights = self.space.vjp(in_shift)[self.rows, self.columns]
        return np.concatenate([in_coefficients, in_variances, in_gains, in_weights])

    def at(self, parameters: Array) -> "Model":
        coefficients, variances, gains, weights = (parameters[block] for block in self.blocks)
        family = replace(self.family, coefficients=coefficients)
        return replace(self, family=family, variances=variances, gains=gains, weights=weights)

    def on(self, support: Mask) -> "Model":
        """The same model with these links, in row order; a new link has the weight 0."""
        rows, columns = np.nonzero(support)
        weights = self.spread(self.weights)[rows, columns]
        return replace(self, rows=rows, columns=columns, weights=weights)


def model_of(space: Space, family: Family, weights: Array, variances: Array) -> Model:
    """The model whose links are the required ones and the allowed non-zero entries of `weights`."""
    rows, columns = np.nonzero((weights != 0) & space.allowed | space.required)
    return Model(space, family, variances, rows, columns, weights[rows, columns])
