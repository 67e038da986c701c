"""The store that several machines share."""

import logging
import secrets
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from threading import Event
from typing import Any

import redis
from redis.exceptions import NoPermissionError, OutOfMemoryError

from graphshift.errors import ConfigurationError, UnavailableError
from graphshift.jobs.redis_setup import CHANNEL, PREFIX, check_setup, connect
from graphshift.jobs.store import PIECE, TIMEOUT, Change, pieces

log = logging.getLogger(__name__)

BULK_TIMEOUT = 30.0  # Seconds for one piece: under a large blob, Redis may wait for its disk.
STAGED_SECONDS = 600  # Until the pieces of a writer that died are dropped; each piece renews it.

# Compare, then run the commands in ARGV, each led by its length. A script does not roll back, so
# all that could fail is checked before the first write: the user's rights, and that each staged
# list is there. At `maxmemory`, Redis refuses a script only if its first write needs memory.
_COMMIT = """
if (redis.call('GET', KEYS[1]) or '') ~= ARGV[1] then return 0 end
local commands, at = {}, 4
while at <= #ARGV do
    local last = at + tonumber(ARGV[at])
    local command = {unpack(ARGV, at + 1, last)}
    if not redis.acl_check_cmd(unpack(command)) then
        return redis.error_reply('NOPERM the user may not run ' .. command[1])
    elseif command[1] == 'RENAME' and redis.call('LLEN', command[2]) == 0 then
        return redis.error_reply('ERR the pieces of a blob are gone')
    end
    table.insert(commands, command)
    at = last + 1
end
for _, command in ipairs(commands) do redis.call(unpack(command)) end
redis.pcall('PUBLISH', ARGV[2], ARGV[3])
return 1
"""
_PUSH_PAST_MAXMEMORY = "redis.call('DEL', KEYS[2]) return redis.call('RPUSH', KEYS[1], ARGV[1])"


class RedisStore:
    """A blob of one piece is a field of its record's hash. A larger one is a list of pieces."""

    def __init__(self, url: str) -> None:
        self._redis, self._bulk = connect(url, TIMEOUT), connect(url, BULK_TIMEOUT)
        self._commit = self._redis.register_script(_COMMIT)
        self._push_past_maxmemory = self._bulk.register_script(_PUSH_PAST_MAXMEMORY)
        self._checked = False
        with suppress(UnavailableError), _translated():  # Redis may come up later.
            check_setup(self._redis)
            self._checked = True

    def now(self) -> float:
        with _translated():
            seconds, microseconds = self._redis.time()
        return float(seconds + microseconds / 1e6)

    def read(self, keys: Sequence[str]) -> list[bytes | None]:
        with _translated():
            return list(self._redis.mget([f"{PREFIX}record:{key}" for key in keys])) if keys else []

    def commit(self, change: Change) -> bool:
        record = f"{PREFIX}record:{change.key}"
        # Leading with DEL lets accepted jobs run and end in a Redis that is full.
        commands: list[tuple[Any, ...]] = [] if change.needs_room else [("DEL", record)]
        if change.new is not None:
            commands.append(("SET", record, change.new))
        commands += [("ZREM", f"{PREFIX}index:{name}", entry) for name, entry in change.unindex]
        commands += [("ZADD", f"{PREFIX}index:{name}", 0, entry) for name, entry in change.index]
        commands += [("HINCRBYFLOAT", f"{PREFIX}tallies", *item) for item in change.tallies.items()]
        with _translated(), ExitStack() as staging:
            self._check_late()
            for name, blob in change.blobs.items():
                small, large = _blob_keys(change.key, name)
                if blob is None:
                    commands += [("HDEL", small, name), ("DEL", large)]
                elif len(blob) <= PIECE:
                    commands.append(("HSET", small, name, blob))
                else:
                    staged = staging.enter_context(self._staged(blob, change.needs_room))
                    commands += [("RENAME", staged, large), ("PERSIST", large)]
            words = [word for command in commands for word in (len(command), *command)]
            return bool(self._commit([record], [change.old or b"", CHANNEL, change.key, *words]))

    def blob(self, key: str, name: str) -> bytes | None:
        small, large = _blob_keys(key, name)
        with _translated():
            blob: bytes | None = self._bulk.hget(small, name)
            if blob is not None:
                return blob
            parts = [self._bulk.lindex(large, k) for k in range(self._bulk.llen(large))]
        return b"".join(parts) if parts and all(parts) else None  # It may go while it is read.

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

    def changes(self, wanted: Event) -> Iterator[str]:
        subscription = self._redis.pubsub(ignore_subscribe_messages=True)
        with _translated(), subscription, suppress(NoPermissionError):
            subscription.subscribe(CHANNEL)
            while True:
                if message := subscription.get_message(timeout=TIMEOUT):
                    yield message["data"].decode()

    @contextmanager
    def _staged(self, blob: bytes, needs_room: bool) -> Iterator[str]:
        """The key of a list that holds the blob. It goes with the block, unless it is renamed."""
        key = f"{PREFIX}staged:{secrets.token_hex(8)}"
        try:
            for count, piece in enumerate(pieces(blob), 1):
                if self._push(key, piece, needs_room) != count:
                    raise redis.ResponseError("the pieces of a blob are gone")
            yield key
        finally:
            with suppress(redis.RedisError):
                self._redis.delete(key)

    def _push(self, key: str, piece: memoryview, needs_room: bool) -> int:
        try:
            length, _ = (
                self._bulk.pipeline().rpush(key, piece).expire(key, STAGED_SECONDS).execute()
            )
        except OutOfMemoryError:
            if needs_room:
                raise
            length = self._push_past_maxmemory([key, f"{PREFIX}probe"], [piece])
            self._bulk.expire(key, STAGED_SECONDS)
        return int(length)

    def _check_late(self) -> None:
        """A Redis that was away at the start gets no job before it has passed the check."""
        if not self._checked:
            try:
                check_setup(self._redis)
            except ConfigurationError as error:
                log.error("store unfit", extra={"cause": error.detail})
                raise UnavailableError("The job store is set up wrongly: see the log.") from error
            self._checked = True


def _blob_keys(key: str, name: str) -> tuple[str, str]:
    return f"{PREFIX}blobs:{key}", f"{PREFIX}pieces:{key}:{name}"


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except redis.RedisError as error:
        log.warning("store unavailable", extra={"cause": str(error)})
        raise UnavailableError("The job store is away or full. Try again later.") from error
