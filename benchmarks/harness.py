"""Time one call in a fresh process, and print tables."""

import multiprocessing
import resource
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

BASELINE_LIMIT = 300.0  # Seconds; a baseline that is stopped gives a lower bound on the ratio.


@dataclass(frozen=True)
class Row:
    """One line of the speed table."""

    work: str
    ours: str
    baseline: str
    ratio: str
    target: str
    met: bool


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_mb: float | None
    value: Any
    stopped: bool = False

    def __str__(self) -> str:
        if self.stopped:
            return f"stopped at {self.seconds:.0f} s"
        return f"{self.seconds:.3g} s" + (f", {self.peak_mb:.0f} MB" if self.peak_mb else "")


def _run(call: Callable[..., Any], args: tuple, warm_up: tuple | None) -> Timing:
    if warm_up is not None:
        call(*warm_up)
    started = time.perf_counter()
    value = call(*args)
    seconds = time.perf_counter() - started
    return Timing(seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024, value)


def measure(
    call: Callable[..., Any],
    *args: Any,
    warm_up: tuple | None = None,
    limit: float = BASELINE_LIMIT,
) -> Timing:
    """Time `call(*args)` in a process of its own, after `call(*warm_up)` has paid for imports."""
    with multiprocessing.get_context("forkserver").Pool(1) as pool:
        try:
            return pool.apply_async(_run, (call, args, warm_up)).get(limit)
        except multiprocessing.TimeoutError:
            return Timing(limit, None, None, stopped=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print Markdown, a row as soon as it is measured."""
    print(f"| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
