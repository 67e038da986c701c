"""Reports of progress: their share of the bar, their pace, and the time limit that they check."""

import time
from collections.abc import Callable
from itertools import count

from graphshift.aliases import Progress
from graphshift.errors import TimeLimitError

SEARCHING = "Searching for the network"
TYPICAL_TICKS = 300  # A search has no known length: the bar is at half of its share after these.


def part_of(progress: Progress, begin: float, end: float) -> Progress:
    """For a step that takes the bar from `begin` to `end`."""
    return lambda stage, done: progress(stage, begin + done * (end - begin))


def ticker(progress: Progress) -> Callable[[], None]:
    """What a search calls at each step. It may raise `TimeLimitError`."""
    ticks = count(1)
    return lambda: progress(SEARCHING, 1 - TYPICAL_TICKS / (next(ticks) + TYPICAL_TICKS))


class Deadline:
    """A `Progress` that raises once the time is up.

    A search catches that and keeps its best network, so the steps after a search are let finish.
    """

    def __init__(self, progress: Progress, limit: float | None) -> None:
        self._progress, self._limit, self._started = progress, limit, time.perf_counter()
        self._searched = False
        self.missed: TimeLimitError | None = None

    @property
    def elapsed(self) -> float:
        return time.perf_counter() - self._started

    def __call__(self, stage: str, fraction: float) -> None:
        self._searched |= stage == SEARCHING
        late = self._limit is not None and self.elapsed > self._limit
        if late and (stage == SEARCHING or not self._searched):
            self.missed = TimeLimitError(
                f"The job ran past its time_limit of {self._limit:g} s. Raise the limit."
            )
            raise self.missed
        self._progress(stage, fraction)
