"""Receive a request's body within the limits, and work on it off the event loop.

async with receive(request) as body:
    problem, options = await body.run(body.read)
"""

import asyncio
import hashlib
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from tempfile import SpooledTemporaryFile
from typing import BinaryIO, TypeVar, cast

from anyio import CapacityLimiter, to_thread
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header
from starlette.exceptions import HTTPException
from starlette.requests import Request

from graphshift import limits
from graphshift.data.dataset import Dataset
from graphshift.errors import InvalidInputError, TooLargeError, UnavailableError
from graphshift.io import Upload, read_json, read_parts
from graphshift.io.messages import quote
from graphshift.io.names import has_table_suffix
from graphshift.options import Options

log = logging.getLogger(__name__)
T = TypeVar("T")

SMALL = 2**22  # Bytes: the most that counts as a small body.
BATCH = 2**22  # Bytes handed to a thread at a time: with fewer, the handing over is felt.
IN_MEMORY = 2**16  # Bytes of a part that need no file.
STALLED_SECONDS = 60.0  # As long as nginx waits between two reads of a body.
MAX_PATH = 1024  # Bytes; a longer part is no file name.
MAX_PARTS = 2_000  # Each may hold an open file. More processes go in a bundle or a table.

# Few bodies are read at once, to bound memory; large ones never hold up small ones, or polling.
_SMALL_READERS, _LARGE_READERS = CapacityLimiter(4), CapacityLimiter(2)
_LARGE_JSON = CapacityLimiter(1)


@dataclass
class Body:
    """A JSON text, or the parts of a multipart form in order, as (field name, content)."""

    json: bytes | None = None
    parts: list[tuple[str, Upload]] = field(default_factory=list)
    size: int = 0
    fingerprint: str | None = None
    """A digest of the content alone: a client draws a new boundary for each try."""

    async def run(self, work: Callable[[], T]) -> T:
        readers = _SMALL_READERS if self.size <= SMALL else _LARGE_READERS
        return await to_thread.run_sync(work, limiter=readers)

    def read(self) -> tuple[Dataset, Options]:
        return read_parts(self.parts) if self.json is None else read_json(self.json)


@asynccontextmanager
async def receive(request: Request, fingerprinted: bool = False) -> AsyncIterator[Body]:
    """The body, whose temporary files last until the block ends."""
    kind, parameters = parse_options_header(request.headers.get("content-type"))
    with ExitStack() as files:
        form = _Form(files, fingerprinted)
        try:
            if kind.lower() == b"multipart/form-data":
                await form.receive(request, parameters.get(b"boundary", b""))
                yield form.body
            else:  # Any other type is JSON: `curl -d` names a form.
                async with _json(request, _temporary_file(files), fingerprinted) as body:
                    yield body
        except FormParserError as error:
            raise InvalidInputError(f"The multipart body is malformed: {error}") from error
        except OSError as error:  # From spooling a part, or from unpacking one.
            log.warning("upload not kept", extra={"cause": str(error)})
            raise UnavailableError("The service has no room for this upload just now.") from error
        finally:
            if form.body.size > SMALL:  # Freeing a large file would hold up the event loop.
                await to_thread.run_sync(files.close)


@asynccontextmanager
async def _json(request: Request, file: BinaryIO, fingerprinted: bool) -> AsyncIterator[Body]:
    """A large body waits on disk for its turn, since parsing takes many times its size."""
    async for batch in _batches(request, limits.MAX_JSON_BYTES, "JSON"):
        await to_thread.run_sync(file.writelines, batch)
    body = Body(size=file.tell())

    def load() -> None:
        file.seek(0)
        body.json = file.read()
        body.fingerprint = hashlib.sha256(body.json).hexdigest() if fingerprinted else None

    async with _LARGE_JSON if body.size > SMALL else nullcontext():
        await body.run(load)
        try:
            yield body
        finally:
            body.json = None


async def _batches(request: Request, limit: int, kind: str) -> AsyncIterator[list[bytes]]:
    """The body, a few chunks at a time. One that announces more than `limit` is refused unread."""

    def check(size: int) -> None:
        if size > limit:
            raise TooLargeError(
                f"A {kind} body may hold {limit / 2**20:,.0f} MiB. Send covariances in place of "
                "observations; the Python client and `graphshift infer --server` do that for you."
            )

    check(int(request.headers.get("content-length", 0)))
    chunks, received, passed = [], 0, 0
    stream = request.stream()
    while chunk := await _next_chunk(stream):
        chunks.append(chunk)
        received += len(chunk)
        check(received)
        if received - passed >= BATCH:
            yield chunks
            chunks, passed = [], received
    yield chunks


