"""The reasons not to rely on a fit, the likeliest cause first."""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit

from graphshift.aliases import Mask
from graphshift.estimate import Reason
from graphshift.fit.fits import Fit
from graphshift.inference.finding import Finding, labels, name_nodes
from graphshift.inference.grades import SURE, Grades
from graphshift.inference.link_tests import CLEAR
from graphshift.initial.roots import partial_root
from graphshift.initial.shortcuts import may_be_a_filter, primitive_edges
from graphshift.initial.starts import DENSE, names_first_order
from graphshift.model.moment_conditions import MomentConditions
from graphshift.model.settings import Settings

MISSED, MISSED_SHARE = 0.4, 0.04  # Expected edges that a reliable list may lack: or this share.
STANDS_OUT = 4.0  # Times the median: of the misfit at a node, or of the error of a weight.
NARROW = 0.01  # Of the fit test: a right network falls below this p-value at most so often.
FEW_SAMPLES = 30  # For each node. With fewer, H is often too noisy for the search.

UNTESTED = Reason(
    "too_dense",
    "Too few pairs lack an edge to tell this network from noise in the numbers, so its errors are "
    "those of pure noise. Give filter_error or samples, to say how precise the numbers are; or "
    "read `weight`, which takes them as exact.",
)
NO_EDGES = Reason(
    "no_edges", "No edge stands out from the noise. If the nodes do interact, take more samples."
)


def fit_findings(
    best: Fit, grades: Grades, moments: MomentConditions, settings: Settings, nodes: tuple[str, ...]
) -> Iterator[Finding]:
    """What puts the fit as a whole in doubt, and the links that it may have made up."""
    model, named = best.model, names_first_order(settings)
    edges = model.support & ~np.eye(len(nodes), dtype=bool)
    if not best.test.passed:
        yield Finding(_poor_fit(best, grades, moments, nodes))
    if not named and may_be_a_filter(model) and not _has_open_paths(best, grades, edges):
        paths = edges & ~primitive_edges(model)
        if best.test.passed and best.objective.loadings is not None and model.is_filter:
            paths &= ~partial_root(model.shift * model.edges)
        message = (
            "Many edges of the best fit look like two-step paths of others, so the true network "
            "may be sparser, and those are left out. Name the filter_family and order if you know "
            "them, or take more samples."
        )
        yield Finding(Reason("shortcuts", message, labels(paths, nodes)), withheld=paths)
    if not best.test.passed:
        return
    if best.test.p_value < NARROW:
        message = (
            f"The network passes the fit test only narrowly (p = {best.test.p_value:.1g}), as a "
            "wrong one can. Take more samples: a right one then fits no worse."
        )
        yield Finding(Reason("narrow_fit", message))
    full = len(model.weights) > DENSE * model.space.allowed.sum()
    saturated = len(model.parameters) - 1 > DENSE * best.objective.dof
    if edges.any() and not named and (full or saturated):
        message = (
            "The model has about as many unknowns as the data have numbers, so any filter family "
            "would fit. Name the filter_family if you know it."
        )
        yield Finding(Reason("too_dense", message), withheld=edges)
    if edges.any() and best.errors.slides:
        variance = grades.tests.variance
        limit = min(STANDS_OUT**2 * np.median(variance[edges]), variance[edges].max())
        loose = edges & (variance >= limit)
        message = (
            f"The weights among {name_nodes(loose, nodes)} can trade off against each other, so "
            "those edges are left out. Take more samples, or give required or forbidden edges."
        )
        yield Finding(Reason("runaway_weight", message, labels(loose, nodes)), withheld=loose)


def _has_open_paths(best: Fit, grades: Grades, edges: Mask) -> bool:
    """Whether the data rule out that the network of an iir or heat fit is T + a T^2 + ...

    The edges beside two-step paths tell how large `a` would be, and the paths without such an edge
    tell how large it can be.
    """
    model, variance = best.model, grades.tests.variance
    if not best.test.passed or model.family.name == "polynomial":
        return False
    shift = model.shift * edges
    first, paths = shift * primitive_edges(model), shift @ shift
    beside = edges & (paths != 0)
    bare = model.space.allowed & ~edges & ~np.eye(len(edges), dtype=bool)
    size = np.quantile(np.abs(shift[beside] / paths[beside]), 0.25) if beside.any() else 0.0
    return bool(size**2 * np.sum((first @ first)[bare] ** 2 / variance[bare]) > CLEAR**2 * best.cut)


def _poor_fit(
    best: Fit, grades: Grades, moments: MomentConditions, nodes: tuple[str, ...]
) -> Reason:
    absent = best.model.space.allowed & ~best.model.support
    wanted = np.where(absent, grades.tests.squared_z, 0)
    wanted = (wanted + wanted.T).sum(axis=1)
    worst = wanted > STANDS_OUT * np.median(wanted)
    where = f", most of all at {name_nodes(worst, nodes)}" if worst.any() else ""
    cause = moments.suspects
    few = any(own.samples < FEW_SAMPLES * len(nodes) for own in moments.covariances)
    if few and not moments.contradictory:
        cause = (
            f"The samples may be too few for the search: take {FEW_SAMPLES * len(nodes):,} or more."
        )
    message = (
        f"No sparse network explains the data: the best leaves {best.test.misfit:.3g} times the "
        f"misfit that noise would{where}. {cause}"
    )
    return Reason("poor_fit", message, labels(worst, nodes))


def missing_edges(
    best: Fit, grades: Grades, listed: Mask, nodes: tuple[str, ...]
) -> Iterator[Reason]:
    """Why the posterior expects more edges than the `listed` ones."""
    tests, chance = grades.tests, expit(grades.score)
    missed = chance * ~listed
    tolerance = max(MISSED, MISSED_SHARE * listed.sum())
    clear = tests.squared_z > CLEAR**2 * best.cut
    # What the fit's own tests have settled, for or against, only a rival can put in doubt.
    rivalled = missed * (clear | (expit(-grades.alone) > SURE) & (chance > 1 - SURE))
    if rivalled.sum() > tolerance:
        among = rivalled > rivalled.max() / 2
        message = (
            f"Another network, with other edges among {name_nodes(among, nodes)}, fits the data "
            "about as well. Name the filter_family and order, give required or forbidden edges, "
            "or take more samples."
        )
        yield Reason("rival_fit", message, labels(among, nodes))
        return
    if not listed.any():
        if likely := int(np.sum(missed > 0.5)):
            message = (
                f"No edge is sure, though {likely:,} may be there. See the candidates, or take "
                "more samples."
            )
            yield Reason("faint_edges", message, labels(missed > 0.5, nodes))
        else:
            yield NO_EDGES
        return
    blind = best.cut * tests.variance > np.median(tests.weight[listed] ** 2)
    noisy = (missed * blind).sum(axis=1) > 2 * MISSED
    faint = listed & ~best.model.space.required & ~clear
    if noisy.any() and 2 * noisy.sum() < len(nodes):
        message = (
            f"The noise at {name_nodes(noisy, nodes)} would hide an edge of the usual size into "
            "them. If artefacts are the cause, leave those cells empty; or take more samples."
        )
        yield Reason("faint_edges", message, labels(noisy, nodes))
    elif max(missed[missed > 1 - SURE].sum(), faint.sum()) > tolerance:
        message = (
            "Some edges are near the limit of detection, so fainter ones may be missing. Four "
            "times the samples would halve that limit."
        )
        yield Reason("faint_edges", message, labels(faint | (missed > MISSED), nodes))
