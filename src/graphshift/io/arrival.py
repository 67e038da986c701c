"""Parse a long text table while it arrives, so that little is left to do at its end.

Later parts of a request may change what a table means, so its rows cannot be summed yet. But a
piece of plain numbers always means those numbers, and they are kept in place of its text.
"""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from typing import BinaryIO

import numpy as np

from graphshift.aliases import Array
from graphshift.errors import GraphshiftError
from graphshift.io import lines, text
from graphshift.io.documents import is_json
from graphshift.io.layout import find_layout
from graphshift.io.parser import Parser
from graphshift.io.source import Upload
from graphshift.io.table import head_rows

FIELDS = ("observations", "inputs", "series")  # The only tables that can be long.
MAX_GROWTH = 2  # Text whose numbers take more than so many times its bytes is kept as text.

# These bound the memory. A table that finds no turn is parsed once it has arrived.
_TURNS = threading.Semaphore(2)


class Arrival:
    """Takes the bytes of `upload`. The numbers go to `numbers`, an empty file."""

    def __init__(self, upload: Upload, numbers: BinaryIO) -> None:
        self._upload, self._numbers = upload, numbers
        self._parse: Callable[[bytes], Future[Array | None]] | None = None
        self._turn = ExitStack()
        self._parsed: dict[int, Callable[[], Array]] = {}
        self._pending: deque[tuple[bytes, Future[Array | None]]] = deque()
        self._held: list[memoryview] = []
        self._length = 0  # Of the piece that is arriving.
        self._kept = self._rows = 0  # Pieces and rows so far.
        self._is_worth_it = True

    def write(self, data: bytes, start: int, end: int) -> None:
        """Cuts the pieces where `lines.pieces` would."""
        while self._is_worth_it and start < end:
            cut = data.find(b"\n", start + max(0, lines.PIECE_LENGTH - self._length), end) + 1
            part, start = memoryview(data)[start : cut or end], cut or end
            self._length += len(part)
            (self._held.append if self._parse else self._upload.file.write)(part)
            if self._length > 2 * lines.PIECE_LENGTH:
                self._stop()
            elif cut:
                self._end_piece()
        self._upload.file.write(memoryview(data)[start:end])

    def finish(self) -> Upload:
        self._stop()
        return replace(self._upload, parsed=self._parsed)

    def close(self) -> None:
        """Give up the turn, also if the table never ends."""
        self._turn.close()

    def _end_piece(self) -> None:
        self._length = 0
        if self._parse is None:
            self._start()
            return
        piece, self._held = b"".join(self._held), []
        self._pending.append((piece, self._parse(piece)))
        if len(self._pending) > text.PARSERS:
            self._keep_oldest()
        if not self._is_worth_it:
            self._stop()

    def _start(self) -> None:
        """The first piece is in the file, and shows the layout."""
        upload, parser = self._upload, None
        if upload.format() == "text" and lines.is_stored_as_read(upload) and not is_json(upload):
            with suppress(GraphshiftError):  # The reader will say so, and name the file.
                first = lines.decoded(next(lines.pieces(upload)))
                parser = Parser(find_layout(text.judged_lines(first)), [])
        upload.file.seek(upload.size())
        if parser and _TURNS.acquire(blocking=False):
            self._turn.callback(_TURNS.release)
            pool = self._turn.enter_context(ThreadPoolExecutor(text.PARSERS))
            self._parse, self._kept = lambda piece: pool.submit(parser.parse_plain, piece), 1
        else:
            self._is_worth_it = False

    def _keep_oldest(self) -> None:
        piece, parsing = self._pending.popleft()
        values = parsing.result()
        if values is None:
            self._upload.file.write(piece)
        else:
            self._is_worth_it &= values.nbytes <= MAX_GROWTH * len(piece)
            # The head of a table needs its text, for the names of its rows.
            if self._is_worth_it and self._rows >= head_rows(values.shape[1]):
                self._parsed[self._kept] = partial(self._load, self._numbers.tell(), values.shape)
                self._numbers.write(np.ascontiguousarray(values.T).data)
            else:
                self._upload.file.write(piece)
            self._rows += len(values)
        self._kept += 1

    def _stop(self) -> None:
        while self._pending:
            self._keep_oldest()
        self._upload.file.writelines(self._held)
        self._held, self._is_worth_it = [], False
        self.close()

    def _load(self, offset: int, shape: tuple[int, ...]) -> Array:
        columns = np.empty(shape[::-1])
        self._numbers.seek(offset)
        self._numbers.readinto(columns.data)  # type: ignore[attr-defined]
        return columns.T
