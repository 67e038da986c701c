"""Errors and notes that say where the fault lies, and stay short whatever the input holds."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from graphshift.errors import GraphshiftError, InvalidInputError

SHOWN_LENGTH = 60  # Enough to recognise a label or a cell.
SHOWN_ITEMS = 5  # Enough to see a pattern.


class Notes(dict[str, str]):
    """The repairs that were made in reading one table, however often it is read."""

    def add(self, note: str, topic: str = "") -> None:
        """Only the first on a `topic` is kept."""
        self.setdefault(topic or note, note)


def clip(text: object, length: int = SHOWN_LENGTH) -> str:
    """A user's text, cut short, on one line and free of control characters."""
    whole = str(text)
    shown = "".join(c if c.isprintable() else "?" for c in whole[:length])
    return shown + "..." * (len(whole) > length)


def quote(text: object) -> str:
    return f"'{clip(text)}'"


def listing(items: Iterable[object], most: int = SHOWN_ITEMS) -> str:
    """The first few items, quoted, and the number of the rest."""
    every = list(items)
    shown = ", ".join(map(quote, every[:most]))
    return shown if len(every) <= most else f"{shown} and {len(every) - most} more"


@contextmanager
def about(place: str) -> Iterator[None]:
    """Put `place` in front of any error from inside."""
    try:
        yield
    except GraphshiftError as error:
        raise type(error)(f"{place}: {error.detail}") from error.__cause__


@contextmanager
def decoding(kind: str) -> Iterator[None]:
    """The boundary to a library that parses a format, and may raise anything on a damaged file."""
    try:
        yield
    except GraphshiftError:
        raise
    except BaseException as error:
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise  # Polars is written in Rust, whose panic is no `Exception`.
        raise InvalidInputError(
            f"this is not a readable {kind} file ({clip(error, 200)}). Save it again."
        ) from error
