"""What the text of one cell means."""

import math
import re
from collections.abc import Iterable, Sequence

from graphshift.errors import InvalidInputError
from graphshift.io.messages import quote

# How R, pandas, MATLAB, SAS, databases and spreadsheets write a missing value.
GAPS = (
    *("", "NA", "N/A", "n/a", "na", "<NA>", "NaN", "nan", "NAN", "-nan", "NULL", "null", "None"),
    *("#N/A", "#NV", "#DIV/0!", "#VALUE!", "#NUM!", "\\N", "-", "--", "\u2013", "\u2014", ".", "?"),
)
_GAPS = frozenset(GAPS)
UNNAMED = ("", "Unnamed: 0")  # The header of row names, also after pandas read them as a column.
DECISIVE_VOTES = 20  # So many cells with one decimal mark are not slips.
MAX_LEVELS = 6  # A column of doses may hold so many numbers beside a word such as 'vehicle'.

_DECIMALS = re.compile(r"(?:-?(?:0|[1-9]\d*+)(?:\.\d++)?(?:e[-+]?\d++)?(?: |$))*+", re.A)
_CODE = re.compile(r"\d+(\.\d\d?)?")
_QUANTITY = re.compile(r"\W*\d[\d.,]*+\D+|\W+\d[\d.,]*")


def _number_pattern(decimal: str, group: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{group}'\u2019 \xa0\u202f]\d{{3}})+"
    digits = rf"(?:{grouped}|\d+)(?:[{decimal}]\d*)?|[{decimal}]\d+"
    return re.compile(
        rf"[-+\u2212]?(?:(?:{digits})(?:e[-+\u2212]?\d+)?|inf(?:inity)?)", re.I | re.A
    )


_NUMBERS = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_PLAIN = {
    decimal: str.maketrans(
        {decimal: ".", "\u2212": "-"} | dict.fromkeys(f"{group}'\u2019 \xa0\u202f")
    )
    for decimal, group in (".,", ",.")
}


def is_gap(cell: str) -> bool:
    return cell in _GAPS


def is_number(cell: str) -> bool:
    """With either decimal mark."""
    return bool(_NUMBERS["."].fullmatch(cell) or _NUMBERS[","].fullmatch(cell))


def is_text(cell: str) -> bool:
    return not is_gap(cell) and not is_number(cell)


def is_name(cell: str) -> bool:
    """Text, or a code such as '01': no program writes the number 1 so."""
    return is_text(cell) or (cell.isdigit() and cell[0] == "0" and len(cell) > 1)


def could_be_labels(row: Sequence[str]) -> bool:
    """Not measurements, which a symmetric matrix repeats in its first row and column too."""
    numbers = [cell for cell in row if is_number(cell)]
    codes = all(map(_CODE.fullmatch, numbers)) and any(map(str.isdigit, numbers))
    return codes or any(map(is_text, row))


def mirrors(row: Sequence[str], side: Sequence[str]) -> bool:
    """Whether the first column repeats the row, as the labels of a matrix do, numbers or not."""
    distinct = len({*side}) == len(side) > 1
    is_corner = not row[0] or is_text(row[0])
    are_labels = could_be_labels(side) or (not row[0] and all(map(_CODE.fullmatch, side)))
    return distinct and is_corner and {*side} <= {*row[1:]} and are_labels


def holds_text(column: Sequence[str], header: Sequence[str], is_first: bool) -> bool:
    """Whether a column says what its rows are, rather than holding measurements and slips."""
    if is_first and header and (header[0] in UNNAMED or mirrors(header, column)):
        return True
    filled = [cell for cell in column if not is_gap(cell)]
    if _DECIMALS.fullmatch(" ".join(filled)):  # Most columns, at a tenth of the cost.
        return False
    names = [cell for cell in filled if is_name(cell)]
    if not names:
        return False
    words, numbers = {*names}, {*filled} - {*names}
    if not is_first and 2 * sum(bool(_QUANTITY.fullmatch(w)) for w in words) > len(filled) > 1:
        return False  # '12 mV' is a measurement, but a dose such as '10uM' repeats.
    if len(names) == 1:
        return not numbers
    are_codes = len({*filled}) == len(filled) and all(map(str.isdigit, numbers))
    are_levels = len(numbers) <= MAX_LEVELS and 2 * len(names) * len(numbers) >= len(filled)
    return (
        len(words) >= len(numbers) or (is_first and are_codes) or are_levels or numbers <= {*header}
    )


def number(cell: str, decimal: str = ".") -> float | None:
    """The value of a cell: NaN for a gap, and None if it is no number."""
    if _NUMBERS[decimal].fullmatch(cell):
        return float(cell.translate(_PLAIN[decimal]))
    return math.nan if is_gap(cell) else None


def decimal_mark(cells: Iterable[str], usual: str) -> str:
    """The decimal mark of these cells; `usual` is the one that goes with their separator."""
    votes = {".": 0, ",": 0}
    either = ""
    for cell in cells:
        marks = [mark for mark, pattern in _NUMBERS.items() if pattern.fullmatch(cell)]
        if len(marks) == 1:
            votes[marks[0]] += 1
            if votes[marks[0]] == DECISIVE_VOTES:
                break
        elif marks and ("." in cell or "," in cell):
            either = cell
    if any(votes.values()):
        return max(votes, key=lambda mark: votes[mark])
    mark = "," if "," in either else "."
    if either and mark != usual:
        raise InvalidInputError(
            f"in {quote(either)} the {quote(mark)} may mark decimals or thousands, and no other "
            "cell tells which. Save it with commas between the cells, decimal points and no "
            "thousands separator."
        )
    return mark
