"""What a clock says of the rows of a series: their order, their runs and their breaks."""

from dataclasses import dataclass

import numpy as np

from graphshift.aliases import Array, Indices, Mask

JITTER = 0.5  # Of the usual step: a jump that differs by more is nearer to no step, or to two.
RARE = 1 / 3  # The share of steps that may run backwards in a clock that restarts.
TIED = 0.2  # A clock that stands still in more of its steps is coarser than the rows.


@dataclass(frozen=True, kw_only=True, eq=False)
class Timeline:
    """The rows in the order of runs and time, cut into stretches as in `Rows`."""

    order: Indices
    starts: Indices
    runs: Indices
    steps: Indices
    is_shuffled: bool = False
    """The clock did not run one way."""
    is_reversed: bool = False
    is_coarse: bool = False
    """Many rows share their time, so they are taken as steps in the order of the file."""

    def run_of_rows(self) -> Indices:
        return np.repeat(self.runs, np.diff(self.starts, append=len(self.order)))


def timeline(run: Indices, time: Array | None) -> Timeline:
    """Restarts of the clock are found first, and then each run is sorted.

    Rows without a time are left out, unless none has one: then they are steps as they lie.
    """
    if time is None or not np.isfinite(time).any():
        # A run that comes back after others was interrupted, unless all take turns row by row.
        is_in_turns = 2 * np.count_nonzero(np.diff(run)) > len(run)
        time = np.arange(float(len(run))) * (not is_in_turns)
    order = np.flatnonzero(np.isfinite(time))
    order = order[np.argsort(run[order], kind="stable")]
    time, is_new = time[order], np.diff(run[order], prepend=-1) != 0
    jumps = np.diff(time)[~is_new[1:]]
    rises, falls = np.sum(jumps > 0), np.sum(jumps < 0)
    is_reversed = bool(falls > rises)
    is_shuffled = bool(min(rises, falls) > RARE * (rises + falls))
    if min(rises, falls) and not is_shuffled:
        is_new |= _restarts(-time if is_reversed else time, is_new)
    run = is_new.cumsum() - 1
    by_time = np.lexsort((np.arange(len(run)) * (-1 if is_reversed else 1), time, run))
    jumps, is_inner = np.diff(time[by_time], prepend=0), ~is_new
    moving = jumps[is_inner & (jumps > 0)]
    is_coarse = bool(len(moving) < (1 - TIED) * is_inner.sum())
    if is_coarse or not len(moving):
        lengths = np.ones(len(run))
    else:
        lengths = jumps / np.quantile(moving, 0.5, method="lower")
    starts = np.flatnonzero(is_new | (np.abs(lengths - 1) >= JITTER))
    steps = np.where(is_inner, np.rint(lengths).clip(1, 2**31), 0).astype(int).cumsum()
    return Timeline(
        order=order[by_time],
        starts=starts,
        runs=run[starts],
        steps=steps[starts] - steps[is_new][run[starts]],
        is_shuffled=is_shuffled,
        is_reversed=is_reversed and not is_shuffled,
        is_coarse=is_coarse,
    )


def _restarts(time: Array, is_new: Mask) -> Mask:
    """Where a rising clock falls back, if sorting would interleave what came before and after."""
    run, jumps = is_new.cumsum(), np.diff(time, prepend=0)
    close = JITTER * np.median(jumps[~is_new & (jumps > 0)])
    when_sorted = np.diff(time[np.lexsort((time, run))], prepend=0)
    interleaves = np.sum((when_sorted < close)[~is_new]) > np.sum((abs(jumps) < close)[~is_new])
    return np.asarray((jumps < 0) & interleaves)
