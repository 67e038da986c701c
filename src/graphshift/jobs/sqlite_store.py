"""The store of `graphshift serve` alone: one SQLite file in a private folder."""

import logging
import shutil
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from graphshift.errors import ConfigurationError, UnavailableError
from graphshift.jobs.store import TIMEOUT, Change, pieces

log = logging.getLogger(__name__)

DATABASE = "jobs.sqlite3"
RESERVE = 256 * 2**20  # Bytes of disk left free, for the results of accepted jobs.
RESERVED_SHARE = 0.25  # The most of a small disk that is left so.
POLL_INTERVAL = 0.004  # Seconds; SQLite cannot signal a change to another process.

_SCHEMA = """
PRAGMA auto_vacuum = FULL;
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS records (key TEXT PRIMARY KEY, value BLOB, changed INTEGER);
CREATE INDEX IF NOT EXISTS records_by_change ON records (changed);
CREATE TABLE IF NOT EXISTS blobs (key TEXT, name TEXT, value BLOB, PRIMARY KEY (key, name));
CREATE TABLE IF NOT EXISTS indexes (name TEXT, entry TEXT, PRIMARY KEY (name, entry)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS tallies (name TEXT PRIMARY KEY, value REAL);
"""
_PIECES = "FROM blobs WHERE key = ? AND rtrim(name, '0123456789') = ?"  # Its name, then a number.


class SqliteStore:
    def __init__(self, folder: Path) -> None:
        self._path = folder / DATABASE
        self._local = threading.local()
        self._writing = threading.Lock()  # Threads queue here; SQLite would make them sleep.
        self._stale_log = True  # The write-ahead log may hold copies of removed blobs.
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not any(folder.iterdir()):  # A folder that has other uses keeps its mode.
                folder.chmod(0o700)
            self._path.touch(0o600)
            self._path.chmod(0o600)
            self._connect().executescript(_SCHEMA)
        except (OSError, sqlite3.Error) as error:
            raise ConfigurationError(f"Cannot keep jobs in {folder}: {error}") from error

    def now(self) -> float:
        return time.time()

    def read(self, keys: Sequence[str]) -> list[bytes | None]:
        return [self._one("SELECT value FROM records WHERE key = ?", key) for key in keys]

    def commit(self, change: Change) -> bool:
        with self._writing:
            applied = self._apply(change)
            if self._stale_log:
                self._empty_log()
        return applied

    def _apply(self, change: Change) -> bool:
        key = change.key
        with self._database() as db, db:
            if change.needs_room:
                self._check_room(sum(len(blob or b"") for blob in change.blobs.values()))
            db.execute(f"PRAGMA synchronous = {'FULL' if change.durable else 'NORMAL'}")
            db.execute("BEGIN IMMEDIATE")
            if self.read([key]) != [change.old]:
                return False
            if change.new is None:
                db.execute("DELETE FROM records WHERE key = ?", [key])
            else:
                db.execute(
                    "REPLACE INTO records VALUES (?, ?, ?)", [key, change.new, time.time_ns()]
                )
            for name, blob in change.blobs.items():
                self._stale_log |= db.execute(f"DELETE {_PIECES}", [key, name]).rowcount > 0
                db.executemany(
                    "INSERT INTO blobs VALUES (?, ?, ?)",
                    ((key, f"{name}{k:06}", piece) for k, piece in enumerate(pieces(blob or b""))),
                )
            db.executemany("DELETE FROM indexes WHERE name = ? AND entry = ?", change.unindex)
            db.executemany("REPLACE INTO indexes VALUES (?, ?)", change.index)
            db.executemany(
                "INSERT INTO tallies VALUES (?, ?)"
                " ON CONFLICT (name) DO UPDATE SET value = value + excluded.value",
                change.tallies.items(),
            )
            return True

    def blob(self, key: str, name: str) -> bytes | None:
        rows = self._all(f"SELECT value {_PIECES} ORDER BY name", key, name)
        return b"".join(piece for (piece,) in rows) or None

    def scan(self, index: str, limit: int, after: str = "", *, reverse: bool = False) -> list[str]:
        past, order = ("<" if reverse and after else ">"), ("DESC" if reverse else "ASC")
        query = (
            f"SELECT entry FROM indexes WHERE name = ? AND entry {past} ? ORDER BY entry {order}"
        )
        return [entry for (entry,) in self._all(f"{query} LIMIT ?", index, after, limit)]

    def count(self, index: str) -> int:
        return int(self._one("SELECT count(*) FROM indexes WHERE name = ?", index))

    def tallies(self) -> dict[str, float]:
        return dict(self._all("SELECT name, value FROM tallies"))

    def changes(self, wanted: threading.Event) -> Iterator[str]:
        seen = time.time_ns()
        while wanted.wait():
            for key, changed in self._all(
                "SELECT key, changed FROM records WHERE changed > ?", seen
            ):
                seen = max(seen, changed)
                yield key
            time.sleep(POLL_INTERVAL)

    def _empty_log(self) -> None:
        """Never wait for a reader, which may be a backup: the next commit tries again."""
        with (
            suppress(sqlite3.OperationalError),
            closing(sqlite3.connect(self._path, timeout=0)) as db,
        ):
            self._stale_log = bool(db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0])

    def _check_room(self, size: int) -> None:
        # A blob is written twice: to the write-ahead log, then to the database.
        disk = shutil.disk_usage(self._path)
        if disk.free < 2 * size + min(RESERVE, RESERVED_SHARE * disk.total):
            raise UnavailableError("The service's disk is full. Delete old jobs, or try later.")

    def _one(self, query: str, *values: object) -> Any:
        rows = self._all(query, *values)
        return rows[0][0] if rows else None

    def _all(self, query: str, *values: object) -> list[Any]:
        with self._database() as db:
            return db.execute(query, values).fetchall()

    def _connect(self) -> sqlite3.Connection:
        """This thread's connection."""
        db: sqlite3.Connection | None = getattr(self._local, "db", None)
        if db is None:
            db = sqlite3.connect(self._path, timeout=TIMEOUT, isolation_level=None)
            db.execute(f"PRAGMA journal_size_limit = {RESERVE // 4}")
            db.execute("PRAGMA secure_delete = ON")  # Removed samples are overwritten.
            self._local.db = db
        return db

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        try:
            yield self._connect()
        except (OSError, sqlite3.OperationalError) as error:
            log.warning("store unavailable", extra={"cause": str(error)})
            raise UnavailableError(
                "The job store cannot be used: its disk may be full. Try again later."
            ) from error
