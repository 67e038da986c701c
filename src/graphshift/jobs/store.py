"""What the life of a job needs of a database."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from threading import Event
from typing import Protocol

IndexEntry = tuple[str, str]
"""The name of an index, and the text that orders an entry within it."""

TIMEOUT = 3.0  # Seconds; a store that is silent for longer counts as away.
PIECE = 10**6  # Bytes of a blob that are written at once; Redis allocates a MiB for them.


def pieces(blob: bytes) -> Iterator[memoryview]:
    return (memoryview(blob)[at : at + PIECE] for at in range(0, len(blob), PIECE))


@dataclass(frozen=True, kw_only=True)
class Change:
    """One record's step from `old` to `new` (None: absent), and all that moves with it."""

    key: str
    old: bytes | None
    new: bytes | None
    blobs: Mapping[str, bytes | None] = field(default_factory=dict)
    """Blobs of this record to write, or with None to remove."""
    unindex: Sequence[IndexEntry] = ()
    index: Sequence[IndexEntry] = ()
    tallies: Mapping[str, float] = field(default_factory=dict)
    """Amounts to add to named counters."""
    needs_room: bool = False
    """Refuse this while the store is nearly full: what is left is for accepted jobs."""
    durable: bool = True
    """False if a power cut may undo it, which spares a wait for the disk."""


class Store(Protocol):
    """Every method raises `UnavailableError` while the database is away or full."""

    def now(self) -> float:
        """The store's clock, so that machines need not agree on the time."""

    def read(self, keys: Sequence[str]) -> list[bytes | None]: ...

    def commit(self, change: Change) -> bool:
        """Apply all of `change` if the record still equals `change.old`, else none of it."""

    def blob(self, key: str, name: str) -> bytes | None: ...

    def scan(self, index: str, limit: int, after: str = "", *, reverse: bool = False) -> list[str]:
        """The entries of an index in order, from just past `after`."""

    def count(self, index: str) -> int: ...

    def tallies(self) -> dict[str, float]: ...

    def changes(self, wanted: Event) -> Iterator[str]:
        """Wait for records to change, and yield their keys. A hint only: some may be missed.

        A store that has to poll for them does so only while `wanted` is set.
        """
