"""The links that a result lists, and the reasons to doubt them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, ndtr

from graphshift.aliases import Array, Mask
from graphshift.estimate import Reason
from graphshift.inference.equations import q_values
from graphshift.inference.finding import Finding
from graphshift.inference.grades import SURE, Grades
from graphshift.inference.rivals import Field
from graphshift.inference.verdict import UNTESTED, fit_findings, missing_edges
from graphshift.model.moment_conditions import MomentConditions
from graphshift.model.parameters import Model
from graphshift.model.settings import Settings


@dataclass(frozen=True, eq=False)
class Listing:
    """A model with the listed links alone. Every matrix is N x N, laid out like its weights."""

    model: Model
    weight: Array
    std_error: Array
    score: Array
    q_value: Array
    is_open: Mask
    reasons: tuple[Reason, ...]
    bar: float
    """The z-score that a link had to reach."""


def list_links(
    field: Field,
    grades: Grades,
    found: Sequence[Finding],
    moments: MomentConditions,
    settings: Settings,
    nodes: tuple[str, ...],
) -> Listing:
    """The links that pass Bonferroni's test, and that the posterior is sure of.

    `found` is what the experiment has seen. It names a cause, so it leads the reasons.
    """
    best, tests = field.best, grades.tests
    model, space = best.model, best.model.space
    edges = ~np.eye(len(nodes), dtype=bool)
    named = {finding.reason.code for finding in found}
    own = (
        [Finding(UNTESTED)] if field.noise else fit_findings(best, grades, moments, settings, nodes)
    )
    found = [*found, *(finding for finding in own if finding.reason.code not in named)]
    withheld = np.zeros_like(edges)
    for mask in (finding.withheld for finding in found if finding.withheld is not None):
        withheld |= mask | (mask.T & space.symmetric)
    score = grades.doubted(withheld & model.support).score

    chance, sure = expit(score), min(SURE, 1 - settings.false_edge_risk)
    passed = model.support & (tests.squared_z >= best.cut) & ~withheld
    is_open = passed & ~model.support.T & (chance < sure) & (chance + chance.T >= sure)
    is_open &= best.test.passed  # Under misfit both may be false at once: the sum overstates.
    listed = passed & ((chance >= sure) | is_open | ~edges) | space.required
    if field.is_inversion:
        listed, score = model.support, np.where(model.support & edges, score.clip(min=0), score)
    weight = np.where(model.support, model.spread(model.weights), tests.weight)
    error = np.sqrt(tests.variance)

    reasons = [finding.reason for finding in found]
    if best.test.passed and not field.noise and not withheld.any():
        reasons += missing_edges(best, grades, listed & edges & ~is_open, nodes)
    p_value = np.where(listed, 2 * ndtr(-np.abs(weight) / error), 1)
    q_value = p_value.copy()
    q_value[listed] = q_values(p_value[listed], int(space.allowed.sum()))
    contested = (expit(grades.alone) - chance - is_open * chance.T) * edges
    at = np.nonzero(listed)
    return Listing(
        replace(model, rows=at[0], columns=at[1], weights=weight[at]),
        weight,
        error,
        score,
        np.maximum(q_value, contested),
        is_open & (not space.symmetric),
        tuple(reasons),
        0.0 if field.is_inversion else best.cut**0.5,
    )
