"""What an operator sets. The command line gives each a flag and an environment variable."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote


def data_home() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "graphshift"


@dataclass(frozen=True, kw_only=True)
class Settings:
    host: str = "127.0.0.1"
    port: int = 8000
    data_dir: Path = field(default_factory=data_home)
    redis: str | None = field(default=None, repr=False)
    workers: int = 2  # The fewest with which a huge job holds up no small one.
    memory: float | None = None
    """Gigabytes that a worker's jobs may use together; None for all that it has."""
    lease: float = 10.0
    """Seconds of silence after which a worker counts as lost."""
    retention: float | None = None
    """Seconds for which an ended job is kept; None until its owner deletes it."""
    max_queued: int = 10_000
    api_keys: tuple[str, ...] = field(default=(), repr=False)
    cors_origins: tuple[str, ...] = ()
    log_level: str = "info"

    @property
    def secrets(self) -> list[str]:
        """The strings that no log may hold."""
        credentials = (self.redis or "").partition("://")[2].rpartition("@")[0]
        password = credentials.partition(":")[2]
        return [secret for secret in (*self.api_keys, password, unquote(password)) if secret]
