"""What the names and times of samples say of their order."""

import re
from dataclasses import replace
from itertools import pairwise

import numpy as np

from graphshift.errors import InvalidInputError
from graphshift.io import cells
from graphshift.io.messages import quote
from graphshift.io.nodes import positions
from graphshift.io.table import JUDGED_ROWS, Labels, Table, check_held

MOSTLY = 2 / 3  # Written day first, or by quarters, a date falls at each new month or year.
LEAST_STEPS = 4  # Fewer changes than this may all point one way by chance.
_DATE = re.compile(r"\d+[-/.:]\d+[-/.:]\d|\d\d:\d\d|\b(1[89]|2[01])\d\d(?!\d)")


def oldest_first(series: Table) -> Table:
    """The series in the order of time: read backwards, every edge would point the wrong way."""
    rows = (series.rows or ())[:JUDGED_ROWS]
    side = {name: tuple(texts[:JUDGED_ROWS]) for name, texts in series.side.items()}
    for times in (t for name, t in side.items() if name == "clock" or all(map(_is_date, t))):
        if (trend := _trend(times)) > 0:
            return series
        if trend < 0:
            chunks, held = [], 0
            for chunk in series.chunks():
                check_held(held := held + chunk.size)
                chunks.append(chunk)
            series.notes.append("reversed the rows, since their times run from newest to oldest")
            return replace(series, head=np.concatenate(chunks)[::-1], rest=None)
    if _trend(rows) < 0:
        raise InvalidInputError(
            f"the names of the rows count down ({quote(rows[0])}, {quote(rows[1])}, ...), so it is "
            "ambiguous which way time runs. Put the oldest row first, and number the rows upwards "
            "or add a column named time."
        )
    return series


def _is_date(name: str) -> bool:
    return not name or (not cells.is_number(name) and bool(_DATE.search(name)))


def _trend(names: Labels) -> int:
    """1 if the numbers in these names mostly rise, -1 if they mostly fall, and otherwise 0."""

    def numbers(name: str) -> list[float]:
        value = cells.number(name.replace(",", "."))
        return [*map(float, re.findall(r"\d+", name))] if value is None else [value]

    keys = [numbers(name) for name in names[:JUDGED_ROWS] if not cells.is_gap(name)]
    rises = [after > before for before, after in pairwise(keys) if before != after]
    if len(rises) < LEAST_STEPS:
        return 0
    return int(np.mean(rises) > MOSTLY) - int(np.mean(rises) < 1 - MOSTLY)


def in_order_of(outputs: Table, inputs: Table) -> Table:
    """The inputs, matched by name where both tables name the same samples in different orders."""
    theirs, own = outputs.rows or (), inputs.rows or ()
    named = [[name for name in names if name] for names in (theirs, own)]
    if any(len({*names}) < len(names) for names in named):
        return inputs  # Repeated names tell a condition, not a sample.
    shared = {*named[0]} & {*named[1]}
    first, second = ([name for name in names if name in shared] for names in named)
    if first == second:
        return inputs
    if outputs.rest is inputs.rest is None and len(shared) == len(theirs) == len(own):
        inputs.notes.append("matched its rows to those of the observations by their names")
        return replace(inputs, head=inputs.head[positions(own, theirs)], rows=theirs)
    one, other = next(pair for pair in zip(first, second, strict=True) if pair[0] != pair[1])
    raise InvalidInputError(
        f"the sample {quote(other)} comes before {quote(one)} here, but after it in the "
        "observations. The rows are paired, so give both tables the same samples in one order."
    )
