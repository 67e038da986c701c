"""What this machine, or this container's share of it, has to offer."""

import math
import os
import socket
import sys
from pathlib import Path

import psutil

_CGROUP = Path("/sys/fs/cgroup")


def identity() -> str:
    """The same for all workers that share cores, even from different containers."""
    return _read(Path("/proc/sys/kernel/random/boot_id")) or socket.gethostname()


def memory() -> int:
    limits = [_read(_CGROUP / name) for name in ("memory.max", "memory/memory.limit_in_bytes")]
    total: int = psutil.virtual_memory().total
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
