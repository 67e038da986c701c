"""One fit of each node's equation on the past of all nodes, at the delays that stand out."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import orth
from scipy.special import ndtri

from graphshift.aliases import Array, Indices, Mask
from graphshift.dynamics.timeline import Timeline, group_means, solve_normal
from graphshift.inference.equations import RowPosterior, row_posterior
from graphshift.model.equations import Equations
from graphshift.model.settings import Settings

CLEAR_Z = 4.0  # A z-score that chance seldom gives, even among a few hundred.
SCREEN = 0.03  # The chance that a source at a delay where it drives nothing gets a column.
NEW_COLUMNS, FEW_COLUMNS = 3, 200  # A pass adds so many for each node, or so many in all.
SLOW = 0.3  # The prior odds of an edge at a longer delay, beside those that its delay has earned.
FEWEST_EVENTS = 5  # Fewer can all meet another node's by chance, at one of so many delays.
LEAST_NOISE = 1e-12  # Of a node's variance: what round-off leaves of a fit that is exact.
RESPONSE_STEPS = 60  # Of an impulse response. What lasts longer hardly biases a run's level.


@dataclass(frozen=True, kw_only=True, eq=False)
class Recording:
    """A series without its baseline, in units of each node's standard deviation."""

    values: Array
    """P x N. NaN is a gap."""
    counts: Mask
    """N: the nodes that count something."""
    events: Indices
    """N: how often a node leaves its usual value, if it mostly has that one. Else 0."""
    line: Timeline
    groups: Indices
    """P: rows of one group share a level."""
    stimuli: Array
    """P x K: recorded inputs, at each of their delays."""
    reach: int
    """The longest delay that an edge may have."""
    settings: Settings
    tick: Callable[[], None]


@dataclass(frozen=True, kw_only=True, eq=False)
class Account:
    """What a fit takes as given: values_t - known_t = sum_l B_l carried_t-l + nuisances + x_t."""

    features: frozenset[str] = frozenset()
    values: Array
    """P x N, with the gaps filled."""
    carried: Array
    """P x N: what an edge passes on."""
    nuisances: Array
    """P x K."""
    known: Array | float = 0.0
    precision: Array | float = 1.0
    """P x N: the weight of each value as a response."""
    uncertainty: Array | None = None
    """P x N: the variance of the errors in `carried`, which `reference` helps to remove."""
    reference: "Lags | None" = None
    partners: Mask | None = None
    """N x N: the nodes whose values in the same step an equation holds."""
    implied: Array | None = None
    """N x N: the correlations that this account leaves between the innovations."""
    loadings: Array | None = None
    """N x K: of the hidden drivers."""
    paths: Array | float = 0.0
    """N x N: the part of the one-step matrix that is in `known`."""


@dataclass(frozen=True, eq=False)
class Lags:
    """A fitted account."""

    account: Account
    equations: Equations
    found: RowPosterior
    innovations: Array
    """P x N, and 0 where there is no value or no past."""
    prediction: Array
    """P x N: of each value, from the steps before it."""

    @cached_property
    def coefficients(self) -> dict[int, Array]:
        """B_l, N x N, for the delay 1 and each other that is in use."""
        lags, every = self.equations.lags, self.found.coefficients
        matrices: dict[int, Array] = {}
        for lag in np.union1d(lags[self.found.support.any(axis=0)], [1]).tolist():
            matrices[lag] = np.zeros((len(every), len(every)))
            matrices[lag][:, self.equations.sources[lags == lag]] = every[:, lags == lag]
        return matrices

    @property
    def noise(self) -> Array:
        return np.asarray(self.found.noise.clip(min=LEAST_NOISE))

    def pulls(self, line: Timeline) -> Iterator[Array]:
        """For l = 1, 2, ...: what the innovations before t say of an error in each value at t - l.

        c_l[t] = sum_k<l A_k' v[t - l + k] / var v, with A_0 = I and A_k = -B_k. An error of
        variance r then has the mean r c_l (the disturbance smoother; Koopman, 1993).
        """
        scaled = self.innovations / self.noise
        pull: Array = scaled
        for lag in range(1, len(scaled)):
            yield (pull := line.lagged(pull, 1))
            if lag in self.coefficients:
                pull = pull - scaled @ self.coefficients[lag]


def cross_scores(
    recording: Recording, innovations: Array, lags: range, *, robust_past: float = np.inf
) -> Iterator[Array]:
    """For each lag, N x N: the z-scores of the innovations' correlations with earlier ones.

    At a lag with a score above `robust_past`, a sum of products has at least the variance of its
    terms' squares, so that k coincidences of rare events count as sqrt(k).
    """
    unit = (innovations / (np.linalg.norm(innovations, axis=0) + LEAST_NOISE)).astype(np.float32)
    nominal = 1 / np.count_nonzero(recording.line.age)
    for lag in lags:
        past = recording.line.lagged(unit, lag)
        sums = unit.T @ past
        is_robust = np.abs(sums).max() > robust_past * np.sqrt(nominal)
        yield sums / np.sqrt(np.maximum((unit**2).T @ past**2, nominal) if is_robust else nominal)


