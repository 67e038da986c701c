"""How well the data measure each weight."""

from dataclasses import dataclass

import numpy as np

from graphshift.aliases import Array
from graphshift.joint.information import assemble, information, invert, link_blocks
from graphshift.joint.misfit import Misfit
from graphshift.joint.model import Model

SLAB = 1024  # Columns of the sandwich formed at a time, to bound its memory.


@dataclass(frozen=True, eq=False)
class Precision:
    """For each link of a model, with the overall scale of S held."""

    std_error: Array
    z_score: Array


def precision(model: Model, misfit: Misfit, dispersion: float) -> Precision:
    """The sandwich I^-1 J I^-1: the floor in the weights makes I alone too cautious."""
    blocks = information(model, misfit.curvatures(model)).blocks
    noise, variances = misfit.curvatures(model, of_noise=True), []
    for links, leading in link_blocks(model):
        covariance = invert(blocks.pop(0).factor())
        meat = assemble(model, noise, links, leading)
        for first in range(len(meat) - len(links), len(meat), SLAB):
            rows = covariance[first : first + SLAB]
            variances.append(np.einsum("ij,ij->i", rows @ meat, rows))
    std_error = np.sqrt(dispersion * np.abs(np.concatenate([*variances, []])))
    return Precision(std_error, np.abs(model.weights) / std_error.clip(min=np.finfo(float).tiny))


def resampled_error(model: Model, misfit: Misfit) -> Array:
    """The spread of each weight over resamples of the blocks of rows, to first order.

    It sees what the nominal error cannot: tails or memory that only some nodes have.
    """
    solve = information(model, misfit.curvatures(model)).solver()
    squares = np.zeros(len(model.weights))
    for term in misfit.terms:
        for influence in term.data.influences() if term.data.influences else ():
            step = solve(model.pull(*misfit.scores(model, [(term, influence)])))
            squares += step[model.first_link :] ** 2
    return np.sqrt(squares)
