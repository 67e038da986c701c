"""The store that several machines share."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from graphshift.errors import ConfigurationError, UnavailableError
from graphshift.jobs.store import TIMEOUT, Change

log = logging.getLogger(__name__)

PREFIX = "graphshift:"
CHANNEL = f"{PREFIX}changes"
BULK_BYTES = 2**20  # A larger blob may need more than the usual time to cross the network.
BULK_TIMEOUT = 120.0  # Seconds; enough for the largest blob at 40 Mbit/s.

# Compare, then run the commands in ARGV, each led by its length. At `maxmemory`, Redis refuses a
# script only if its first write needs memory.
_COMMIT = """
if (redis.call('GET', KEYS[1]) or '') ~= ARGV[1] then return 0 end
local at = 2
while at <= #ARGV do
    local last = at + tonumber(ARGV[at])
    redis.call(unpack(ARGV, at + 1, last))
    at = last + 1
end
return 1
"""


class RedisStore:
    def __init__(self, url: str) -> None:
        self._redis, self._bulk = _connect(url, TIMEOUT), _connect(url, BULK_TIMEOUT)
        self._commit = self._redis.register_script(_COMMIT)
        with suppress(UnavailableError):  # Redis may come up later.
            self._check_setup()

    def now(self) -> float:
        with _translated():
            seconds, microseconds = self._redis.time()
        return float(seconds + microseconds / 1e6)

    def read(self, keys: Sequence[str]) -> list[bytes | None]:
        with _translated():
            return list(self._redis.mget([f"{PREFIX}record:{key}" for key in keys])) if keys else []

    def commit(self, change: Change) -> bool:
        record, blobs = f"{PREFIX}record:{change.key}", f"{PREFIX}blobs:{change.key}"
        # Leading with DEL lets accepted jobs run and end in a Redis that is full.
        commands: list[tuple[Any, ...]] = [] if change.needs_room else [("DEL", record)]
        if change.new is not None:
            commands.append(("SET", record, change.new))
        for name, blob in change.blobs.items():
            commands.append(("HDEL", blobs, name) if blob is None else ("HSET", blobs, name, blob))
        commands += [("ZREM", f"{PREFIX}index:{name}", entry) for name, entry in change.unindex]
        commands += [("ZADD", f"{PREFIX}index:{name}", 0, entry) for name, entry in change.index]
        commands += [("HINCRBYFLOAT", f"{PREFIX}tallies", *item) for item in change.tallies.items()]
        commands.append(("PUBLISH", CHANNEL, change.key))
        words = [word for command in commands for word in (len(command), *command)]
        size = sum(len(blob or b"") for blob in change.blobs.values())
        client = self._bulk if size > BULK_BYTES else self._redis
        with _translated():
            return bool(self._commit([record], [change.old or b"", *words], client))

    def blob(self, key: str, name: str) -> bytes | None:
        with _translated():
            blob: bytes | None = self._bulk.hget(f"{PREFIX}blobs:{key}", name)
        return blob

    def scan(self, index: str, limit: int, after: str = "", *, reverse: bool = False) -> list[str]:
        first, last = ("+", "-") if reverse else ("-", "+")
        read = self._redis.zrevrangebylex if reverse else self._redis.zrangebylex
        with _translated():
            entries = read(
                f"{PREFIX}index:{index}", f"({after}" if after else first, last, 0, limit
            )
        return [entry.decode() for entry in entries]

    def count(self, index: str) -> int:
        with _translated():
            return int(self._redis.zcard(f"{PREFIX}index:{index}"))

    def tallies(self) -> dict[str, float]:
        with _translated():
            tallies = self._redis.hgetall(f"{PREFIX}tallies")
        return {name.decode(): float(value) for name, value in tallies.items()}

    def changes(self) -> Iterator[str]:
        with _translated(), self._redis.pubsub(ignore_subscribe_messages=True) as subscription:
            subscription.subscribe(CHANNEL)
            while True:
                if message := subscription.get_message(timeout=TIMEOUT):
                    yield message["data"].decode()

    def _check_setup(self) -> None:
        with _translated():
            try:
                info = self._redis.info()
            except redis.AuthenticationError:
                raise ConfigurationError("Redis refused the password in the URL.") from None
        if info["maxmemory"] and info["maxmemory_policy"].startswith("allkeys"):
            raise ConfigurationError(
                "This Redis drops keys when it is full, which would lose jobs. "
                "Start it with --maxmemory-policy noeviction."
            )
        if not info["aof_enabled"]:
            log.warning("Redis will lose jobs if it stops: start it with --appendonly yes")


def _connect(url: str, timeout: float) -> Any:
    with suppress(ValueError):  # Its text may quote the password.
        if url.startswith(("redis://", "rediss://")) and "password=" not in url:
            return redis.Redis.from_url(
                url,
                socket_timeout=timeout,
                socket_connect_timeout=TIMEOUT,
                socket_keepalive=True,
                retry=Retry(NoBackoff(), 0),  # A commit that is sent twice would report a clash.
            )
    raise ConfigurationError(
        "The Redis URL must read redis://[:PASSWORD@]HOST[:PORT][/DB], or rediss:// for TLS, "
        "with any special character of the password percent-encoded."
    )


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except redis.RedisError as error:
        log.warning("store unavailable", extra={"cause": str(error)})
        raise UnavailableError("The job store is away or full. Try again later.") from error
