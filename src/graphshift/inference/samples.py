"""From samples of y = Sy + x with independent inputs to the posterior of each edge."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import chdtrc, chdtri, logit

from graphshift.aliases import Array, Mask, Progress, no_progress
from graphshift.data.dataset import Dataset
from graphshift.estimate import Estimate, FilterModel, FitTest, Reason
from graphshift.fit.search import TIE, Search, search
from graphshift.fit.structure import SLAB, Fitter, own_information
from graphshift.inference.equations import q_values
from graphshift.inference.finding import name_nodes, name_pairs
from graphshift.inference.posterior import CERTAIN, Exchanges, log_odds
from graphshift.model.samples import samples_of
from graphshift.model.settings import Settings
from graphshift.model.structure import noise_of

TYPICAL_TICKS = 500  # The search has no known length: the bar is at a half after these.
NEGLIGIBLE = -15.0  # An exchange this much less probable, in logs, changes no chance.
CLEAR = 4.0  # An edge is clear of the noise at this many times the deviance that it had to explain.
FAINT_SHARE = 0.04  # With more edges than this near the limit, others likely lie below it.


def sample_network(data: Dataset, settings: Settings, progress: Progress = no_progress) -> Estimate:
    """The network in natural units, from all that the conditions hold.

    That is their covariances, or `data.within`; the shapes of their rows, whose order may hold
    memory; and the shifts of their means, where `targets` are known.
    """
    n, shifts, ticks = len(data.nodes), settings.shifts, 0

    def tick() -> None:
        nonlocal ticks
        ticks += 1
        progress("Searching for the network", ticks / (ticks + TYPICAL_TICKS))

    allowed = ~shifts.forbidden & ~np.eye(n, dtype=bool)
    tests = max(int(allowed.sum()), 1)
    fitter = Fitter(
        samples_of(data),
        allowed,
        shifts.required & allowed,
        signed=settings.signed is not False,
        bar=float(chdtri(1, settings.false_edge_risk / tests)),
        prior=np.zeros((n, n)) if settings.prior is None else settings.prior,
        tick=tick,
    )
    with np.errstate(all="ignore"):  # A wrong start may overflow; its fit then loses.
        found = search(fitter)
        weight, variance, score, is_open = _graded(found)
    structure, units = found.best.structure, fitter.data.units
    squares = weight**2 / variance
    likely = np.where(is_open, np.logaddexp(score, score.T) > -1, score > 0)
    listed = structure.support[:n, :n] & likely & (squares + 2 * fitter.prior > 0.8 * fitter.bar)
    listed |= fitter.required
    natural, misfit = units[:, None] / units, found.best.misfit * found.dispersion
    passed = found.fits and (found.dispersion <= 1 or not fitter.data.counted)
    misfit = misfit if fitter.data.counted else found.best.misfit
    estimate = Estimate(
        filter=np.linalg.inv(np.eye(n) - structure.weights[:n, :n]) * natural,
        shift=weight * listed * natural,
        filter_model=FilterModel("iir", (1.0, -1.0), float(noise_of(structure, n) @ units**2 / n)),
        score=score,
        weight=weight * natural,
        std_error=np.where(allowed, np.sqrt(variance) * natural, np.nan),
        q_value=q_values(chdtrc(1, squares), tests),
        direction_open=is_open & listed,
        fit_test=FitTest(misfit / found.dof, float(chdtrc(found.dof, misfit)), passed),
        notes=tuple(_notes(found, data.nodes)),
        resolved=(
            ("filter_family", "iir"),
            ("signed", settings.signed is True or bool((weight[listed] < 0).any())),
            ("symmetric", False),
            ("self_loops", False),
        ),
    )
    faint = listed & ~fitter.required & (squares < CLEAR * fitter.bar)
    return replace(estimate, reasons=tuple(_reasons(estimate, faint, data.nodes)))


def _graded(found: Search) -> tuple[Array, Array, Array, Mask]:
    """N x N: each pair's weight, its variance, the log-odds of an edge, and if it is open."""
    fitter, best = found.fitter, found.best
    n, support = len(fitter.allowed), best.structure.support
    present = support[:n, :n]
    variance = 1 / (own_information(best, fitter.data) + 1 / SLAB)
    weight = best.score * variance
    at = fitter.offered(best)
    model, _ = fitter.quadratic(best, at)
    weight[at], variance[at] = model.estimates[: len(at[0])], model.variances[: len(at[0])]
    weight, variance = weight[:n, :n] * fitter.allowed, variance[:n, :n]
    variance = variance * _coincidences(found, weight)
    rate = (present.sum() + 1) / (fitter.allowed.sum() + 2)
    mutual = (np.sum(present & present.T) + 2 * rate) / (present.sum() + 2)
    prior = logit(np.where(present.T, mutual, rate).clip(max=0.5)) + fitter.prior
    toggles = prior + (weight**2 / variance + np.log(variance / SLAB)) / 2
    if not fitter.signed:
        toggles = np.where(
            weight < 0, prior + np.log(variance / SLAB) / 2 - weight**2 / variance / 2, toggles
        )

    inner, flat = at[1] < n, at[0] * n + at[1]
    dropped, added = (np.flatnonzero(inner & (support[at] == side)) for side in (True, False))
    gains = model.exchanges(dropped, added)[0] / 2
    gains += fitter.prior.flat[flat[added]] - fitter.prior.flat[flat[dropped]][:, None]
    gains[flat[dropped, None] == (at[1] * n + at[0])[added]] = -np.inf  # Rivals tell of reversals.
    gains[fitter.required.flat[flat[dropped]]] = -np.inf
    first, second = np.nonzero(gains > NEGLIGIBLE)

    reversal, lost, gained = np.full((3, n, n), -np.inf)
    for total, other in found.rivals:
        gain = min(fitter.total(best) - total, 0) / 2
        turned = present & ~other & other.T & ~present.T
        for own, where in (
            (reversal, turned),
            (lost, present & ~other & ~turned),
            (gained, other & ~present & ~turned.T),
        ):
            own[where] = np.maximum(own[where], gain)
    toggles = np.where(present, np.minimum(toggles, -lost), np.maximum(toggles, gained))
    toggles = np.where(fitter.required, CERTAIN, np.where(fitter.allowed, toggles, -CERTAIN))
    rows, columns = np.nonzero(reversal > -np.inf)
    exchanges = Exchanges(
        np.r_[flat[dropped[first]], rows * n + columns],
        np.r_[flat[added[second]], columns * n + rows],
        np.r_[gains[first, second].clip(max=0), reversal[rows, columns]],
    )
    return weight, variance, log_odds(present, toggles, exchanges), reversal > -TIE / 2


