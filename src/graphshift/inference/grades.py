"""The posterior of every link of a fit, with its misfit and its rivals carried in."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logit

from graphshift.aliases import Array, Mask
from graphshift.fit.fits import Fit
from graphshift.fit.multistart import FULL
from graphshift.inference.link_odds import link_odds
from graphshift.inference.link_tests import LinkTests, link_tests
from graphshift.inference.posterior import CERTAIN, averaged
from graphshift.inference.rivals import Field, without_links
from graphshift.model.moment_conditions import MomentConditions

SURE = 0.95  # The least confidence of a listed edge.
OCCAM = -12.0  # A rival this much less probable, in logs, changes no chance.
ARTEFACTS = 0.55  # The share of false links among those that a check has put in doubt.
TRUST = 0.5  # Under misfit or a hidden cause, a link may stand in for a path that the fit lacks.
TIE = 1e-3  # In log-odds: ranks the links that one rival holds at the same chance.


@dataclass(frozen=True, eq=False)
class Grades:
    """Every matrix is N x N, and laid out like the model's weights."""

    tests: LinkTests
    alone: Array
    """The log-odds of each link, were the rest of the fit right."""
    score: Array
    """Its log-odds, with the networks that fit about as well."""

    def doubted(self, links: Mask, chance: float = ARTEFACTS) -> "Grades":
        """With this chance that these links are artefacts."""
        if not links.any():
            return self
        without = np.where(links & (self.alone < CERTAIN), -CERTAIN, self.score)
        return replace(
            self, score=_mixed([self.score, without], [np.log1p(-chance), np.log(chance)])
        )


def grade(field: Field, moments: MomentConditions) -> Grades:
    """Bayesian model averaging over the neighbours of the best fit, and over the other fits."""
    best, model = field.best, field.best.model
    tests = link_tests(best, max(best.dispersion, _unexplained(best, moments), field.noise))
    is_whole = best.test.passed and best.objective.loadings is None
    alone, score = link_odds(model, tests, best.cut, 1.0 if is_whole else TRUST)
    scores, weights = [score], [0.0]
    # A rival that differs by a link in doubt is one of the neighbours, and is counted already.
    settled = (np.abs(score) > logit(SURE)) & (alone > -CERTAIN)
    for rival, weight in field.rivals:
        if weight > OCCAM:
            differs = (rival.model.support != model.support) & settled
            scores.append(np.where(differs, np.where(model.support, -CERTAIN, CERTAIN), score))
            weights.append(weight)
    grades = Grades(tests, alone, _mixed(scores, weights))
    return grades if best.test.passed else grades.doubted(settled, _share_left(best))


def _mixed(scores: list[Array], log_weights: list[float]) -> Array:
    if len(scores) == 1:
        return scores[0]
    return np.asarray(averaged(scores, log_weights) + TIE * np.arcsinh(scores[0]))


def _share_left(best: Fit) -> float:
    """The share that a failing fit leaves of what no links at all would leave beyond noise."""
    if len(best.model.weights) > FULL * best.model.space.allowed.sum():
        return ARTEFACTS  # So many links would leave little of any data.
    objective, empty = best.objective, without_links(best)
    own, plain = (objective.ratio(point.model, point.deviance) - 1 for point in (best.point, empty))
    return float(np.clip(own / plain, 0, ARTEFACTS))


def _unexplained(best: Fit, moments: MomentConditions) -> float:
    """The dispersion if what a free H explains, and a failing fit does not, is noise.

    The fit spreads its misfit over all the numbers in the data, but this part lies in H alone.
    """
    if best.test.passed:
        return 0.0
    model, objective = best.model, best.objective
    free = sum(term.evaluate(moments.guesses[0], moments.variances)[0] for term in objective.terms)
    absent = max(model.space.allowed.sum() - len(model.weights), 1)
    return float((best.point.deviance - free) / absent * objective.dof / objective.expected)
