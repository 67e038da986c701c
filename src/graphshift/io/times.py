"""Times from text. A column is parsed whole, since one date does not tell day from month."""

import re
from typing import Any

import numpy as np

from graphshift.aliases import Array
from graphshift.errors import InvalidInputError
from graphshift.io import cells
from graphshift.io.messages import quote
from graphshift.io.table import JUDGED_ROWS, Column, Texts

DAY, CENTURY = 86_400, 36_525 * 86_400  # In seconds.
_SHORT = r"^(?:[^\W\d]+,? )?(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)(?!\d),?(.*)"
_CLOCK = r"\d+:\d\d(:\d\d)?([.,]\d+)?"
_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_DATE = re.compile(
    rf"{_SHORT}|{_CLOCK}( ?[ap]m)?|\d{{4}}([-/.]\d\d?\b.*|[-/.]\d\d?[-/.]\d.*|[- ]?(q[1-4]|m\d\d?))"
    rf"|(q[1-4][- ]?|\d\d?[-/])\d{{4}}|(?=.*\d\d)(.*[\W\d])?({_MONTH})[a-z]*[-/., ]+\d.*",
    re.I,
)
_PERIODS: dict[str, Any] = {
    r"(?i)^(\d{4})[- ]?m(\d+)$": r"\1-\2",
    r"(?i)^(\d{4})[- ]?q([1-4])$": lambda found: f"{found[1]}-{3 * int(found[2]) - 2:02}",
    r"(?i)^q([1-4])[- ]?(\d{4})$": lambda found: f"{found[2]}-{3 * int(found[1]) - 2:02}",
}


def are_dates(texts: Column) -> bool:
    """Whether a column starts with dates or times of day, rather than words or numbers."""
    start = texts[: 10 * JUDGED_ROWS] if texts.dtype == object else ()
    filled = [text for text in start if text not in cells.GAPS]
    dates = sum(bool(_DATE.fullmatch(text)) and not cells.is_number(text) for text in filled)
    return 2 * dates > len(filled)


def parse_times(texts: Texts) -> Array | None:
    """Numbers as they are, dates in seconds, and NaN for gaps; None for a column of words."""
    import pandas as pd

    codes, distinct = pd.factorize(np.asarray(texts, dtype=object))
    column = pd.Series(distinct, dtype=object)
    filled = column[~column.isin(cells.GAPS)]
    if are_dates(filled.to_numpy()):
        times = _dates(filled)
    else:
        times = filled.str.replace(",", ".").map(cells.number).astype(float)
        if 2 * times.count() <= len(times):
            return None
    for text in filled[times.isna()]:
        raise InvalidInputError(
            f"{quote(text)} is not a time like the others in its column. Correct it, or write "
            "every date as year-month-day."
        )
    return np.asarray(times.reindex(column.index).iloc[codes], dtype=float)


def _dates(column: Any) -> Any:
    import pandas as pd

    if re.fullmatch(_CLOCK, first := column.iloc[0]) and column.str.fullmatch(_CLOCK).all():
        clock = column.str.replace(",", ".").str.replace(r"^(\d+:\d\d)$", r"\1:00", regex=True)
        clock = clock.str.replace(r"^(\d+:\d\d\.)", r"0:\1", regex=True)
        times = pd.to_timedelta(clock, errors="coerce").dt.total_seconds()
        # A recording may run past midnight; a clock that merely starts again jumps less.
        nights = (times.diff() < -0.9 * DAY).cumsum() - (times.diff() > 0.9 * DAY).cumsum()
        return times + DAY * nights * (times.max() < DAY)
    if re.match(_SHORT, first):
        return _day_and_month(column)
    if re.fullmatch(r"[A-Za-z]{3}-\d\d", first):  # A spreadsheet's month: 'Jan-24'.
        return _in_one_century(_seconds(column, "%b-%y"))
    for period, month in _PERIODS.items():
        if re.match(period, first):
            column = column.str.replace(period, month, regex=True)
    times = _seconds(column, "ISO8601")  # A hundred times quicker than any other form.
    return times.fillna(_seconds(column[times.isna()], "mixed"))


def _day_and_month(column: Any) -> Any:
    """Dates such as 01/02/2024, read in the one way that fits all of them."""
    parts = column.str.extract(_SHORT)
    is_short = (parts[2].str.len() == 2).all()
    hours = _seconds("1970-01-01 " + parts[3].str.lstrip("T "), "mixed")
    days = parts[0] + " " + parts[1] + " " + parts[2]
    forms = ["%d %m %y", "%m %d %y", "%y %m %d"] if is_short else ["%d %m %Y", "%m %d %Y"]
    readings = [_seconds(days, form) + hours for form in forms]
    readings = list(map(_in_one_century, readings)) if is_short else readings
    # The year comes first so rarely that this counts only if it alone puts the rows in order.
    is_sorted = [r.is_monotonic_increasing or r.is_monotonic_decreasing for r in readings]
    readings = readings[2:] if is_sorted == [False, False, True] else readings[:2]
    whole = [reading for reading in readings if reading.notna().all()]
    if not whole:
        return max(readings, key=lambda reading: reading.count())
    for text in column[whole[0].rank() != whole[-1].rank()]:
        raise InvalidInputError(
            f"dates such as {quote(text)} could be day first or month first, which puts the rows "
            "in different orders. Write them as year-month-day."
        )
    # Both give one order, as the first days of months do: take the one with the evener steps.
    return min(whole, key=lambda r: np.std(np.log(np.diff(np.unique(r)))) if r.nunique() > 1 else 0)


def _in_one_century(times: Any) -> Any:
    """Years of two digits: the century turns in the widest gap between them, not at 1969."""
    known = np.unique(times.dropna())
    if len(known) < 2:
        return times
    last = known[np.argmax(np.diff(known, append=known[0] + CENTURY))]
    return times.where(times <= last, times - CENTURY)


def _seconds(column: Any, form: str) -> Any:
    import pandas as pd

    times = pd.to_datetime(column, format=form, errors="coerce", utc=True)
    return (times - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