async def _next_chunk(stream: AsyncIterator[bytes]) -> bytes:
    """Empty at the end of the body."""
    try:
        return await asyncio.wait_for(anext(stream, b""), STALLED_SECONDS)
    except TimeoutError:
        detail = f"Nothing of the body arrived for {STALLED_SECONDS:g} seconds"
        raise HTTPException(408, detail, {"Connection": "close"}) from None


class _Form:
    """Spools every part as bytes. Starlette's form would decode text parts, and cap them."""

    def __init__(self, files: ExitStack, fingerprinted: bool) -> None:
        self.body = Body()
        self._digests: list[hashlib._Hash] | None = [] if fingerprinted else None
        self._files = files
        self._name, self._value = bytearray(), bytearray()  # Of the header being read.
        self._disposition = b""
        self._complete = False

    async def receive(self, request: Request, boundary: bytes) -> None:
        parser = MultipartParser(
            boundary,
            {
                "on_header_field": lambda data, start, end: self._name.extend(data[start:end]),
                "on_header_value": lambda data, start, end: self._value.extend(data[start:end]),
                "on_header_end": self._end_header,
                "on_headers_finished": self._begin_part,
                "on_part_data": self._write,
                "on_part_end": self._end_part,
                "on_end": self._end,
            },
        )

        def write(batch: list[bytes]) -> None:
            for chunk in batch:
                self.body.size += len(chunk)
                parser.write(chunk)

        loop = asyncio.get_running_loop()
        writing = loop.create_future()  # Of the last batch, while the next one arrives.
        writing.set_result(None)
        try:
            async for batch in _batches(request, limits.MAX_UPLOAD_BYTES, "multipart"):
                await writing
                writing = loop.run_in_executor(None, write, batch)
        finally:
            await writing
        if not self._complete:
            raise InvalidInputError("The multipart body ends before its closing boundary.")

    def _end_header(self) -> None:
        if self._name.lower() == b"content-disposition":
            self._disposition = bytes(self._value)
        self._name.clear()
        self._value.clear()

    def _begin_part(self) -> None:
        if len(self.body.parts) == MAX_PARTS:
            raise TooLargeError(f"A request may hold {MAX_PARTS:,} parts. Send a bundle instead.")
        _, names = parse_options_header(self._disposition)
        self._disposition = b""
        if b"name" not in names:
            raise InvalidInputError(f"Part {len(self.body.parts) + 1} of the form has no name.")
        name = names[b"name"].decode(errors="replace")
        filename = names.get(b"filename", b"").decode(errors="replace")
        self.body.parts.append((name, Upload(filename or name, _temporary_file(self._files))))
        if self._digests is not None:
            self._digests.append(hashlib.sha256())

    def _write(self, data: bytes, start: int, end: int) -> None:
        if self._digests:
            self._digests[-1].update(memoryview(data)[start:end])
        self.body.parts[-1][1].file.write(memoryview(data)[start:end])

    def _end_part(self) -> None:
        name, upload = self.body.parts[-1]
        text = upload.rewound().read(MAX_PATH).decode(errors="replace")
        upload.file.seek(0)
        if upload.name == name != "name" and "\n" not in text and has_table_suffix(text):
            raise InvalidInputError(
                f"The part {quote(name)} holds {quote(text)}, the name of a file and not its "
                "content. With curl, put an @ before the name."
            )

    def _end(self) -> None:
        self._complete = True
        if self._digests is not None:
            named = zip(self.body.parts, self._digests, strict=True)
            content = b"".join(name.encode() + digest.digest() for (name, _), digest in named)
            self.body.fingerprint = hashlib.sha256(content).hexdigest()


def _temporary_file(files: ExitStack) -> BinaryIO:
    file = SpooledTemporaryFile(IN_MEMORY)  # noqa: SIM115
    files.callback(_discard, file)
    return cast(BinaryIO, file)


def _discard(file: "SpooledTemporaryFile[bytes]") -> None:
    with suppress(OSError):  # Closing flushes, which fails on a full disk.
        file.close()
