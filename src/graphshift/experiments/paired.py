"""Inputs that were recorded beside their outputs."""

import numpy as np

from graphshift.aliases import Array
from graphshift.data.dataset import Condition, Dataset
from graphshift.experiments.known import KnownInputs
from graphshift.process import Process
from graphshift.simulate.signals import effects, random_filter
from graphshift.simulate.trials import Design, Trial, noisy


class PairedInputs(KnownInputs):
    """y = Hx + noise, with x known in every sample: a regression on H."""

    name = "paired"

    def accepts(self, condition: Condition, data: Dataset, input_model: str) -> bool:
        paired = all(process.cross_covariance is not None for process in data.processes)
        return paired and super().accepts(condition, data, input_model)

    def simulate(self, shift: Array, design: Design, rng: np.random.Generator) -> Trial:
        """One run in which each input was recorded beside its output."""
        h = random_filter(shift, design.kind, design.order, rng)
        inputs = rng.standard_normal((design.samples, len(h)))
        process = Process(inputs=inputs, observations=noisy(inputs @ h.T, design.noise, rng))
        return Trial(true_shift=effects(shift, design.kind), true_filter=h, processes=[process])
