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


def numpy_alone() -> AbstractContextManager[object]:
    """For a loop that calls NumPy and SciPy by turns. Their wheels each have a BLAS, and the idle
    threads of one spin on the cores that the other needs."""
    own = [lib.filepath for lib in _controller().lib_controllers if "scipy.libs" in lib.filepath]
    limited: AbstractContextManager[object] = _controller().select(filepath=own).limit(limits=1)
    return limited
