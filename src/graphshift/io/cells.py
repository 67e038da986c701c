"""What the text of one cell means."""

import math
import re
from collections.abc import Iterable

from graphshift.errors import InvalidInputError
from graphshift.io.messages import quote

# How R, pandas, MATLAB, SAS, databases, spreadsheets and statistics offices write a gap.
GAPS = {
    *("", "NA", "N/A", "n/a", "na", "<NA>", "NaN", "nan", "NAN", "-nan", "NULL", "null", "None"),
    *("#N/A", "#NV", "#DIV/0!", "#VALUE!", "#NUM!", "\\N"),
    *("-", "--", "\u2013", "\u2014", ".", "..", ":", "?"),
}
DECISIVE_VOTES = 20  # So many cells with one decimal mark are not slips.
_GROUPS = "'\u2019 \xa0\u202f"  # Between thousands, as is the mark that is not the decimal one.


def _number_pattern(decimal: str, group: str) -> re.Pattern[str]:
    """Also as a spreadsheet shows it: 12%, $1,200, or a loss in brackets."""
    grouped = rf"[1-9]\d{{0,2}}(?:[{group}{_GROUPS}]\d{{3}})+"
    digits = rf"(?:(?:{grouped}|\d+)(?:[{decimal}]\d*)?|[{decimal}]\d+)"
    plain = rf"{digits}(?:e[-+\u2212]?\d+|[ \xa0]?[%€])?|[$€£]{digits}|inf(?:inity)?"
    return re.compile(rf"[-+\u2212]?(?:{plain})|\([$€£]?{digits}%?\)", re.I | re.A)


_NUMBERS = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_SIGNS = {"\u2212": "-", "(": "-", "%": "e-2"} | dict.fromkeys(f"{_GROUPS})$€£", "")
_PLAIN = {own: str.maketrans(_SIGNS | {own: ".", other: ""}) for own, other in (".,", ",.")}


def is_number(cell: str) -> bool:
    """With either decimal mark."""
    return bool(_NUMBERS["."].fullmatch(cell) or _NUMBERS[","].fullmatch(cell))


def is_text(cell: str) -> bool:
    return cell not in GAPS and not is_number(cell)


def number(cell: str, decimal: str = ".") -> float | None:
    """The value of a cell: NaN for a gap, and None if it is no number."""
    if _NUMBERS[decimal].fullmatch(cell):
        return float(cell.translate(_PLAIN[decimal]))
    return math.nan if cell in GAPS else None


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
