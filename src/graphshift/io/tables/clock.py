"""The time of each row, from one column or from the parts of a date."""

import re
from collections.abc import Sequence

import numpy as np

from graphshift.aliases import Array, Mask
from graphshift.errors import InvalidInputError
from graphshift.io.header import STEADY
from graphshift.io.messages import about, quote
from graphshift.io.table import JUDGED_ROWS, Column, Table
from graphshift.io.tables.pages import codes, levels
from graphshift.io.tables.vocabulary import words
from graphshift.io.times import DAY, are_dates, parse_times

MOSTLY = 2 / 3  # Of its steps, a clock keeps so many even if it starts again after every third.
LEAST_STEPS = 4  # Fewer changes than this may all point one way by chance.
YEARS = (1500, 2200)  # Whole numbers in this range, under that header, are years.
_MONTHS = {"year": 12, "quarter": 3, "month": 1}
_SECONDS = {"week": 7 * DAY, "day": DAY, "hour": 3600, "minute": 60, "second": 1}
_MONTH_NAMES = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905


def is_year(numbers: Array) -> Mask:
    return (numbers > YEARS[0]) & (numbers < YEARS[1])


def unit_of(name: str) -> str | None:
    """The part of a date that a header names, if that is all that it says."""
    unit = " ".join(words(name)).removesuffix("s")
    return unit if unit in _MONTHS or unit in _SECONDS else None


def choose_clock(table: Table, names: Sequence[str]) -> list[str]:
    """Of several times: the parts of one date, such as year and quarter; or else the finest."""
    if len(names) < 2:
        return list(names)
    counts = {name: levels(table, name) for name in names}
    parts = [name for name in names if unit_of(name) or are_dates(table.column(name))]
    if levels(table, *parts) > max(counts.values()):
        return parts
    changes = {name: np.count_nonzero(np.diff(codes(table, name))) for name in names}
    finest, *others = (name for name in names if changes[name] == max(changes.values()))
    for other in others:
        both = np.diff([read_clock(table, [name]) for name in (finest, other)])
        if np.sum(np.sign(both).prod(axis=0) < 0) > MOSTLY * both.shape[1]:
            raise InvalidInputError(
                f"both {quote(finest)} and {quote(other)} could be the time, and they run opposite "
                "ways. Name one as time_column."
            )
    return [finest]


def read_clock(page: Table, names: Sequence[str]) -> Array:
    """The times of a page. Dates leave out the days of the week on which nothing was measured."""
    months, seconds, is_date = np.zeros(len(page)), np.zeros(len(page)), False
    for name in names:
        column, unit = page.column(name), unit_of(name) or ""
        with about(f"column {quote(name)}"):
            times = _numbers(column, unit)
        dates = _packed(times) if {"date", "month", "day"} & {*words(name)} else None
        if dates is not None or are_dates(column):
            seconds, is_date = seconds + (times if dates is None else dates), True
        elif len(names) == 1:
            return times
        elif unit in _MONTHS:
            months += _MONTHS[unit] * (times - (1970 if unit == "year" else 1))
            is_date = True
        else:
            seconds += _SECONDS[unit] * (times - (unit == "day"))
    return _working(_in_seconds(months) + seconds) if is_date else seconds


def _numbers(column: Column, unit: str) -> Array:
    if (times := parse_times(column) if column.dtype == object else column) is not None:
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
        is_valid = is_year(year) & (abs(month - 6.5) < 6) & (abs(day - 16) < 16)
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