def fit_lags(
    recording: Recording, account: Account, last: Lags | None = None, *, screen: bool = True
) -> Lags:
    """Search from the support of `last`, among its columns and those that its residuals suggest.

    Without `last`, each node has only its own past.
    """
    line, count = recording.line, account.values.shape[1]
    chosen = _candidates(recording, account, last, screen)
    lags, sources = np.nonzero(chosen)
    rows = line.age > 0
    groups, nuisances = recording.groups[rows], account.nuisances[rows]
    axes = orth(nuisances - group_means(nuisances, groups))

    def adjusted(parts: Iterable[Array]) -> Array:
        values = np.vstack([own.T.compress(rows, axis=1) for own in parts]).T  # By columns.
        values -= group_means(values, groups)
        if axes.size:
            values -= (values.T @ axes @ axes.T).T
        return values

    regressors = adjusted(_columns(line, account, chosen))
    responses = unbiased = adjusted([account.values - account.known])
    if last and groups.any():
        bias = _level_bias(last, np.bincount(groups), lags, sources)
        gram = regressors.T @ regressors
        unbiased = responses + regressors @ solve_normal(gram, len(groups), bias)
    seen = ~np.isnan(recording.values)
    weights = (seen * account.precision)[rows]
    own = sources == np.arange(count)[:, None]
    # A node that is never seen twice running shows its memory only through others.
    forced = own & (lags == 1) & (np.sum(seen[1:] & seen[:-1], axis=0)[:, None] > 0)
    if account.partners is not None:
        forced |= account.partners[:, sources] & (lags == 0)
    # A delay that was screened in stands for all those that were not.
    screened = np.log(SLOW * chosen[1:].any(axis=1).mean()) * (lags > 1) if last else -np.inf
    rare = (recording.events > 0) & (recording.events < FEWEST_EVENTS)
    screened = np.where(rare[sources], -np.inf, screened)
    equations = Equations(
        regressors=regressors,
        responses=unbiased,
        sources=np.where(lags > 0, sources, -1),
        lags=lags,
        samples=np.maximum(seen[rows].sum(axis=0) - len(np.unique(groups)) - axes.shape[1], 1.0),
        weights=None if (weights == 1).all() else weights,
        forced=forced,
        log_shares=np.where(lags > 0, np.where(own, -np.log(recording.reach), screened), -np.inf),
    )
    support = np.zeros_like(forced)
    if last:
        at, columns = np.nonzero(last.found.support)
        place = np.cumsum(chosen).reshape(chosen.shape) - 1
        support[at, place[last.equations.lags[columns], last.equations.sources[columns]]] = True
    found = row_posterior(equations, recording.settings, recording.tick, support, rounds=1)
    errors = np.zeros_like(account.values)
    errors[rows] = responses - regressors @ found.coefficients.T
    return Lags(account, equations, found, errors * seen, account.values - errors)


def _candidates(recording: Recording, account: Account, last: Lags | None, screen: bool) -> Mask:
    """(reach + 1) x N: the delays and sources that get a column."""
    count = account.values.shape[1]
    chosen = np.zeros((recording.reach + 1, count), dtype=bool)
    chosen[0], chosen[1] = account.partners is not None and account.partners.any(axis=0), True
    if last:
        kept = last.found.support.any(axis=0) | (not screen)
        chosen[last.equations.lags[kept], last.equations.sources[kept]] = True
    if last and screen:
        weighted, lags = last.innovations * account.precision**0.5, range(2, recording.reach + 1)
        scores = np.zeros(chosen.shape)
        for lag, score in zip(lags, cross_scores(recording, weighted, lags), strict=True):
            scores[lag] = np.abs(score).max(axis=0)
        crowded = np.sort(scores, axis=None)[-max(NEW_COLUMNS * count, FEW_COLUMNS) :][0]
        chosen |= scores > max(-ndtri(SCREEN / 2 / count), crowded)
    return chosen


def _columns(line: Timeline, account: Account, chosen: Mask) -> Iterator[Array]:
    """For each delay, the best estimate of what the chosen sources then carried."""
    yield account.values[:, chosen[0]]
    pulls = account.reference.pulls(line) if account.reference else None
    for lag in range(1, np.flatnonzero(chosen.any(axis=1))[-1] + 1):
        columns = line.lagged(account.carried[:, chosen[lag]], lag)
        if pulls and account.uncertainty is not None:
            variance = line.lagged(account.uncertainty[:, chosen[lag]], lag)
            columns -= variance * next(pulls)[:, chosen[lag]]
        yield columns


def _level_bias(last: Lags, lengths: Indices, lags: Indices, sources: Indices) -> Array:
    """D x N: what taking out the mean of each short run removes from X'y (Nickell, 1981).

    It is sum_runs sum_k (1 - (l + k) / T)_+ Psi_k cov(x), for the impulse responses Psi_k.
    """
    lengths = lengths[lengths > 0]
    covariance = last.innovations.T @ last.innovations / (lengths - 1).sum().clip(min=1)
    responses, bias = [covariance], np.zeros((len(lags), len(covariance)))
    delayed = {lag: matrix for lag, matrix in last.coefficients.items() if lag}
    delayed[1] = delayed[1] + last.account.paths
    for k in range(min(lengths.max(), RESPONSE_STEPS)):
        if np.abs(responses[k]).max() > lengths.max() * covariance.max():
            break  # The fit explodes, and the sum with it.
        share = (1 - (lags[:, None] + k) / lengths).clip(min=0).sum(axis=1)
        bias += share[:, None] * responses[k][sources]
        responses.append(
            sum(b @ responses[k + 1 - lag] for lag, b in delayed.items() if lag <= k + 1)
        )
    return bias
