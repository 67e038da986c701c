"""How well an experiment that has yet to be run would measure a network."""

from collections.abc import Sequence

import numpy as np

from graphshift.aliases import Array
from graphshift.fit.standard_errors import StandardErrors
from graphshift.model.families import Family
from graphshift.model.noise_level import NoiseLevel
from graphshift.model.objective import FINE, Objective, covariance_terms
from graphshift.model.parameters import model_of
from graphshift.model.space import Space
from graphshift.model.terms import Covariance


def expected_z_scores(inputs: Sequence[Array], shift: Array, family: Family, noise: float) -> Array:
    """The z-score of each non-zero entry of S, in row order, from one sample of each process.

    Process m has the N x N covariance H inputs[m] H' + noise I, and P samples give sqrt(P) times
    these scores. A filter that does not exist, or overflows, raises `LinAlgError`.
    """
    units = np.sqrt(np.mean(inputs, axis=0).diagonal())
    space = Space.unrestricted(len(shift))
    model = model_of(space, family, shift * units / units[:, None], noise / units**2)
    data = []
    for covariance in inputs:
        common = covariance / np.outer(units, units)
        outputs = model.filter @ common @ model.filter.T + np.diag(model.variances)
        data.append(Covariance(outputs, common, samples=1.0, slot=slice(0, len(shift))))
    if not all(np.isfinite(own.outputs).all() for own in data):
        raise np.linalg.LinAlgError("The filter overflows.")
    objective = Objective(covariance_terms(data, FINE), NoiseLevel())
    return StandardErrors(model, objective, 1.0).z_score
