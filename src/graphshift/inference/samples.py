"""From samples of y = Sy + x with independent inputs to an estimate."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import chdtrc, chdtri, expit

from graphshift.aliases import Mask, Progress, no_progress
from graphshift.data.dataset import Dataset
from graphshift.estimate import Estimate, FilterModel, FitTest, HeldOut, Reason, some
from graphshift.fit.leader import Search
from graphshift.fit.search import search
from graphshift.fit.structure import Fitter
from graphshift.inference.equations import LISTED, q_values
from graphshift.inference.finding import labels
from graphshift.inference.structure import grade
from graphshift.inference.usability import doubts_of
from graphshift.initial.orders import regressions
from graphshift.model.prices import Prices
from graphshift.model.samples import Samples, samples_of
from graphshift.model.settings import Settings
from graphshift.progress import ticker

FOLDS = 3  # Of the conditions; or with fewer than that, of the rows.


@np.errstate(all="ignore")  # A wrong start may overflow; its fit then loses.
def sample_network(data: Dataset, settings: Settings, progress: Progress = no_progress) -> Estimate:
    """The network in natural units, from all that the conditions hold.

    That is their covariances, or `data.within`; the shapes of their rows, whose order may hold
    memory; and the shifts of their means, where `targets` are known.
    """
    n, shifts = len(data.nodes), settings.shifts
    allowed = ~shifts.forbidden & ~np.eye(n, dtype=bool)
    tests = max(int(allowed.sum()), 1)
    samples = samples_of(data)
    prior = np.zeros((n, n)) if samples.pushes is None else samples.pushes.unmoved()
    prices = Prices(
        allowed,
        shifts.required & allowed,
        prior=prior,
        bar=float(chdtri(1, settings.false_edge_risk / tests)),
        signed=settings.signed is not False,
    )
    found = search(Fitter(samples, prices, ticker(progress)))
    grades, structure, units = grade(found), found.best.structure, found.fitter.data.units
    squares, chances = grades.weight**2 / grades.variance, expit(grades.score)
    listed = structure.support[:n, :n] & (chances + grades.is_open * chances.T > 1 / 2)
    listed &= chances + chances.T > LISTED
    listed = listed & (squares + 2 * prices.prior > prices.bar) | prices.required
    noise = float(structure.noise @ units[: len(structure.noise)] ** 2 / n)
    estimate = Estimate(
        filter=np.linalg.inv(np.eye(n) - structure.weights[:n, :n]),
        shift=np.where(listed, grades.weight, 0),
        filter_model=FilterModel("iir", (1.0, -1.0), noise),
        score=grades.score,
        weight=grades.weight,
        std_error=np.where(allowed, np.sqrt(grades.variance), np.nan),
        q_value=q_values(chdtrc(1, squares), tests),
        direction_open=grades.is_open & listed,
        fit_test=_fit_test(found),
        held_out=_held_out(samples, listed),
        notes=tuple(_notes(found, data.nodes)),
        resolved=(
            ("filter_family", "iir"),
            ("signed", settings.signed is True or bool((grades.weight[listed] < 0).any())),
            ("symmetric", False),
            ("self_loops", False),
        ),
    )
    return replace(estimate, reasons=tuple(_reasons(estimate, data.nodes))).in_units(units)


def _fit_test(found: Search) -> FitTest:
    """Without sample counts, the misfit is taken as the level of the noise."""
    misfit = found.best.misfit * (found.dispersion if found.fitter.data.counted else 1)
    p_value = float(chdtrc(found.dof, misfit))
    return FitTest(misfit / found.dof, p_value, misfit < found.tolerated)


def _held_out(data: Samples, listed: Mask) -> HeldOut | None:
    """The share of a node's variance that its listed causes predict, with weights from the rest."""
    scatters, whole = data.covariances * data.counts[:, None, None], len(data.counts) >= FOLDS
    if whole:
        folds = [scatters[k::FOLDS].sum(axis=0) for k in range(FOLDS)]
    elif data.tables:
        parts = [np.array_split(table.rows.astype(float), FOLDS) for table in data.tables.values()]
        folds = [rows.T @ rows for rows in map(np.concatenate, zip(*parts, strict=True))]
    else:
        return None
    total, left, identity = np.sum(folds, axis=0), 0.0, np.eye(len(listed))
    for fold in folds:
        w = identity - regressions(total - fold + identity, listed)
        left += np.vdot(w @ fold, w)
    return HeldOut(float(1 - left / np.trace(total)), 0.0, "conditions" if whole else "samples")


def _notes(found: Search, nodes: tuple[str, ...]) -> Iterator[Reason]:
    structure, n = found.best.structure, len(nodes)
    if found.fitter.data.shape_count:
        yield Reason("non_gaussian", "The inputs are not Gaussian, which helps to tell directions.")
    if len(structure.noise):
        share = np.median(structure.noise)
        yield Reason(
            "sensor_noise", f"Sensor noise is about {100 * share:.2g}% of a node's variance."
        )
    for reached in structure.support[:n, n:].T:
        moved = labels(reached, nodes)
        message = f"A cause that was not measured acts on {some(moved)}."
        yield Reason("hidden_cause", message, moved)


def _reasons(estimate: Estimate, nodes: tuple[str, ...]) -> Iterator[Reason]:
    if estimate.fit_test and not estimate.fit_test.passed:
        yield Reason(
            "poor_fit",
            f"The best network leaves {estimate.fit_test.misfit:.3g} times the misfit that noise "
            "would, which lowers every confidence. Effects may not add, or the network may differ "
            "between conditions. Trust the links more than their directions.",
        )
    yield from doubts_of(replace(estimate, fit_test=None))
    is_open = estimate.edges & ~estimate.arrows
    if is_open.any():
        ends = labels(is_open, nodes)
        yield Reason(
            "alike_inputs",
            f"The direction is open for {is_open.sum():,} of the {estimate.edges.sum():,} links, "
            f"among {some(ends)}: neither the shapes of their inputs nor the conditions settle it. "
            "Perturb one end of each link, or give tiers.",
            ends,
        )
