"""Tell noise from misfit where no sample count does."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import stdtr

from graphshift.aliases import Array
from graphshift.data.dataset import Condition
from graphshift.errors import NotIdentifiableError
from graphshift.filter import fit_filter
from graphshift.model.objective import COARSE, Objective, covariance_terms
from graphshift.model.parameters import Model
from graphshift.model.terms import Covariance
from graphshift.model.wishart import sample_covariance

REPLICA_SAMPLES = 10**6  # Enough that a replica's errors are linear in its noise.
DRAWS = 12  # Of pure noise, to set a residual against.
TOLERATED = 1.1  # A residual may be a tenth larger, or more concentrated, than noise would be.


def disagreement(
    data: Sequence[Covariance], filter: Array, symmetric: bool, seed: int
) -> float | None:
    """How much worse a free H fits these covariances than a replica with only sampling noise.

    This measures the noise without a model of the network. None if too few processes tell.
    """

    def misfit(covariances: Sequence[Covariance], h: Array) -> float:
        terms = covariance_terms(covariances, COARSE)
        return sum(term.evaluate(h, np.zeros(len(h)))[0] for term in terms)

    if len(data) < 2:
        return None
    rng, replica = np.random.default_rng(seed), []
    for own in data:
        assert own.inputs is not None
        values, vectors = np.linalg.eigh(own.inputs)
        samples = int(np.clip(own.samples, len(filter) + 2, REPLICA_SAMPLES))
        outputs = sample_covariance(filter @ (vectors * np.sqrt(values.clip(min=0))), samples, rng)
        replica.append(replace(own, outputs=outputs, samples=samples))
    measured = [
        Condition(covariance=c.outputs, input_covariance=c.inputs, samples=int(c.samples))
        for c in replica
    ]
    try:
        refitted = fit_filter(measured, symmetric=symmetric, seed=seed).filter
    except NotIdentifiableError:
        return None
    return max(misfit(data, filter) / misfit(replica, refitted), float(np.finfo(float).eps))


def whiteness(model: Model, objective: Objective) -> float:
    """The p-value of the claim that the residuals are noise, of whatever size.

    What a wrong network leaves gathers in a few directions, or in a few entries.
    """

    def concentration(residuals: list[Array]) -> Array:
        pairs = list(zip(objective.terms, residuals, strict=True))
        directions = np.concatenate([np.linalg.svdvals(term.whiten(own)) for term, own in pairs])
        entries = np.concatenate([own.ravel() / np.linalg.norm(own) for own in residuals])
        return np.log([np.sum(v**4) / np.sum(v**2) ** 2 for v in (directions, entries)])

    rng = np.random.default_rng(0)
    seen = concentration([term.residual(model.filter, model.variances) for term in objective.terms])
    drawn = [concentration([term.noise(rng) for term in objective.terms]) for _ in range(DRAWS)]
    excess = (seen - np.log(TOLERATED) - np.mean(drawn, axis=0)) / np.std(drawn, axis=0, ddof=1)
    return float(stdtr(DRAWS - 1, -excess.max()))
