"""From a proposal to a plan.

The samples are the sum of two needs. The edge tests need every edge to stand out of the noise.
Before that, the search needs an unstructured H that is sharp enough to start from.
"""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from graphshift.aliases import Progress, no_progress
from graphshift.errors import NotIdentifiableError, TooLargeError
from graphshift.estimate import Reason
from graphshift.filter import check_design
from graphshift.filter.inputs import EXACT_SAMPLES
from graphshift.planning.gap import spectral_gap
from graphshift.planning.records import Plan, PlanOptions, Proposal
from graphshift.planning.rehearsal import NETWORKS, rehearse
from graphshift.threads import threads_for

MAX_WORK = 10**10  # Processes x nodes^3: ten processes of 1,000 nodes take about half a minute.
MAX_SAMPLES = 1e12  # No lab has these, and rounding would undo them.
STEP = 1.1  # The least samples are found to within this factor.

# Fitted to where `infer` starts to succeed, on other designs than benchmarks/planning.py checks.
PER_EDGE_SAMPLE = 1.45  # Selecting the edges costs more than testing the true ones.
PER_LEAST_SAMPLE = 1.15  # The search works soon after a job is no longer refused,
PER_NODE = 1.2  # once each covariance is well measured too,
NOISE_POWER = 11.0  # and later by this power of the audible share, with three processes.
SPARE_POWER = 1.4  # Each further process helps to tell noise from signal, and lowers that power.
INAUDIBLE = 1e-9  # A smaller share is as far out of reach, and its power would overflow.
PER_GAP = 2.0  # Inputs that tie the nodes loosely need this many samples in all, over their gap,
LOOSEST = 1.5  # but add no more than this to the search: sparsity then settles the signs.
GAP_NODES = 100  # Past this, the gap takes seconds to find.
HARD_SHARE, SAFETY = 0.9, 4.0  # A search may fail by chance well past its forecast.

UNEVEN = 100.0  # Variances that differ by more than this are more likely in different units.
DENSE_DEGREE, DENSE_SHARE, LOUD = 6.0, 0.35, 0.3  # The forecast was checked up to about these.

_LIMITS = {
    "weak_edges": "The faintest edges set this count. Half the weight, or half the coupling, "
    "takes about four times the samples; more processes help in proportion.",
    "similar_inputs": "The likeness of the inputs sets this count. Add a process, or make the "
    "covariances differ more in shape.",
    "many_nodes": "The number of nodes sets this count: each covariance needs several samples "
    "for each node.",
    "sensor_noise": "Sensor noise sets this count: it hides the directions that the filter damps. "
    "Stronger inputs or quieter sensors help most.",
}


def forecast(proposal: Proposal, guess: PlanOptions, progress: Progress = no_progress) -> Plan:
    """The plan. Inputs that cannot identify the network are an answer, not an error."""
    nodes, processes = len(proposal.nodes), len(proposal.covariances)
    if processes * nodes**3 > MAX_WORK:
        raise TooLargeError(
            f"{processes} processes of {nodes:,} nodes are past the limit of a plan: processes x "
            f"nodes x nodes x nodes may be {MAX_WORK:,}."
        )
    largest = max(c.max() for c in proposal.covariances) or 1.0  # Only their ratios matter.
    scaled = replace(proposal, covariances=[c / largest for c in proposal.covariances])
    with threads_for(nodes):
        return _forecast(scaled, guess, progress)


