"""The kinds of experiment, one to a file, and the registry that gives each its conditions."""

from dataclasses import replace

import numpy as np

from graphshift.aliases import Array
from graphshift.data.dataset import Condition, Dataset
from graphshift.errors import InvalidInputError
from graphshift.experiments.base import Experiment
from graphshift.experiments.filter import KnownFilter
from graphshift.experiments.independent import IndependentInputs
from graphshift.experiments.known import KnownInputs
from graphshift.experiments.paired import PairedInputs
from graphshift.experiments.perturbation import Perturbations
from graphshift.experiments.series import Series
from graphshift.experiments.white import WhiteInputs
from graphshift.simulate.trials import Design, Trial

_KINDS: tuple[Experiment, ...] = (
    Perturbations(),
    KnownFilter(),
    Series(),
    PairedInputs(),
    KnownInputs(),
    WhiteInputs(),
    IndependentInputs(),
)
EXPERIMENTS = {kind.name: kind for kind in _KINDS}


def experiments_of(data: Dataset, input_model: str) -> list[tuple[Experiment, Dataset]]:
    """Each kind that the data hold, with its own conditions."""
    if input_model in ("independent", "white") and not data.processes:
        raise InvalidInputError(
            f"options: input_model {input_model} is for processes, not for a "
            f"{'filter' if data.series is None else 'series'}. Leave it at auto."
        )
    shares: dict[str, list[Condition]] = {}
    takers: dict[tuple[bool, ...], str] = {}
    for condition in data.conditions:
        # A kind may look through all the conditions, so it is asked once for those of one form.
        form = tuple(isinstance(v, np.ndarray) or bool(v) for v in vars(condition).values())
        if form not in takers or condition.filter is not None:
            kinds = EXPERIMENTS.values()
            takers[form] = next(k.name for k in kinds if k.accepts(condition, data, input_model))
        shares.setdefault(takers[form], []).append(condition)
    return [
        (kind, replace(data, conditions=tuple(shares[name])))
        for name, kind in EXPERIMENTS.items()
        if name in shares
    ]


def run_experiment(
    name: str, shift: Array, design: Design | None = None, seed: int | np.random.Generator = 0
) -> Trial:
    """Simulate one of `EXPERIMENTS` on the graph `shift`."""
    return EXPERIMENTS[name].simulate(shift, design or Design(), np.random.default_rng(seed))
