"""A table of numbers from any format, whose rows are read as they are needed."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from graphshift import limits
from graphshift.aliases import Array
from graphshift.data.moments import Moments
from graphshift.errors import InvalidInputError, TooLargeError
from graphshift.io.messages import listing, quote

Labels = tuple[str, ...]

FORMULA_STARTS = ("=", "+", "-", "@")  # A spreadsheet runs a cell that starts so.
JUDGED_ROWS = 100  # Enough to tell what a column holds, even with a slip in it.
CHUNK_CELLS = 2**18  # 2 MB of numbers: stays in the cache, yet hides the cost of a call.


@dataclass(frozen=True, eq=False)
class Summed:
    """The moments of a table, taken before it was certain which of its rows and columns count."""

    key: bytes
    """A digest of the head that was assumed."""
    moments: Moments
    covariance: Array
    notes: list[str]


@dataclass(frozen=True, eq=False)
class Table:
    """Rows of numbers, in which NaN is a gap."""

    head: Array
    """The first rows: all of them, or enough to show that the table is taller than wide."""
    rest: Callable[[], Iterator[Array]] | None = None
    """Reads the rows after `head`; None when there are none."""
    columns: Labels | None = None
    rows: Labels | None = None
    """The names of the rows of `head`."""
    first_row: Labels | None = None
    """As typed, where the format leaves open that these numbers are a header."""
    first_column: Labels | None = None
    """As typed, where the format leaves open that these numbers name the rows."""
    notes: list[str] = field(default_factory=list)
    """Every repair that was made in reading it."""
    remarks: tuple[Labels, ...] = ()
    """The first cells of each column of text that was left out."""
    clocks: tuple[Labels, ...] = ()
    """Likewise, of each column of numbers that is named as a time."""
    summed: Summed | None = None

    @property
    def width(self) -> int:
        return int(self.head.shape[1])

    def chunks(self) -> Iterator[Array]:
        yield self.head
        if self.rest:
            yield from self.rest()

    def with_header(self) -> "Table":
        """The same table, its first row taken as the header."""
        return replace(
            self,
            head=self.head[1:],
            columns=self.first_row,
            rows=self.rows and self.rows[1:],
            first_row=None,
            first_column=self.first_column and self.first_column[1:],
        )

    def with_row_names(self) -> "Table":
        """The same table, its first column taken as the names of the rows."""
        return replace(self.without(0), rows=self.first_column, first_column=None)

    def without(self, column: int) -> "Table":
        rest, kept = self.rest, np.delete(np.arange(self.width), column) if column else np.s_[1:]
        columns, first_row = (
            own and own[:column] + own[column + 1 :] for own in (self.columns, self.first_row)
        )
        return replace(
            self,
            head=self.head[:, kept],
            rest=None if rest is None else lambda: (chunk[:, kept] for chunk in rest()),
            columns=columns,
            first_row=first_row,
        )

    def turned(self) -> "Table":
        """The transpose of a table that is whole in `head`."""
        return Table(
            self.head.T,
            None,
            self.rows,
            self.columns,
            self.first_column,
            self.first_row,
            self.notes,
        )


def head_rows(width: int) -> int:
    """How many rows a reader puts in `Table.head`: a square, its labels and some empty rows."""
    return max(2 * width + 2, CHUNK_CELLS // max(width, 1))


def check_held(cells: int) -> None:
    if cells > limits.MAX_HELD_CELLS:
        raise TooLargeError(
            f"more than {limits.MAX_HELD_CELLS:,} numbers would have to be held at once, which is "
            "the limit. Save each table as CSV, npy or Parquet, with one row for each sample."
        )


def check_labels(labels: Sequence[str]) -> Labels:
    """Labels that can name nodes: present, short and each used once."""
    for position, label in enumerate(labels, 1):
        if not label:
            raise InvalidInputError(f"label {position} is empty. Give every node a label.")
        if len(label) > limits.MAX_LABEL_LENGTH:
            raise TooLargeError(
                f"the label {quote(label)} is past the limit of {limits.MAX_LABEL_LENGTH} "
                "characters."
            )
        if any(c < " " or "\ud800" <= c <= "\udfff" or c in "\ufffe\uffff" for c in label):
            raise InvalidInputError(f"the label {quote(label)} holds a control character.")
    repeated = [label for label, count in Counter(labels).items() if count > 1]
    if repeated:
        raise InvalidInputError(
            f"the label {listing(repeated)} is repeated. Give every node its own label."
        )
    return tuple(labels)


def as_label(value: object) -> str:
    """Any name as text, without the padding and line breaks that a spreadsheet hides."""
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    if isinstance(value, float | np.floating) and float(value).is_integer():
        value = int(value)
    label = " ".join(part.strip() for part in str(value).strip().splitlines()).replace("\t", " ")
    label = unicodedata.normalize("NFC", label)  # macOS stores an accent as a letter of its own.
    # The apostrophe in front of a formula is not part of the label: it keeps it text in a CSV.
    return label[1:] if label[:1] == "'" and label.startswith(FORMULA_STARTS, 1) else label
