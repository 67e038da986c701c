"""From a series as it was given to the rows that its equations are fitted to."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from graphshift.aliases import Array, Mask
from graphshift.data.dataset import Rows
from graphshift.dynamics.accounts import first_fit, update
from graphshift.dynamics.baseline import Baseline, fit_baseline
from graphshift.dynamics.drivers import ROWS_PER_NUISANCE
from graphshift.dynamics.lags import Recording, fit_lags
from graphshift.dynamics.outliers import WILD, share_of, wild_cells
from graphshift.dynamics.timeline import TINY, Timeline
from graphshift.errors import NotIdentifiableError
from graphshift.model.settings import Settings

REACH = 24  # Steps: a day of hours, or two years of months.
FEWEST_STEPS = 8  # With fewer, a node's own memory and noise leave nothing to test an edge with.
LOUD = 0.4  # Of a node's variance. Wild values with less pass for sensor noise.
DROWNING = 0.8  # And with more, brief ones are left out even where no edge tells what they are.
STEPS_PER_LAG = 4  # A stretch has at least this many steps for each delay that is looked for.


def prepare(
    rows: Rows, settings: Settings, tick: Callable[[], None]
) -> tuple[Recording, Baseline, Mask]:
    """The recording; the baseline that it lacks; and the P x N artefacts that are gaps in it."""
    line = Timeline.of(rows)
    steps = np.sum(~np.isnan(rows.values[line.age > 0]), axis=0)
    if steps.min() < FEWEST_STEPS:
        raise NotIdentifiableError(
            f"The series has {steps.min()} steps of {{nodes}}, and fewer samples than "
            f"{FEWEST_STEPS} show no edge. Record for longer, or leave that out.",
            np.flatnonzero(steps == steps.min()).tolist(),
        )
    longest = int(line.age.max())
    reach = min(settings.max_lag or min(REACH, max(longest // STEPS_PER_LAG, 2)), longest)
    stimuli = _stimulus_columns(rows.inputs, line, reach)
    whole = ~((rows.values > np.floor(rows.values)) | (rows.values < 0)).any(axis=0)
    events = np.sum(np.abs(rows.values - np.nanmedian(rows.values, axis=0)) > 0, axis=0)
    events *= 2 * events < steps

    def without_baseline(values: Array) -> tuple[Recording, Baseline]:
        baseline = fit_baseline(values, line)
        return Recording(
            values=baseline.deviations,
            counts=whole & (events == 0),
            events=events,
            line=line,
            groups=line.run * baseline.levels.any(),
            stimuli=stimuli,
            reach=reach,
            settings=settings,
            tick=tick,
        ), baseline

    recording, baseline = without_baseline(rows.values)
    wild = _artefacts(recording)
    if wild.any():
        recording, baseline = without_baseline(np.where(wild, np.nan, rows.values))
    return recording, baseline, wild


def _artefacts(recording: Recording) -> Mask:
    """P x N: wild values that no edge or memory passes on, and which so are not the node's own.

    A shock e at a node moves its targets by B e, so the fit without these cells measures the share
    of them that was passed on.
    """
    values, line = recording.values, recording.line
    wild, bar = wild_cells(values, LOUD)
    wild &= recording.events == 0
    if not wild.any():
        return np.asarray(wild)
    centred = values - np.nanmedian(values, axis=0)
    tame = replace(recording, values=np.where(wild, np.nan, centred))
    fit = first_fit(tame)
    fit = fit_lags(tame, update(tame, fit, frozenset()), fit)
    errors = np.nan_to_num(centred - fit.prediction)
    # Bounded, so that a neighbour's own artefact cannot decide.
    shocks, bounded, counts = errors * wild, errors.clip(-2 * bar, 2 * bar), wild.sum(axis=0)
    typical = np.abs(shocks).sum(axis=0) / counts.clip(min=1)
    passed, expected, variance = np.zeros((3, values.shape[1]))
    for lag, matrix in fit.coefficients.items():
        passed += np.sum(line.lagged(np.sign(shocks), lag) * (bounded / fit.noise @ matrix), axis=0)
        effect = (matrix * typical).clip(-2 * bar[:, None], 2 * bar[:, None])
        expected += counts * ((1 / fit.noise) @ (matrix * effect))
        variance += counts * ((1 / fit.noise) @ matrix**2)
        errors -= line.lagged(shocks, lag) @ matrix.T
    brief = np.sum(wild[1:] & wild[:-1], axis=0) < counts / 2
    drowning = brief & (share_of(np.nan_to_num(centred), wild) > DROWNING)
    can_tell = expected > 2 * WILD * np.sqrt(variance)
    false = np.where(can_tell, passed < expected / 2, drowning)
    return np.asarray(wild & false & (np.abs(errors) > bar / 2))


def _stimulus_columns(inputs: Array | None, line: Timeline, reach: int) -> Array:
    """P x K': each recorded input, in its own step and in those before."""
    if inputs is None:
        return np.empty((len(line.age), 0))
    centred = np.nan_to_num(inputs - np.nanmean(inputs, axis=0))
    centred /= centred.std(axis=0) + TINY
    delays = min(reach, max(len(inputs) // ROWS_PER_NUISANCE // inputs.shape[1], 1))
    return np.hstack([line.lagged(centred, lag) for lag in range(delays + 1)])