def _forecast(proposal: Proposal, guess: PlanOptions, progress: Progress) -> Plan:
    def answer(*advice: Reason, identifiable: bool = True, **counts: int) -> Plan:
        return Plan(
            identifiable=identifiable,
            advice=advice,
            nodes=proposal.nodes,
            processes=len(proposal.covariances),
            options=guess,
            repairs=proposal.repairs,
            **counts,
        )

    progress("Checking the inputs", 0.0)
    try:
        design = check_design(proposal.covariances, seed=guess.seed)
    except NotIdentifiableError as error:
        message = error.labelled(proposal.nodes).detail
        return answer(Reason(error.code, message), identifiable=False)
    least = _least_samples(proposal, guess.seed, progress)

    nodes, rows = len(proposal.nodes), []  # The best of inputs still need a sample for each node.
    search = np.array([PER_LEAST_SAMPLE * (least - nodes), (PER_LEAST_SAMPLE + PER_NODE) * nodes])
    if not design.open_signs and 1 < nodes <= GAP_NODES:
        loose = PER_GAP / len(proposal.covariances) / spectral_gap(proposal.covariances, guess.seed)
        search[0] += np.clip(loose - search.sum(), 0, LOOSEST * search.sum())
    power = NOISE_POWER / max(len(proposal.covariances) - 2, 1) ** SPARE_POWER
    for done, rehearsal in enumerate(rehearse(proposal.covariances, guess)):
        progress("Rehearsing on random networks", (1 + done / NETWORKS) / 2)
        muffled = search.sum() * (max(rehearsal.audible, INAUDIBLE) ** -power - 1)
        rows.append([PER_EDGE_SAMPLE * rehearsal.edge_samples, *search, muffled])
    needs = np.minimum(rows, MAX_SAMPLES)  # A network in each row, one of _LIMITS in each column.
    typical, hard = np.quantile(needs.sum(axis=1), [0.5, HARD_SHARE])
    cautions = _cautions(proposal, guess)
    if typical >= MAX_SAMPLES:
        message = (
            "No number of samples would do: the edges are too faint beside the noise, or the "
            "guessed filter is singular or grows without bound. Check the guess."
        )
        return answer(Reason("out_of_reach", message), *cautions)
    limit = list(_LIMITS)[np.median(needs, axis=0).argmax()]
    return answer(
        Reason(limit, _LIMITS[limit]),
        *cautions,
        samples=_round(typical),
        safe_samples=_round(min(SAFETY * hard, MAX_SAMPLES)),
        least_samples=least,
    )


def _least_samples(proposal: Proposal, seed: int, progress: Progress) -> int:
    """The fewest samples of each process with which the filter fit would take these inputs."""

    def accepted(samples: int) -> bool:
        progress("Checking the inputs", 0.25)
        try:
            check_design(proposal.covariances, [samples] * len(proposal.covariances), seed=seed)
        except NotIdentifiableError:
            return False
        return True

    fewest = len(proposal.nodes) + 1
    steps = int(np.log(EXACT_SAMPLES / fewest) / np.log(STEP))
    counts = [round(fewest * STEP**step) for step in range(steps)] + [int(EXACT_SAMPLES)]
    return counts[bisect_left(counts, True, hi=steps, key=accepted)]


def _cautions(proposal: Proposal, guess: PlanOptions) -> Iterator[Reason]:
    if len(proposal.covariances) == 2:
        yield Reason(
            "two_processes",
            "Two processes leave a sign open at each node, which only sparsity can settle, and "
            "it may fail at any count. A third process usually saves most of the samples.",
        )
    variances = np.mean([c.diagonal() for c in proposal.covariances], axis=0)
    if variances.max() > UNEVEN * variances.min():
        yield Reason(
            "uneven_inputs",
            f"The input of {proposal.nodes[variances.argmin()]!r} has "
            f"{variances.min() / variances.max():.1g} times the variance of that of "
            f"{proposal.nodes[variances.argmax()]!r}, so its edges are hard to see. If only their "
            "units differ, plan with all nodes in the same unit.",
        )
    dense = guess.density > min(DENSE_SHARE, DENSE_DEGREE / (len(proposal.nodes) - 1))
    if dense or guess.noise > LOUD:
        yield Reason(
            "extrapolated",
            f"The forecast is unchecked for {'a network this dense' if dense else 'this noise'}, "
            "where the search may need far more. Try it first with `graphshift simulate`.",
        )


def _round(samples: float) -> int:
    """Two digits: more would promise too much."""
    return int(float(f"{samples:.2g}"))
