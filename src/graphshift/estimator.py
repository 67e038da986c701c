"""One network from every experiment in a dataset."""

from dataclasses import replace

import numpy as np

from graphshift.aliases import Progress, no_progress
from graphshift.constraints import settings_of
from graphshift.data.dataset import Dataset
from graphshift.estimate import Estimate
from graphshift.experiments import experiments_of
from graphshift.options import Options


@np.errstate(all="ignore")  # A wrong start may overflow; its fit then loses.
def joint_fit(data: Dataset, options: Options, progress: Progress = no_progress) -> Estimate:
    """The sparsest network that explains the data, with its edge tests and any doubts."""
    ((kind, own),) = experiments_of(data, options.input_model)
    estimate = kind.estimate(own, settings_of(data.nodes, options), progress)
    return replace(estimate, experiments=(kind.name,))
