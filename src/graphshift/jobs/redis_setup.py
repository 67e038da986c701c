"""Connect to a Redis, and check that it can be trusted with jobs."""

import logging
from contextlib import suppress
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from graphshift.errors import ConfigurationError
from graphshift.jobs.store import TIMEOUT

log = logging.getLogger(__name__)

PREFIX = "graphshift:"
CHANNEL = f"{PREFIX}changes"
OLDEST_VERSION = 7  # The first whose scripts can ask what their user may do.

# Each command of the store and of Celery, with as many arguments as Redis wants. K is a key.
_COMMANDS = (
    "TIME, GET K, MGET K, SET K 0, DEL K, RENAME K K, EXPIRE K 0, PERSIST K, HGET K 0, HGETALL K, "
    "HSET K 0 0, HDEL K 0, HINCRBYFLOAT K 0 0, ZADD K 0 0, ZREM K 0, ZCARD K, ZRANGEBYLEX K - +, "
    "ZREVRANGEBYLEX K + -, RPUSH K 0, LINDEX K 0, LLEN K, LPUSH K 0, BRPOP K 0, MULTI, EXEC, PING"
)
_MAY = "return redis.acl_check_cmd(unpack(ARGV))"


def connect(url: str, timeout: float) -> Any:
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


def check_setup(client: Any) -> None:
    """Raise `ConfigurationError` with the reason, or a `RedisError` while Redis is away."""
    try:
        _check_server(client.info())
        _check_rights(client)
    except redis.AuthenticationError:
        raise ConfigurationError("Redis refused the password in the URL.") from None
    except redis.ResponseError as error:
        if str(error).startswith("BUSY"):  # With another program's script.
            raise
        raise ConfigurationError(
            f"Redis refused to be checked ({error}). graphshift needs a single server, whose "
            "user may run INFO and scripts."
        ) from None


def _check_server(info: dict[str, Any]) -> None:
    """Hosted services leave fields out of INFO."""
    version = str(info.get("redis_version", OLDEST_VERSION))
    if int(version.partition(".")[0]) < OLDEST_VERSION:
        raise ConfigurationError(f"This is Redis {version}. Use {OLDEST_VERSION} or later.")
    if info.get("cluster_enabled"):
        raise ConfigurationError(
            "This Redis is in cluster mode, which cannot change a job and its indexes in one "
            "step. Use a single server, with --cluster-enabled no."
        )
    if info.get("role") == "slave":
        raise ConfigurationError("This Redis is a replica. Give the URL of its primary.")
    policy = info.get("maxmemory_policy", "")
    if policy.startswith("allkeys") and info.get("maxmemory") != 0:
        raise ConfigurationError(
            "This Redis drops keys when it is full, which would lose jobs. "
            "Start it with --maxmemory-policy noeviction."
        )
    if not policy:
        log.warning("Redis does not say if it drops keys: its maxmemory-policy must be noeviction")
    if not info.get("aof_enabled"):
        log.warning("Redis may lose jobs if it stops: start it with --appendonly yes")


def _check_rights(client: Any) -> None:
    may = client.register_script(_MAY)
    commands = [
        [f"{PREFIX}probe" if word == "K" else word for word in command.split()]
        for command in _COMMANDS.split(",")
    ]
    if denied := [words[0] for words in commands if not may(args=words)]:
        raise ConfigurationError(
            f"The Redis user may not run {', '.join(denied)}. Give it the rights "
            f"~{PREFIX}* &{PREFIX}* +@all -@dangerous +info."
        )
    if not (may(args=["PUBLISH", CHANNEL, ""]) and may(args=["SUBSCRIBE", CHANNEL])):
        log.warning("Replies may come a second late: give the Redis user &%s*", PREFIX)
