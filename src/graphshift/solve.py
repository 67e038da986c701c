"""From a checked dataset to a labelled result."""

from dataclasses import replace

import numpy as np

from graphshift.aliases import Progress, no_progress
from graphshift.constraints import settings_of
from graphshift.data.dataset import Dataset
from graphshift.data.flaws import unless_flawed
from graphshift.data.ordering import in_own_order, labelled
from graphshift.data.transform import transformed
from graphshift.data.wild import wild_values
from graphshift.errors import InvalidInputError, NotIdentifiableError
from graphshift.estimate import Estimate, Reason
from graphshift.estimator import estimate_network, joint_fit
from graphshift.groups import differences, groups_of
from graphshift.inference.combine import combined
from graphshift.labelling import digest, result_of
from graphshift.model.settings import Settings
from graphshift.options import Options
from graphshift.paper.judge import judge
from graphshift.paper.two_step import two_step
from graphshift.progress import Deadline, part_of
from graphshift.result import Result
from graphshift.threads import threads_for

STOPPED = Reason(
    "time_limit", "The search was stopped at its time_limit, with this as its best network so far."
)


def solve(problem: Dataset, options: Options, progress: Progress = no_progress) -> Result:
    """Infer the network. `time_limit` is checked at each progress report."""
    deadline = Deadline(progress, options.time_limit)
    with threads_for(len(problem.nodes)), np.errstate(all="ignore"):
        data, notes = transformed(labelled(problem), options.transform)
        if options.by is None:
            estimate = _checked(data, options, deadline, deadline)
            result = result_of(estimate, data, options, deadline.elapsed)
        else:
            result = _by_group(data, options.by, options, deadline)
    provenance = result.provenance | {"input_digest": digest(problem)}
    return replace(result, notes=notes + result.notes, provenance=provenance)


def _by_group(data: Dataset, column: str, options: Options, deadline: Deadline) -> Result:
    """The groups' own results, the network that they show together, and where they differ."""
    if options.method != "joint":
        raise InvalidInputError("options: by compares standard errors, so it needs method joint.")
    groups = groups_of(data, column)
    steps = np.linspace(0, 0.8, len(groups) + 1)
    estimates = {
        label: _checked(own, options, part_of(deadline, *steps[k : k + 2]), deadline)
        for k, (label, own) in enumerate(groups.items())
    }

    def refit(label: str, settings: Settings) -> Estimate:
        return estimate_network(
            groups[label], options.input_model, settings, part_of(deadline, 0.9, 0.9)
        )

    overall = combined(list(estimates.values()))
    differing = differences(estimates, overall, data.nodes, settings_of(data.nodes, options), refit)
    return replace(
        result_of(overall, data, options, deadline.elapsed),
        groups={
            k: result_of(estimates[k], own, options, deadline.elapsed) for k, own in groups.items()
        },
        differences=differing,
    )


def _checked(data: Dataset, options: Options, progress: Progress, deadline: Deadline) -> Estimate:
    """The estimate, with the doubts that come from the recording and from the clock."""

    def run(ordered: Dataset) -> Estimate:
        try:
            if options.method == "joint":
                return joint_fit(ordered, options, progress)
            return judge(two_step(ordered, options, progress), ordered, options)
        except NotIdentifiableError as error:
            raise error.labelled(ordered.nodes) from None

    keep_first = options.scale == "first_column"
    estimate = unless_flawed(data, lambda: in_own_order(data, run, keep_first))
    reasons = (*wild_values(data, bool(estimate.reasons)), *estimate.reasons)
    if deadline.missed:
        if not estimate.edges.any():
            raise deadline.missed
        reasons = (STOPPED, *reasons)
    return replace(estimate, reasons=reasons)
