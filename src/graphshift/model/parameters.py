"""A candidate answer: a sparse network, a filter on it, and the variances beside them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphshift.aliases import Array, Indices, Mask
from graphshift.model.families import Family, Tangent
from graphshift.model.space import Space


@dataclass(frozen=True, eq=False)
class Model:
    """Its parameters run: the coefficients, the variances, then the weights of the links."""

    space: Space
    family: Family
    variances: Array
    """Of each node's sensor noise, or of its input in each process where those are unknown."""
    rows: Indices
    columns: Indices
    weights: Array

    @property
    def first_link(self) -> int:
        """The position of the first weight among the parameters."""
        return len(self.family.coefficients) + len(self.variances)

    @property
    def parameters(self) -> Array:
        return np.concatenate([self.family.coefficients, self.variances, self.weights])

    @cached_property
    def support(self) -> Mask:
        return self.spread(np.ones(len(self.weights))).astype(bool)

    @cached_property
    def shift(self) -> Array:
        return self.space.matrix(self.spread(self.weights))

    @cached_property
    def filter(self) -> Array:
        return self.family.filter(self.shift)

    @cached_property
    def tangent(self) -> Tangent:
        return self.family.tangent(self.shift, self.filter)

    def spread(self, values: Array | Mask) -> Array:
        """One value for each link, laid out N x N."""
        matrix = np.zeros(self.space.allowed.shape)
        matrix[self.rows, self.columns] = values
        return matrix

    def split(self, parameters: NDArray[Any]) -> list[NDArray[Any]]:
        return np.split(parameters, [len(self.family.coefficients), self.first_link])

    def push(self, step: Array) -> tuple[Array, Array]:
        """A step in the parameters as changes in H and in the variances, to first order."""
        coefficients, variances, weights = self.split(step)
        return self.tangent.push(self.space.matrix(self.spread(weights)), coefficients), variances

    def pull(self, in_filter: Array, in_variances: Array) -> Array:
        """Gradients in H and in the variances as one gradient in the parameters."""
        in_shift, in_coefficients = self.tangent.pull(in_filter)
        in_weights = self.space.pull(in_shift)[self.rows, self.columns]
        return np.concatenate([in_coefficients, in_variances, in_weights])

    def at(self, parameters: Array) -> "Model":
        coefficients, variances, weights = self.split(parameters)
        family = replace(self.family, coefficients=coefficients)
        return replace(self, family=family, variances=variances, weights=weights)

    def on(self, support: Mask) -> "Model":
        """The same model with these links, in row order; a new link has the weight 0."""
        rows, columns = np.nonzero(support)
        weights = self.spread(self.weights)[rows, columns]
        return replace(self, rows=rows, columns=columns, weights=weights)


def model_of(space: Space, family: Family, weights: Array, variances: Array) -> Model:
    """The model whose links are the required ones and the allowed non-zero entries of `weights`."""
    rows, columns = np.nonzero((weights != 0) & space.allowed | space.required)
    return Model(space, family, variances, rows, columns, weights[rows, columns])
