"""What the times and names of samples say of their order."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from graphshift.aliases import Array
from graphshift.data.runs import JITTER
from graphshift.errors import InvalidInputError
from graphshift.io.messages import about, quote
from graphshift.io.nodes import positions
from graphshift.io.table import JUDGED_ROWS, Chunk, Table
from graphshift.io.tables.headers import words
from graphshift.io.tables.sheet import Column, Sheet, codes, levels
from graphshift.io.times import DAY, are_dates, parse_times

MOSTLY = 2 / 3  # Of its steps, a clock keeps so many even if it starts again after every third.
STEADY = 0.9  # The share of its steps that a clock keeps in runs of any usual length.
LEAST_STEPS = 4  # Fewer changes than this may all point one way by chance.
YEARS = (1500, 2200)  # Whole numbers in this range, under that header, are years.
_MONTHS = {"year": 12, "quarter": 3, "month": 1}
_SECONDS = {"week": 7 * DAY, "day": DAY, "hour": 3600, "minute": 60, "second": 1}
_MONTH_NAMES = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905


def one_way(values: Array) -> float:
    """The share of the changes that go the usual way; 1 for a constant."""
    jumps = np.diff(values[np.isfinite(values)])
    rises, falls = int(np.sum(jumps > 0)), int(np.sum(jumps < 0))
    return max(rises, falls) / (rises + falls) if rises + falls else 1.0


def evenness(values: Array, tolerance: float = JITTER) -> float:
    """The share of the changes that have the usual size and sign."""
    jumps = np.diff(values[np.isfinite(values)])
    if len(jumps := jumps[jumps != 0]) < 1:
        return 0.0
    step = np.quantile(jumps, 0.5, method="higher")
    return float(np.mean(abs(jumps - step) <= tolerance * abs(step)))


def could_be_time(name: str, values: Array) -> bool:
    """Whether numbers under the header of a time run as one does, or would once sorted."""
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    if "year" in words(name) and ((distinct > YEARS[0]) & (distinct < YEARS[1])).all():
        return True
    if one_way(values) > STEADY or evenness(values) >= MOSTLY:
        return True
    is_grid = len(distinct) > LEAST_STEPS and evenness(distinct) > MOSTLY
    return bool(is_grid and counts.max() <= 1.5 * np.median(counts))


def unit_of(name: str) -> str | None:
    """The part of a date that a header names, if that is all that it says."""
    unit = " ".join(words(name)).removesuffix("s")
    return unit if unit in _MONTHS or unit in _SECONDS else None


def choose_clock(sheet: Sheet, names: Sequence[str]) -> list[str]:
    """Of several times: the parts of one date, such as year and quarter; or else the finest."""
    if len(names) < 2:
        return list(names)
    counts = {name: levels(sheet, name) for name in names}
    parts = [name for name in names if unit_of(name) or _are_dates(sheet.column(name))]
    if levels(sheet, *parts) > max(counts.values()):
        return parts
    changes = {name: np.count_nonzero(np.diff(codes(sheet, name))) for name in names}
    finest, *others = (name for name in names if changes[name] == max(changes.values()))
    for other in others:
        both = np.diff([read_clock(sheet, [name], sheet.first) for name in (finest, other)])
        if np.sum(np.sign(both).prod(axis=0) < 0) > MOSTLY * both.shape[1]:
            raise InvalidInputError(
                f"both {quote(finest)} and {quote(other)} could be the time, and they run opposite "
                "ways. Name one as time_column."
            )
    return [finest]


def _are_dates(column: Column) -> bool:
    return column.dtype == object and are_dates(column)


def read_clock(sheet: Sheet, names: Sequence[str], page: Chunk) -> Array:
    """The times of a page. Dates leave out the days of the week on which nothing was measured."""
    months, seconds, is_date = np.zeros(len(page[0])), np.zeros(len(page[0])), False
    for name in names:
        column, unit = sheet.column(name, page), unit_of(name) or ""
        with about(f"column {quote(name)}"):
            times = _numbers(column, unit)
        if (
            dates := _packed(times) if {"date", "month", "day"} & {*words(name)} else None
        ) is not None:
            seconds, is_date = seconds + dates, True
        elif _are_dates(column):
            seconds, is_date = seconds + times, True
        elif len(names) == 1:
            return times
        elif unit in _MONTHS:
            months += _MONTHS[unit] * (times - (1970 if unit == "year" else 1))
            is_date = True
        else:
            seconds += _SECONDS[unit] * (times - (unit == "day"))
    return _working(_in_seconds(months) + seconds) if is_date else seconds


def _numbers(column: Column, unit: str) -> Array:
    if column.dtype != object:
        return column
    if (times := parse_times(column)) is not None:
        return times
    # Words such as 'Q1', 'day 3' and 'Jan'.
    found = {text: _number_in(text) for text in {*column}}
    if len({re.sub(r"[\d.]+", "", text) for text in found if text}) > 1 and unit != "month":
        raise InvalidInputError(
            "this holds no times. Write them as numbers in one unit, or as dates."
        )
    return np.array([found[text] for text in column])


def _number_in(text: str) -> float:
    if text[:3].lower() in _MONTH_NAMES:
        return _MONTH_NAMES.index(text[:3].lower()) + 1
    return float([np.nan, *re.findall(r"\d+(?:\.\d+)?", text)][-1])


def _packed(numbers: Array) -> Array | None:
    """Dates that are written as 20240131 or 202401, in seconds."""
    for dates in (numbers, 100 * numbers + 1):
        year, month, day = dates // 10_000, dates // 100 % 100, dates % 100
        is_valid = (
            (year > YEARS[0]) & (year < YEARS[1]) & (abs(month - 6.5) < 6) & (abs(day - 16) < 16)
        )
        if (is_valid | np.isnan(dates)).all():
            return _in_seconds(12 * (year - 1970) + month - 1) + DAY * (day - 1)
    return None


def _in_seconds(months: Array) -> Array:
    starts = np.nan_to_num(months).clip(-1e9, 1e9).astype(int).astype("datetime64[M]")
    return np.asarray(starts.astype("datetime64[s]").astype(float) + 0 * months)


def _working(seconds: Array) -> Array:
    """Daily times without the weekends, or whichever days no week has."""
    days = np.unique(np.floor(seconds[np.isfinite(seconds)] / DAY))
    if len(days) <= 7 or np.median(np.diff(days)) > 1:
        return seconds
    is_skipped = np.bincount((days % 7).astype(int), minlength=7) == 0
    weeks, weekday = np.divmod(np.nan_to_num(seconds) // DAY, 7)
    skipped = weeks * is_skipped.sum() + is_skipped.cumsum()[weekday.astype(int)]
    return np.asarray(seconds - DAY * skipped)


def refuse_countdown(name: str, column: Column) -> None:
    """Rows that are numbered downwards may have been saved newest first, or merely renumbered."""
    start = column[:JUDGED_ROWS]
    jumps = np.diff([*map(_number_in, start)] if start.dtype == object else start)
    if len(jumps) >= LEAST_STEPS and np.mean(jumps < 0) > STEADY:
        raise InvalidInputError(
            f"the names of the rows{f' in {quote(name)}' * bool(name)} count down, so it is "
            "ambiguous which way time runs. Put the oldest row first, and number the rows upwards "
            "or add a column named time."
        )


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
        at = positions(own, theirs)
        moved = inputs.mapped(lambda values, side: (values[at], {k: side[k][at] for k in side}))
        return replace(moved, rows=theirs)
    one, other = next(pair for pair in zip(first, second, strict=True) if pair[0] != pair[1])
    raise InvalidInputError(
        f"the sample {quote(other)} comes before {quote(one)} here, but after it in the "
        "observations. The rows are paired, so give both tables the same samples in one order."
    )
