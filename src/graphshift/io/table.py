"""A table from any format, whose rows are read as they are needed."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from graphshift import limits
from graphshift.aliases import Array, Indices
from graphshift.errors import InvalidInputError, TooLargeError
from graphshift.io.messages import listing, quote

Labels = tuple[str, ...]
Texts = NDArray[np.object_]
Side = dict[str, Texts]
"""The columns that hold no numbers, by their headers. An empty cell is ''."""
Chunk = tuple[Array, Side]

FORMULA_STARTS = ("=", "+", "-", "@")  # A spreadsheet runs a cell that starts so.
JUDGED_ROWS = 100  # Enough to tell what a column holds, even with a slip in it.
CHUNK_CELLS = 2**18  # 2 MB of numbers: stays in the cache, yet hides the cost of a call.


@dataclass(frozen=True, eq=False)
class Table:
    """Rows of numbers, in which NaN is a gap, and the text beside them."""

    head: Array
    """The first rows: all of them, or enough to show that the table is taller than wide."""
    rest: Callable[[], Iterator[Chunk]] | None = None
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
    side: Side = field(default_factory=dict)
    """Beside the rows of `head`."""
    is_upright: bool = False
    """Whether the format itself says that the rows are samples."""

    @property
    def width(self) -> int:
        return int(self.head.shape[1])

    def records(self) -> Iterator[Chunk]:
        yield self.head, self.side
        if self.rest:
            yield from self.rest()

    def chunks(self) -> Iterator[Array]:
        return (values for values, _ in self.records())

    def mapped(self, change: Callable[[Array, Side], Chunk]) -> "Table":
        """The table with every chunk changed."""
        rest, (head, side) = self.rest, change(self.head, self.side)
        changed = None if rest is None else lambda: (change(*chunk) for chunk in rest())
        return replace(self, head=head, side=side, rest=changed)

    def keeping(self, columns: Sequence[int] | Indices) -> "Table":
        """The table with these columns of numbers only."""
        return replace(
            self.mapped(lambda values, side: (values[:, columns], side)),
            columns=self.columns and tuple(self.columns[k] for k in columns),
            first_row=self.first_row and tuple(self.first_row[k] for k in columns),
            first_column=None,
        )

    def turned(self) -> "Table":
        """The transpose of a table that is whole in `head`."""
        return Table(
            self.head.T,
            columns=self.rows,
            rows=self.columns,
            first_row=None if self.rows else self.first_column,
            first_column=None if self.columns else self.first_row,
            notes=self.notes,
            side={"": np.array(self.columns, object)} if self.columns else {},
        )


def as_side(names: Iterable[str], columns: Iterable[Texts]) -> Side:
    """Columns by name. A name that is taken gets a number, so that no column is lost."""
    side: Side = {}
    for name, texts in zip(names, columns, strict=True):
        side[f"{name} ({len(side) + 1})".strip() if name in side else name] = texts
    return side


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
