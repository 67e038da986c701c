"""How many threads BLAS gets."""

from contextlib import AbstractContextManager, nullcontext
from functools import cache

from threadpoolctl import ThreadpoolController

THREADED_NODES = 200  # On smaller matrices, waking the threads costs more than they save.


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()  # It takes milliseconds to find the libraries.


def threads_for(nodes: int) -> AbstractContextManager[object]:
    """One thread for a small problem; a large one keeps what the process has."""
    return nullcontext() if nodes >= THREADED_NODES else _controller().limit(limits=1)
