"""White inputs, which show an undirected network through the eigenvectors of Cy."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.sparse.csgraph import connected_components

from graphshift.aliases import Array, Progress
from graphshift.data.dataset import Condition, Dataset
from graphshift.errors import NotIdentifiableError, TimeLimitError
from graphshift.estimate import Estimate, Reason
from graphshift.experiments.base import FILTER_SHARE, FilterExperiment
from graphshift.experiments.known import FEWEST_SAMPLES
from graphshift.experiments.paired import PairedInputs
from graphshift.experiments.scaling import uncalibrated
from graphshift.fit.fits import Fit
from graphshift.inference.finding import Finding, labels, name_nodes
from graphshift.inference.network import fit_network
from graphshift.initial.white import eigenspaces, signed_roots
from graphshift.model.moment_conditions import MomentConditions
from graphshift.model.parameters import Model
from graphshift.model.settings import Settings
from graphshift.model.space import space_of
from graphshift.model.statistics import EXACT, covariance_data
from graphshift.progress import part_of
from graphshift.simulate.trials import Design, Trial

FEW_NODES = 12  # Up to here, a variance for each sensor would take over a seventh of the numbers.
REPEATED = 0.85  # With fewer distinct eigenvalues than this for each node, many networks commute.
EVEN = 0.015  # A linear term below this share of the quadratic one is none.
BLEND = 1 / 3  # A blend of those networks links more than this share of the pairs.


class WhiteInputs(FilterExperiment):
    """Cy = H^2, for a symmetric H."""

    name = "white"
    suspects = (
        "The inputs may not be white, or the network may be directed: give the input covariances, "
        "or leave input_model at auto."
    )

    def accepts(self, condition: Condition, data: Dataset, input_model: str) -> bool:
        return input_model == "white"

    def estimate(self, data: Dataset, settings: Settings, progress: Progress) -> Estimate:
        """With few nodes, sensor noise is modelled only if the data demand it."""
        moments, settings = self.prepare(data, settings, progress)

        def fitted(own: MomentConditions, begin: float, end: float) -> Estimate:
            diagnose = partial(self.diagnose, moments=own, data=data)
            return fit_network(own, settings, data, diagnose, part_of(progress, begin, end))

        if len(data.nodes) > FEW_NODES:
            estimate = fitted(moments, FILTER_SHARE, 1)
        else:
            estimate = fitted(replace(moments, variances=np.zeros(0)), FILTER_SHARE, 0.5)
            if {reason.code for reason in estimate.reasons} - {"no_edges", "faint_edges"}:
                with suppress(TimeLimitError):
                    noisy = fitted(moments, 0.5, 1)
                    if not noisy.reasons or (estimate.fit_test and not estimate.fit_test.passed):
                        estimate = noisy
        return replace(estimate, repairs=(*estimate.repairs, *unused_inputs(data)))

    def diagnose(self, fit: Fit, moments: MomentConditions, data: Dataset) -> Iterable[Finding]:
        return spectrum_findings(fit, moments, data.nodes)

    def moment_conditions(
        self, data: Dataset, settings: Settings, progress: Progress
    ) -> MomentConditions:
        return _white_inputs(data.processes, settings)

    def simulate(self, shift: Array, design: Design, rng: np.random.Generator) -> Trial:
        """One run with white inputs, on the graph with every edge made mutual."""
        shift = np.where(abs(shift) >= abs(shift.T), shift, shift.T)
        shift = np.tril(shift) + np.tril(shift, -1).T
        paired = PairedInputs().simulate(shift, design, rng)
        processes = [replace(process, inputs=None) for process in paired.processes]
        return replace(paired, processes=processes, options={"input_model": "white"})


def unused_inputs(data: Dataset) -> tuple[str, ...]:
    """A repair for each thing that was given of the inputs, which are taken as white."""
    paired = [p for p in data.processes if p.cross_covariance is not None]
    given = {
        "inputs": paired,
        "input_covariance": [
            p for p in data.processes if p.input_covariance is not None and p not in paired
        ],
        "input_mean": [p for p in data.processes if p.input_mean is not None],
    }
    return tuple(
        f"options: input_model white did not use the {name} of "
        f"{', '.join(sorted(p.label for p in own))}. Leave it at auto to use them."
        for name, own in given.items()
        if own
    )


def _white_inputs(processes: Sequence[Condition], settings: Settings) -> MomentConditions:
    """The inputs of the first process have unit variance, and the others are in proportion."""
    n = len(processes[0].output_covariance)
    powers = [np.trace(p.output_covariance) for p in processes]
    if not all(powers):
        raise NotIdentifiableError("The outputs are constant: check that they were recorded.")
    if (samples := sum(p.samples or EXACT for p in processes)) < min(
        n + len(processes), FEWEST_SAMPLES
    ):
        raise NotIdentifiableError(
            f"There are fewer samples than it takes to see {n} nodes ({samples:.0f}). Measure at "
            f"least {100 * n}, or record fewer nodes."
        )
    white = [
        replace(
            p,
            cross_covariance=None,
            input_covariance=power / powers[0] * np.eye(n),
            input_samples=None,
            blocks=p.blocks and p.blocks.reordered(np.arange(n)),
        )
        for p, power in zip(processes, powers, strict=True)
    ]
    data = covariance_data(white, np.ones(n), known_inputs=True, uncounted=EXACT)
    shapes = [own.outputs * powers[0] / power for own, power in zip(data, powers, strict=True)]
    pooled = np.average(shapes, axis=0, weights=[own.samples for own in data])
    guesses, sketch = [np.sqrt(np.median(pooled.diagonal())) * np.eye(n)], None
    if samples >= n + len(processes):  # With fewer, the covariance has no eigenvectors to go by.
        guesses, sketch = signed_roots(pooled, samples, space_of(settings.shifts, settings))
    moments = MomentConditions(
        units=np.ones(n), covariances=data, guesses=guesses, sketch=sketch, variances=np.zeros(n)
    )
    return uncalibrated(moments, processes)


def spectrum_findings(
    best: Fit, moments: MomentConditions, nodes: tuple[str, ...]
) -> Iterator[Finding]:
    if not best.test.passed:
        return
    edges = best.model.edges
    if edges.any() and _is_even(best.model):
        message = (
            "The covariance depends on this network only through its square, and other networks "
            "have the same square. Drive the nodes with known inputs."
        )
        yield Finding(Reason("rival_fit", message), withheld=edges)
    data = max(moments.covariances, key=lambda own: own.samples)
    count, components = connected_components(edges)
    unsure = np.zeros(len(nodes), dtype=bool)
    for part in components == np.arange(count)[:, None]:
        size = part.sum()
        if edges[part].sum() > size * max(BLEND * (size - 1), 2):  # A tree or a ring is no blend.
            values = np.linalg.eigvalsh(data.outputs[np.ix_(part, part)])
            distinct = eigenspaces(values, data.samples / best.dispersion)[-1] + 1
            unsure[part] = distinct < REPEATED * size
    if unsure.any():
        message = (
            f"Among {name_nodes(unsure, nodes)}, eigenvalues of the covariance are too close to "
            "tell apart, so many dense networks fit it. Take more samples, or drive the nodes "
            "with known inputs."
        )
        yield Finding(
            Reason("repeated_eigenvalues", message, labels(unsure, nodes)), withheld=edges & unsure
        )


def _is_even(model: Model) -> bool:
    if model.family.name != "polynomial" or model.family.order != 2:
        return False
    _, linear, quadratic = np.abs(model.family.coefficients)
    return bool(linear < EVEN * quadratic * np.abs(model.weights).max())
