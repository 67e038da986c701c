"""What was modelled beside the network of a series, and what is left in doubt."""

from collections.abc import Iterator

import numpy as np
from scipy.special import chdtrc, chdtri, ndtri

from graphshift.aliases import Mask
from graphshift.data.dataset import Condition
from graphshift.dynamics.accounts import CONTINUOUS, DIFFERENCES, SENSOR_NOISE, UNRELAYED
from graphshift.dynamics.baseline import EXPLOSIVE, Baseline
from graphshift.dynamics.drivers import members
from graphshift.dynamics.lags import Lags, Recording, cross_scores
from graphshift.dynamics.recording import REACH
from graphshift.estimate import FitTest, Reason, some
from graphshift.inference.finding import CHANCE, labels

SLACK = 1.2  # On a mean of squares, since its terms are only nearly independent.
BEYOND = 2  # Times the reach: so far back the residuals are searched for slower effects.
BEYOND_CELLS = 2**30  # Steps times pairs: past this, that search would double the time.

FEATURES = {
    CONTINUOUS: "The process runs in continuous time. Weights are rates per step, the diagonal "
    "holds each node's decay, and effects that pass through another node are no edges.",
    SENSOR_NOISE: "The values carry noise of their sensors, and the weights are corrected for it.",
    DIFFERENCES: "The values are running totals, so the edges are those between their changes.",
    UNRELAYED: "An edge passes on its source's own input, and not what the source received.",
}
INSTANTANEOUS = (
    "Within one step {} move together, and the data do not say which drives which, or whether they "
    "share a hidden cause. Sample faster, or give tiers."
)
SMOOTHED = Reason(
    "smoothed",
    "The nodes act on each other faster than their sensors respond, so delays tell nothing. The "
    "edges are those within a step.",
)


def about(code: str, message: str, chosen: Mask, nodes: tuple[str, ...]) -> Iterator[Reason]:
    """The message with the chosen nodes in place of its braces, if there are any."""
    if chosen.any():
        named = labels(chosen, nodes)
        yield Reason(code, message.format(some(named)), named)


def input_notes(series: Condition) -> Iterator[Reason]:
    assert series.rows is not None and series.samples is not None
    if (kept := len(series.rows.values)) < series.samples:
        yield Reason("first_rows", f"The first {kept:,} of {series.samples:,} steps were fitted.")
    if series.input_labels:
        yield Reason("stimuli", f"The effects of {some(series.input_labels)} were allowed for.")


def baseline_notes(baseline: Baseline, wild: Mask, nodes: tuple[str, ...]) -> Iterator[Reason]:
    yield from about("run_levels", "Each run has its own level of {}.", baseline.levels, nodes)
    jumps = "".join(f", with a jump at step {step + 1:,}" for step in baseline.jumps)
    yield from about(
        "trend", f"A trend was fitted{jumps}, and is plain in {{}}.", baseline.trends, nodes
    )
    periods = ", ".join(f"{period:.3g}" for period in sorted(baseline.periods, reverse=True))
    message = f"A season of {periods} steps was fitted, and is plain in {{}}."
    yield from about("season", message, baseline.seasons, nodes)
    message = (
        f"Wild values of {{}} ({wild.sum():,} in all) moved nothing else, so they got no weight. "
        "If they are placeholders, list them in missing_values."
    )
    yield from about("artefacts", message, wild.sum(axis=0) > 0, nodes)


def account_notes(fit: Lags, nodes: tuple[str, ...], has_edges: bool) -> Iterator[Reason]:
    yield from (Reason(code, FEATURES[code]) for code in sorted(fit.account.features) if has_edges)
    if fit.account.loadings is not None:
        for driven in members(fit.account.loadings).T:
            message = "{} share a hidden driver, which was fitted with its memory."
            yield from about("hidden_driver", message, driven, nodes)


def residual_test(
    recording: Recording, fit: Lags, nodes: tuple[str, ...]
) -> tuple[FitTest, list[Reason]]:
    """Are the innovations white? A portmanteau test (Hosking, 1980), and a look past the reach."""
    count, line = len(nodes), recording.line
    last = min(max(BEYOND * recording.reach, REACH), max(line.age.max() - 1, 1))
    last = last if fit.innovations.size * count < BEYOND_CELLS else min(last, 2)
    others, lags = ~np.eye(count, dtype=bool), range(1, min(recording.reach, 2, last) + 1)
    scores = cross_scores(recording, fit.innovations, lags, robust_past=0)
    near = np.array([own[others] for own in scores], dtype=float)
    misfit = float(np.mean(near**2)) if near.size else 1.0
    p_value = float(chdtrc(max(near.size, 1), near.size * misfit / SLACK))
    test, reasons = FitTest(misfit, p_value, p_value > CHANCE), []
    if not test.passed:
        message = (
            f"The past still predicts what the network leaves, with {misfit:.3g} times the misfit "
            "that noise would. The effects may be nonlinear, or change over time."
        )
        reasons.append(Reason("poor_fit", message))
    lags = range(recording.reach + 1, last + 1)
    bar = -ndtri(CHANCE / max(len(lags), 1) / count**2 / 2)
    scores = cross_scores(recording, fit.innovations, lags, robust_past=bar)
    late = np.array([(np.abs(own) * others > bar).any(axis=1) for own in scores])
    if late.any():
        lag = lags[np.flatnonzero(late.any(axis=1))[-1]]
        message = f"Other nodes predict {{}} as late as {lag} steps after. Set max_lag to {lag}."
        reasons += about("long_memory", message, late.sum(axis=0) > 0, nodes)
    return test, reasons


def unseen_memory(series: Condition, nodes: tuple[str, ...], advice: str) -> Iterator[Reason]:
    """For a fit to the moments of consecutive rows: whether earlier rows would have mattered."""
    assert series.samples is not None
    if series.memory is None:
        yield Reason("long_memory", f"Delays of more than a step could not be checked. {advice}")
        return
    squares = series.memory**2 * (series.samples - 2 * len(nodes)) / SLACK
    rows = (squares > chdtri(1, CHANCE / squares.size)).any(axis=1)
    rows |= squares.sum(axis=1) > chdtri(len(nodes), CHANCE / len(nodes))
    message = "The row before last helps to predict {}, so some edges may stand in for others. "
    yield from about("long_memory", message + advice, rows, nodes)


def instability(fit: Lags) -> Iterator[Reason]:
    """A root at 1 leaves the tests of the edges sound, but one beyond it does not."""
    steps = fit.equations.samples.max()
    roots = np.linalg.eigvals(sum(fit.coefficients.values()) + fit.account.paths)
    root = np.abs(roots).max() if len(fit.coefficients) == 1 else roots.real.max()
    if UNRELAYED not in fit.account.features and root > 1 + EXPLOSIVE / steps:
        message = (
            f"The series grows: a disturbance gains {root - 1:.2%} at each step. Take logarithms, "
            "or the differences of consecutive rows."
        )
        yield Reason("unstable", message)