def _coincidences(found: Search, weight: Array) -> Array:
    """N x N: White's variance of each weight over the nominal one, if there were no such edge.

    So one event that two nodes share by chance cannot vouch for itself. It is at least 1.
    """
    n, tables = len(weight), found.fitter.data.tables.values()
    shift = found.best.structure.weights[:n, :n]
    robust, nominal = np.zeros((2, n, n))
    for table in tables:
        y = table.rows.astype(float)
        x = y - y @ shift.T
        fourth = (x**2).T @ y**2 + 2 * shift * (x.T @ y**3) + shift**2 * np.sum(y**4, axis=0)
        second = np.sum(x**2, axis=0)[:, None] + 2 * shift * (x.T @ y) + shift**2 * np.sum(y**2, 0)
        robust += fourth
        nominal += second * np.mean(y**2, axis=0)
    return np.asarray(np.nan_to_num(robust / nominal).clip(min=1))


def _notes(found: Search, nodes: tuple[str, ...]) -> Iterator[Reason]:
    structure, n = found.best.structure, len(nodes)
    if found.fitter.data.shape_count:
        yield Reason(
            "non_gaussian", "The inputs are not Gaussian, which helped to tell directions."
        )
    if structure.noise is not None:
        share = np.median(structure.noise)
        yield Reason("sensor_noise", f"Sensor noise is about {share:.0%} of a node's variance.")
    for reached in structure.support[:n, n:].T:
        message = f"A cause that was not measured acts on {name_nodes(reached, nodes)}."
        yield Reason("hidden_cause", message, tuple(sorted(np.compress(reached, nodes).tolist())))


def _reasons(estimate: Estimate, faint: Mask, nodes: tuple[str, ...]) -> Iterator[Reason]:
    assert estimate.fit_test and estimate.direction_open is not None
    count, is_open = np.count_nonzero(estimate.shift), estimate.direction_open
    if not estimate.fit_test.passed:
        yield Reason(
            "poor_fit",
            f"No sparse network explains the data: the best leaves {estimate.fit_test.misfit:.3g} "
            "times the misfit that noise would, and the confidences allow for that. The response "
            "may be nonlinear, or the network may differ between conditions.",
        )
    if not count:
        message = "No edge stands out from the noise. If the nodes do interact, take more samples."
        yield Reason("no_edges", message)
    if is_open.any():
        yield Reason(
            "alike_inputs",
            f"The data do not tell which way {is_open.sum()} of the {count} links point: "
            f"{name_pairs(is_open | is_open.T, nodes)}. Their inputs are near Gaussian, and do not "
            "change differently between conditions. Perturb one end of each, or give tiers.",
        )
    if faint.sum() > FAINT_SHARE * count:
        yield Reason(
            "faint_edges",
            f"{faint.sum()} of {count} edges are near the limit of detection, so fainter ones may "
            "be missing. Four times the samples would halve that limit.",
        )
