"""Read a long text table while it arrives, so that little is left to do at its end.

Later parts of a request may change what a table means, so all of it must be kept. But a piece of
plain numbers always means those numbers, and they are kept in place of its text. Observations are
also summed, in the hope that nothing changes their meaning.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from queue import Queue
from typing import BinaryIO

import numpy as np

from graphshift.aliases import Array
from graphshift.errors import GraphshiftError
from graphshift.io import lines, samples, text
from graphshift.io.documents import is_json
from graphshift.io.layout import find_layout
from graphshift.io.parser import Parser
from graphshift.io.source import Piece, Upload
from graphshift.io.table import head_rows

FIELDS = ("observations", "inputs", "series")  # The only tables that can be long.
MAX_GROWTH = 2  # Text whose numbers take more than so many times its bytes is kept as text.
MAX_SUMMED_WIDTH = 200  # The sums of a wider table are too large to hold before limits are checked.

# These bound the memory. A table that finds no turn is read once it has arrived.
_TURNS = threading.Semaphore(2)


class Arrival:
    """Takes the bytes of a table. Its head goes to `upload`, and the rest to the file `spare`."""

    def __init__(self, field: str, upload: Upload, spare: BinaryIO) -> None:
        self._field, self._upload, self._spare = field, upload, spare
        self._turn = ExitStack()
        self._keeper: _Keeper | None = None
        self._held: list[memoryview] = []
        self._length = 0  # Of the piece that is arriving.
        self._is_cutting = True

    def write(self, data: bytes, start: int, end: int) -> None:
        """Cuts the pieces where `lines.pieces` would."""
        while self._is_cutting and start < end:
            cut = data.find(b"\n", start + max(0, lines.PIECE_LENGTH - self._length), end) + 1
            part, start = memoryview(data)[start : cut or end], cut or end
            self._length += len(part)
            (self._held.append if self._keeper else self._upload.file.write)(part)
            if lines.is_too_long(self._length):  # The reader will stop there.
                self._pass_on()
                self._is_cutting = False
            elif cut and self._keeper:
                self._pass_on()
            elif cut:
                self._start()
        if not self._keeper:
            self._upload.file.write(memoryview(data)[start:end])

    def finish(self) -> Upload:
        self._pass_on()
        self.close()
        return self._keeper.kept.result() if self._keeper else self._upload

    def close(self) -> None:
        """Give up the turn, also if the table never ends."""
        self._turn.close()

    def _pass_on(self) -> None:
        if self._keeper and self._held:
            self._keeper.add(b"".join(self._held))
        self._held, self._length = [], 0

    def _start(self) -> None:
        """The first piece is in the file, and shows the layout."""
        upload, parser = self._upload, None
        if upload.format() == "text" and lines.is_stored_as_read(upload) and not is_json(upload):
            with suppress(GraphshiftError):  # The reader will say so, and name the file.
                first = lines.decoded(next(lines.pieces(upload)))
                parser = Parser(find_layout(text.judged_lines(first)), [])
        upload.file.seek(upload.size())
        self._length, self._is_cutting = 0, parser is not None and _TURNS.acquire(blocking=False)
        if parser and self._is_cutting:
            self._turn.callback(_TURNS.release)
            sums = self._field == "observations" and parser.width <= MAX_SUMMED_WIDTH
            self._keeper = _Keeper(upload, self._spare, parser, sums)
            self._turn.callback(self._keeper.close)


class _Keeper:
    """Parses pieces in some threads, and in another keeps and sums them in their order."""

    def __init__(self, upload: Upload, spare: BinaryIO, parser: Parser, sums: bool) -> None:
        self._spare, self._parser = spare, parser
        self._queue: Queue[Future[Piece] | None] = Queue(text.PARSERS)
        self._loaders: list[Callable[[], Piece]] = []
        self._pool = ThreadPoolExecutor(text.PARSERS + 1)
        self.kept = self._pool.submit(self._run, upload, sums)

    def add(self, piece: bytes) -> None:
        self._queue.put(self._pool.submit(self._parse, piece))

    def close(self) -> None:
        self._queue.put(None)
        self._pool.shutdown()

    def _parse(self, piece: bytes) -> Piece:
        return piece, None if lines.is_too_long(len(piece)) else self._parser.parse_plain(piece)

    def _run(self, upload: Upload, sums: bool) -> Upload:
        queued = iter(self._queue.get, None)
        try:
            return self._keep(upload, (parsing.result() for parsing in queued), sums)
        finally:
            deque(queued, maxlen=0)  # After a fault too, or `add` would wait for ever.

    def _keep(self, upload: Upload, pieces: Iterator[Piece], sums: bool) -> Upload:
        first = next(lines.pieces(upload)).split(b"\n", self._parser.layout.start)[-1]
        rows = _rows(self._parse(first))
        while rows < head_rows(self._parser.width):  # It needs its text, for the names of its rows.
            if (parsed := next(pieces, None)) is None:
                return upload
            upload.file.write(parsed[0])
            rows += _rows(parsed)
        stored, summed = map(self._store, pieces), None
        with suppress(GraphshiftError):
            if sums:
                summed = samples.sum_early(text.read_text(replace(upload, later=lambda: stored)))
        with suppress(GraphshiftError):  # The reader meets either fault again, and names the file.
            deque(stored, maxlen=0)
        loaders = self._loaders
        if not loaders:
            return upload
        return replace(upload, later=lambda: (load() for load in loaders), summed=summed)

    def _store(self, parsed: Piece) -> Piece:
        (piece, values), place = parsed, self._spare.tell()
        if values is None or values.nbytes > MAX_GROWTH * len(piece):
            self._loaders.append(partial(self._load_text, place, len(piece)))
            self._spare.write(piece)
        else:
            self._loaders.append(partial(self._load_numbers, place, values.shape))
            self._spare.write(np.ascontiguousarray(values.T).data)
        lines.check_piece(len(piece))
        return parsed

    def _load_text(self, place: int, length: int) -> Piece:
        lines.check_piece(length)
        self._spare.seek(place)
        return self._parse(self._spare.read(length))

    def _load_numbers(self, place: int, shape: tuple[int, ...]) -> Piece:
        columns: Array = np.empty(shape[::-1])
        self._spare.seek(place)
        self._spare.readinto(columns.data)  # type: ignore[attr-defined]
        return b"", columns.T


def _rows(parsed: Piece) -> int:
    """The fewest that the piece holds."""
    return 0 if parsed[1] is None else len(parsed[1])
