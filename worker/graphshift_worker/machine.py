"""What this machine, or this container's share of it, has to offer."""

import math
import os
import socket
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
    count = os.cpu_count() or 1
    quota, _, period = _read(_CGROUP / "cpu.max").partition(" ")
    return min(count, math.ceil(int(quota) / int(period))) if quota.isdigit() else count


def _read(path: Path) -> str:
    return path.read_text().strip() if path.exists() else ""
