"""How well the data measure each weight."""

from dataclasses import dataclass

import numpy as np

from graphshift.aliases import Array
from graphshift.fit.assembly import assemble
from graphshift.fit.information import information, invert, link_blocks
from graphshift.model.objective import Objective
from graphshift.model.parameters import Model

SLAB = 1024  # Columns of the sandwich formed at a time, to bound its memory.


@dataclass(frozen=True, eq=False)
class StandardErrors:
    """For each link of a model, with the overall scale of S held."""

    std_error: Array
    z_score: Array


def standard_errors(model: Model, objective: Objective, dispersion: float) -> StandardErrors:
    """The sandwich I^-1 J I^-1: the floor in the weights makes I alone too cautious."""
    factors = information(model, objective.curvatures(model)).solver().factors
    pieces, variances = link_blocks(model), []
    meats = assemble(model, objective.curvatures(model, of_noise=True), pieces)
    for links, factor, meat in zip(pieces, factors, meats, strict=True):
        covariance = invert(factor)
        for first in range(len(meat) - len(links), len(meat), SLAB):
            rows = covariance[first : first + SLAB]
            variances.append(np.einsum("ij,ij->i", rows @ meat, rows))
    std_error = np.sqrt(dispersion * np.abs(np.concatenate([*variances, []])))
    return StandardErrors(
        std_error, np.abs(model.weights) / std_error.clip(min=np.finfo(float).tiny)
    )


precision = standard_errors  # OLD


def resampled_error(model: Model, objective: Objective) -> Array:
    """The spread of each weight over resamples of the blocks of rows, to first order.

    It sees what the nominal error cannot: tails or memory that only some nodes have.
    """
    solve = information(model, objective.curvatures(model)).solver()
    squares = np.zeros(len(model.weights))
    for term in objective.terms:
        for influence in term.data.influences() if term.data.influences else ():
            step = solve(model.vjp(*objective.scores(model, [(term, influence)])))
            squares += step[model.first_link :] ** 2
    return np.sqrt(squares)
