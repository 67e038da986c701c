"""Every call that differs between operating systems, and what this machine has to offer."""

import ctypes
import ipaddress
import math
import os
import signal
import socket
import sys
from contextlib import suppress
from pathlib import Path

from graphshift.errors import ConfigurationError

PR_SET_PDEATHSIG = 1  # From linux/prctl.h.
_CGROUP = Path("/sys/fs/cgroup")


def is_loopback(host: str | None) -> bool:
    with suppress(ValueError):
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    return False


def limit_memory(size: int) -> None:
    """Make this process fail past so many bytes, and leave no core. Only Linux enforces that."""
    if sys.platform == "linux":
        import resource

        inherited = resource.getrlimit(resource.RLIMIT_AS)[0]
        size = size if inherited < 0 else min(size, inherited)
        resource.setrlimit(resource.RLIMIT_AS, (size, size))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def require_posix() -> None:
    """The service stops its workers by signals. All that follows is for the service alone."""
    if sys.platform == "win32":
        raise ConfigurationError(
            "On Windows, run the service in WSL (wsl --install) or in Docker; "
            "`graphshift infer` and the Python library need neither."
        )


def stop_signals() -> list[signal.Signals]:
    """Ctrl-C, `kill`, and the closing of the terminal, unless `nohup` has turned that off."""
    hangup = [] if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN else [signal.SIGHUP]
    return [signal.SIGINT, signal.SIGTERM, *hangup]


def serve_parent(niceness: int) -> None:
    """Leave signals to the parent, give way to it, and on Linux die with it, even inside LAPACK."""
    for stop in stop_signals():
        signal.signal(stop, signal.SIG_IGN)
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    os.nice(niceness)


def allow_open_files(count: int) -> None:
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(count, hard)), hard))


def identity() -> str:
    """The same for all workers that share cores, even from different containers."""
    return _read(Path("/proc/sys/kernel/random/boot_id")) or socket.gethostname()


def memory() -> int:
    """The bytes of this machine, or of this container's share of it."""
    limits = [_read(_CGROUP / name) for name in ("memory.max", "memory/memory.limit_in_bytes")]
    total = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return min([total, *(int(limit) for limit in limits if limit.isdigit())])


def cores() -> int:
    """Those that this process may use: a scheduler pins it to some, and a container has a quota."""
    count = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    quota, period = _read(_CGROUP / "cpu.max").split() or [
        _read(_CGROUP / f"cpu/cpu.cfs_{name}_us") for name in ("quota", "period")
    ]
    return min(count, math.ceil(int(quota) / int(period))) if quota.isdigit() else count


def _read(path: Path) -> str:
    return path.read_text().strip() if path.exists() else ""
