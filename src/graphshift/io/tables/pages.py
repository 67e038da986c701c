"""A table of samples in pages of one size, so that every format gives the same sums.

The first page is held: it shows what each column is, and most tables end there.
"""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from graphshift.aliases import Array, Indices
from graphshift.io import cells
from graphshift.io.labels import as_label
from graphshift.io.messages import quote
from graphshift.io.table import Chunk, Table, Texts, joined, streamed

SLIP = 0.25  # A spelling that is this much rarer is a slip; the genotypes 'AA' and 'Aa' are not.


def paged(table: Table, rows: int, missing: Sequence[float | str] = ()) -> Table:
    """With so many `rows` to a page, and without what typing by hand does to its labels."""
    slips: list[dict[str, str]] = []

    def page(parts: list[Chunk]) -> Chunk:
        values, side = joined(parts)
        slips[:] = slips or map(_misspelt, side)
        for texts, own in zip(side, slips, strict=True):
            texts[:] = [own.get(text, text) for text in texts] if own else texts
        parts.clear()
        return blank(values, missing), side

    def read() -> Iterator[Chunk]:
        parts: list[Chunk] = []
        room = rows
        for values, side in table.chunks():
            while len(values):
                parts.append((values[:room], [texts[:room] for texts in side]))
                values, side = values[room:], [texts[room:] for texts in side]
                if not (room := room - len(parts[-1][0])):
                    yield page(parts)
                    room = rows
        if parts:
            yield page(parts)

    about = {"columns": table.columns, "notes": table.notes, "is_upright": table.is_upright}
    result = streamed(read, table.side, rows, **about)
    for (name, texts), own in zip(result.side.items(), slips, strict=True):
        for slip, label in [*own.items()][:1]:
            table.notes.add(f"read {quote(slip)} in {quote(name)} as {quote(label)}")
        # Each label may be typed once above its rows, as in merged cells.
        lengths = np.diff(typed := np.flatnonzero(texts != ""), append=len(texts))
        is_merged = len(typed) > 1 and not typed[0] and lengths.min() > 1 and not result.rest
        if is_merged and len({*texts[typed]}) == len(typed):
            texts[:] = texts[typed].repeat(lengths)
            table.notes.add(f"took each value of {quote(name)} for the empty cells below it")
    return result


def _misspelt(texts: Texts) -> dict[str, str]:
    """The usual label for each that looks the same, or is rare and differs in case or a stop."""

    def plain(text: str) -> str:
        return " ".join(unicodedata.normalize("NFKC", text).split())

    counts, slips = Counter(texts), {}
    usual: dict[str, str] = {}
    for text, count in counts.most_common() if 2 * len(counts) <= len(texts) else ():
        label = usual.setdefault(plain(text).casefold().rstrip(".") or text, text)
        if label != text and (plain(label) == plain(text) or count < SLIP * counts[label]):
            slips[text] = label
    return slips


def blank(values: Array, missing: Sequence[float | str]) -> Array:
    """With a gap for each number among `missing`, also where it was stored in single precision."""
    numbers = np.array([cells.number(str(value)) for value in missing], dtype=float)
    with np.errstate(over="ignore"):
        numbers = np.r_[numbers, numbers.astype(np.float32)]
    return np.where(np.isin(values, numbers), np.nan, values) if missing else values


class Codes:
    """Numbers the combinations of values in some columns, in the order in which they appear."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self.seen: dict[tuple[Any, ...], int] = {} if names else {(): 0}

    def of(self, page: Table) -> Indices:
        if not self.names or not len(page):
            return np.zeros(len(page), dtype=int)
        columns = [page.column(name) for name in self.names]
        columns = [c if c.dtype == object else np.where(np.isnan(c), np.inf, c) for c in columns]
        # Labels mostly come in blocks, and only the first row of each is looked up.
        starts = np.flatnonzero(np.r_[True, np.any([c[1:] != c[:-1] for c in columns], axis=0)])
        keys = zip(*(column[starts].tolist() for column in columns), strict=True)
        found = [self.seen.setdefault(key, len(self.seen)) for key in keys]
        return np.repeat(found, np.diff(starts, append=len(page)))

    def labels(self) -> list[dict[str, str]]:
        """For each combination, the value of each column."""
        return [
            {n: "" if v == np.inf else as_label(v) for n, v in zip(self.names, key, strict=True)}
            for key in self.seen
        ]


def codes(page: Table, *names: str) -> Indices:
    """The number of each row's combination of these columns."""
    return Codes(names).of(page)


def levels(page: Table, *names: str) -> int:
    return int(codes(page, *names).max(initial=-1)) + 1
