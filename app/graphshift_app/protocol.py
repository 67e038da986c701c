"""HTTP by h11, which bounds the size of headers; httptools, if installed, would not."""

import asyncio
import threading
from typing import cast

from uvicorn.protocols.http.h11_impl import H11Protocol

READ_BYTES = 2**20  # With asyncio's quarter of this, receiving an upload costs twice as much.


class _Buffer(threading.local):
    """One for all the connections of an event loop: h11 copies each read before the next."""

    def __init__(self) -> None:
        self.view = memoryview(bytearray(READ_BYTES))


_BUFFER = _Buffer()


class LargeReads(H11Protocol, asyncio.BufferedProtocol):
    def get_buffer(self, sizehint: int) -> memoryview:
        return _BUFFER.view

    def buffer_updated(self, nbytes: int) -> None:
        self.data_received(cast(bytes, _BUFFER.view[:nbytes]))
