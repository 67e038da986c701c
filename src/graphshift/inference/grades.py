"""The posterior of every link of a fit, with its misfit and its rivals carried in."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import betaln, logit

from graphshift.aliases import Array, Mask
from graphshift.fit.fits import Fit
from graphshift.fit.levenberg_marquardt import refit
from graphshift.inference.link_odds import link_odds
from graphshift.inference.link_tests import LinkTests, link_tests
from graphshift.inference.posterior import CERTAIN, averaged
from graphshift.model.moment_conditions import MomentConditions
from graphshift.model.noise_level import NoiseSource
from graphshift.model.settings import Settings

SURE = 0.95  # The least confidence of a listed edge.
OCCAM = -12.0  # A rival this much less probable, in logs, changes no chance.
TEMPER = 3.0  # When no fit passes, one with k times the best misfit is k^3 times less probable.
TIE = 1e-3  # In log-odds: ranks the links that one rival holds at the same chance.


@dataclass(frozen=True, eq=False)
class Grades:
    """Every matrix is N x N, and laid out like the model's weights."""

    tests: LinkTests
    alone: Array
    """The log-odds of each link, were the rest of the fit right."""
    score: Array
    """Its log-odds, with the networks that fit about as well."""
    untested: bool
    """The links could be no more than the largest entries of noise."""

    def halved(self, links: Mask) -> "Grades":
        """With an even chance that these links are artefacts."""
        if not links.any():
            return self
        without = np.where(links & (self.alone < CERTAIN), -CERTAIN, self.score)
        return replace(self, score=_mixed([self.score, without], [0.0, 0.0]))


def grade(best: Fit, fits: Sequence[Fit], moments: MomentConditions, settings: Settings) -> Grades:
    """Bayesian model averaging over the neighbours of the best fit, and over the other fits."""
    model, noise = best.model, _dispersion_of_noise(best, moments, settings.false_edge_risk)
    tests = link_tests(best, max(best.dispersion, _unexplained(best, moments), noise))
    alone, score = link_odds(model, tests, best.cut, settings.prior)
    scores, weights = [score], [0.0]
    # A rival that differs by a link in doubt is one of the neighbours, and is counted already.
    settled = (np.abs(score) > logit(SURE)) & (alone > -CERTAIN)
    for rival in (fit for fit in fits if fit is not best and not noise):
        if (weight := _log_weight(rival, best)) > OCCAM:
            differs = (rival.model.support != model.support) & settled
            scores.append(np.where(differs, np.where(model.support, -CERTAIN, CERTAIN), score))
            weights.append(weight)
    return Grades(tests, alone, _mixed(scores, weights), untested=bool(noise))


def _mixed(scores: list[Array], log_weights: list[float]) -> Array:
    if len(scores) == 1:
        return scores[0]
    return np.asarray(averaged(scores, log_weights) + TIE * np.arcsinh(scores[0]))


def _log_weight(rival: Fit, best: Fit) -> float:
    """Half the difference of BICs. Misfit is no sampling error, so its evidence is tempered."""
    if best.test.passed:
        return -best.lead_over(rival) * best.cut / 2
    return float(TEMPER * np.log(best.test.misfit / rival.test.misfit))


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


def _dispersion_of_noise(best: Fit, moments: MomentConditions, risk: float) -> float:
    """That of a model without links, unless the fit beats it at this risk; then 0.

    Where only residuals tell the noise, a fit can shrink them at will by taking the largest for
    links. K links that leave m spare numbers have the log Bayes factor
    (m/2) log(d0/d) - (K/2) log(d1/d0) - log C(K + m, K), where d0, d and d1 are the mean squares
    without links, with them, and of what they explain.
    """
    model, objective = best.model, best.objective
    edges = model.support & ~model.space.required & ~np.eye(len(model.shift), dtype=bool)
    if moments.noise.source is not NoiseSource.RESIDUALS or not edges.any():
        return 0.0
    empty = refit(objective.evaluate(model.on(model.space.required)), objective, lambda: None)
    plain, links, nodes = objective.dispersion(empty.model, empty.deviance), edges.sum(), len(edges)
    pairs = nodes * (nodes - 1) // (2 if model.space.symmetric else 1)
    # The diagonal is no test of the edges: it may have been set to 1.
    spare = min(pairs - links, objective.dof - len(model.parameters) + 1)
    if spare <= 0:
        return plain
    evidence = spare * np.log(plain / best.dispersion) - links * np.log1p(spare / links)
    choices = -betaln(links + 1, spare + 1) - np.log(links + spare + 1)
    return 0.0 if evidence / 2 - choices > -np.log(risk) else plain
