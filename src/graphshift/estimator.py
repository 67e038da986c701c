"""One network from every experiment in a dataset."""

from dataclasses import replace

import numpy as np

from graphshift.aliases import Progress, no_progress
from graphshift.constraints import settings_of
from graphshift.data.dataset import Dataset
from graphshift.estimate import Estimate
from graphshift.experiments import experiments_of
from graphshift.inference.combine import combined
from graphshift.inference.required import with_required
from graphshift.model.scale import scale_factor
from graphshift.model.settings import Settings
from graphshift.options import Options
from graphshift.progress import part_of


def joint_fit(data: Dataset, options: Options, progress: Progress = no_progress) -> Estimate:
    """The sparsest network that explains the data, with its edge tests and any doubts."""
    return estimate_network(data, options.input_model, settings_of(data.nodes, options), progress)


@np.errstate(all="ignore")  # A wrong start may overflow; its fit then loses.
def estimate_network(
    data: Dataset, input_model: str, settings: Settings, progress: Progress
) -> Estimate:
    """Each kind of experiment grades the edges from its own conditions, and the grades add."""
    kinds = experiments_of(data, input_model)
    estimates = [
        replace(
            kind.estimate(own, settings, part_of(progress, k / len(kinds), (k + 1) / len(kinds))),
            experiments=(kind.name,),
        )
        for k, (kind, own) in enumerate(kinds)
    ]
    estimate = with_required(combined(estimates), settings, data.nodes)
    if settings.scale in ("max", "first_column"):
        return estimate.scaled(scale_factor(estimate.shift, settings.shifts, settings.scale))
    return estimate
