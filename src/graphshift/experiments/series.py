"""A time series, whose inputs are fresh at each step."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
from scipy.linalg import expm

from graphshift.aliases import Array, Progress
from graphshift.data.dataset import Condition, Dataset, Rows
from graphshift.dynamics import findings, same_step, slow_sensors
from graphshift.dynamics.accounts import first_fit, fit_accounts
from graphshift.dynamics.network import delayed_network, held_out, with_same_step
from graphshift.dynamics.recording import prepare
from graphshift.dynamics.timeline import decayed, surrogate_rows
from graphshift.estimate import Estimate, FilterModel
from graphshift.experiments.base import FilterExperiment
from graphshift.experiments.known import known_inputs
from graphshift.fit.fits import Fit
from graphshift.inference.finding import Finding
from graphshift.inference.usability import doubts_of
from graphshift.model.moment_conditions import MomentConditions
from graphshift.model.settings import Settings
from graphshift.progress import ticker
from graphshift.simulate.trials import Design, Trial, noisy, stable

SETTLING_STEPS = 200  # After these, a series at that radius has forgotten its start.
DRIVER_MEMORY = 0.9  # Of a simulated hidden driver, from one step to the next.


class Series(FilterExperiment):
    """y_t = S0 y_t + S1 y_t-1 + ... + hidden drivers + stimuli + baseline + x_t.

    Options that tie the entries of S together, or name a filter, are met by y_t+1 = f(S) y_t + x_t.
    """

    name = "series"
    suspects = "The series may be too short for its many faint effects, or be nonlinear."

    def accepts(self, condition: Condition, data: Dataset, input_model: str) -> bool:
        return condition.is_series

    def estimate(self, data: Dataset, settings: Settings, progress: Progress) -> Estimate:
        series = data.conditions[0]
        tied = settings.shifts.symmetric or settings.shift_type != "adjacency"
        if tied or settings.filter_family in ("iir", "heat") or (settings.order or 1) > 1:
            return super().estimate(data, settings, progress)
        if series.rows is not None:
            network = series_network(series.rows, data.nodes, settings, ticker(progress))
            return replace(network, notes=(*findings.input_notes(series), *network.notes))
        assert series.blocks is not None
        rows = surrogate_rows(series.blocks, np.random.default_rng(settings.seed))
        network = series_network(rows, data.nodes, settings, ticker(progress))
        memory = findings.unseen_memory(series, data.nodes, "Send the rows, with send_rows.")
        return replace(network, reasons=(*network.reasons, *memory))

    def constrain(self, settings: Settings) -> Settings:
        if settings.filter_family != "auto" or settings.order:
            return settings
        return replace(settings, filter_family="polynomial", order=1)

    def diagnose(self, fit: Fit, moments: MomentConditions, data: Dataset) -> Iterable[Finding]:
        advice = "Leave filter_family, order, shift_type and symmetric unset to have that modelled."
        return map(Finding, findings.unseen_memory(data.conditions[0], data.nodes, advice))

    def moment_conditions(
        self, data: Dataset, settings: Settings, progress: Progress
    ) -> MomentConditions:
        return known_inputs(data.conditions, settings, progress)

    def simulate(self, shift: Array, design: Design, rng: np.random.Generator) -> Trial:
        """y_t+1 = S y_t + white noise."""
        shift = stable(shift)
        series = noisy(simulate_series(shift, design.samples, rng), design.noise, rng)
        return Trial(true_shift=shift, true_filter=shift, series=series)


def series_network(
    rows: Rows, nodes: tuple[str, ...], settings: Settings, tick: Callable[[], None]
) -> Estimate:
    """The edges at every delay, in natural units, with what was modelled beside them."""
    # Edges of one step take half of the risk. Slower and faster ones share the rest.
    settings = replace(settings, false_edge_risk=settings.false_edge_risk / 2)
    recording, baseline, wild = prepare(rows, settings, tick)
    fit, notes = first_fit(recording), [*findings.baseline_notes(baseline, wild, nodes)]
    if slow_sensors.is_smoothed(recording, fit):
        states, units = slow_sensors.states(fit.account.values)
        network = same_step.network_of(states, recording, nodes, False).in_units(units)
        lag = np.zeros(network.shift.shape, dtype=np.intp)
        notes += [findings.SMOOTHED, *network.notes]
        network = replace(network, lag=lag, steady_shift=network.shift, notes=tuple(notes))
        return _reported(network.in_units(baseline.units), settings)
    fit = fit_accounts(recording, fit)
    tied, driven = same_step.tied_pairs(recording, fit)
    test, reasons = findings.residual_test(recording, fit, nodes)
    if tied.any():
        instant = same_step.instant_network(recording, fit, nodes, driven)
        unsure = same_step.unsure_pairs(instant, tied, nodes)
        fits = same_step.given_same_step(recording, fit, instant, unsure)
        network = with_same_step(delayed_network(recording, fits), instant)
        network = replace(network, filter=fit.coefficients[1] + fit.account.paths)
        notes += (note for note in instant.notes if note.code not in fit.account.features)
        reasons += findings.about("instantaneous", findings.INSTANTANEOUS, unsure.sum(0) > 0, nodes)
    else:
        network = delayed_network(recording, [fit])
    return replace(
        _reported(network.in_units(baseline.units), settings),
        fit_test=test,
        reasons=(*findings.instability(fit), *reasons, *doubts_of(network)),
        notes=(*notes, *findings.account_notes(fit, nodes, bool(network.edges.any()))),
        held_out=held_out(recording, fit),
    )


def _reported(network: Estimate, settings: Settings) -> Estimate:
    """With H as a function of S where it is one, and the switches that the data set."""
    shift, filter, model = network.shift, network.filter, network.filter_model
    assert network.lag is not None
    if settings.self_loops is False:
        shift = shift - np.diag(shift.diagonal())
    if model.family == "heat":
        filter = expm(shift)
    elif model.family == "polynomial" and (network.lag[shift != 0] == 1).all():
        filter = shift
    elif model.family == "polynomial":
        model = FilterModel()
    switches = {
        "signed": (shift < 0).any(),
        "symmetric": False,
        "self_loops": shift.diagonal().any(),
    }
    return replace(
        network,
        filter=filter,
        shift=shift,
        filter_model=model,
        resolved=tuple((k, bool(v)) for k, v in switches.items() if getattr(settings, k) == "auto"),
    )


def simulate_series(
    shift: Array,
    steps: int,
    rng: np.random.Generator,
    *,
    lags: Array | int = 1,
    loadings: Array | None = None,
    period: float | None = None,
    inputs: Array | None = None,
) -> Array:
    """steps x N rows of y_i[t] = sum_j shift_ij y_j[t - lags_ij] + drivers + season + x_i[t].

    `loadings` (N x K) are those of hidden drivers of variance 1, and `period` that of a season.
    `inputs` (steps x N) take the place of white Gaussian x.
    """
    nodes, total = len(shift), SETTLING_STEPS + steps
    rows = rng.standard_normal((total, nodes))
    if inputs is not None:
        rows[SETTLING_STEPS:] = inputs
    if loadings is not None:
        shocks = rng.standard_normal((loadings.shape[1], total)) * np.sqrt(1 - DRIVER_MEMORY**2)
        rows += decayed(shocks.T, DRIVER_MEMORY) @ loadings.T
    if period:
        rows += np.sin(2 * np.pi * (np.arange(total)[:, None] / period + rng.random(nodes)))
    delays = np.broadcast_to(lags, shift.shape)
    delayed = {int(lag): shift * (delays == lag) for lag in np.unique(delays) if lag}
    mixing = np.linalg.inv(np.eye(nodes) - shift * (delays == 0))
    for t in range(total):
        rows[t] += sum(matrix @ rows[t - lag] for lag, matrix in delayed.items() if lag <= t)
        rows[t] = mixing @ rows[t]
    return rows[SETTLING_STEPS:]
