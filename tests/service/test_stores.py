"""Large blobs, what is left of removed ones, and the ways in which a Redis can be set up."""

import socket
import threading
import time
from contextlib import closing, suppress
from dataclasses import replace

import httpx
import numpy as np
import pytest

from benchmarks.cluster import free_port, until
from graphshift.errors import ConfigurationError, SolverError, UnavailableError
from graphshift.io import read_problem
from graphshift.jobs.leases import MAX_LOSSES
from graphshift.jobs.redis_store import RedisStore
from graphshift.jobs.store import PIECE, Change
from graphshift.options import Options
from graphshift_app.watch import RECHECK
from tests.service.rig import Rig

LARGE = np.random.default_rng(0).bytes(20 * PIECE + 1)
NEW = Change(key="a", old=None, new=b"1", blobs={"problem": LARGE}, index=[("queued", "a")])
RIGHTS = ["~graphshift:*", "+@all", "-@dangerous", "+info"]


def user_url(cluster, *rights):
    cluster.redis_client.execute_command("ACL", "SETUSER", "lab", "on", ">secret", *rights)
    return cluster.redis_url.replace(f":{cluster.password}", "lab:secret")


@pytest.mark.parametrize("size", [PIECE, PIECE + 1, len(LARGE)])
def test_a_blob_comes_back_whole_and_goes_whole(jobs, size):
    store = jobs.store
    assert store.commit(replace(NEW, blobs={"problem": LARGE[:size], "options": b"{}"}))
    assert not store.commit(NEW)
    assert store.blob("a", "problem") == LARGE[:size]
    assert store.commit(Change(key="a", old=b"1", new=b"2", blobs={"problem": None}))
    assert [store.blob("a", name) for name in ("problem", "options")] == [None, b"{}"]


@pytest.mark.parametrize("nodes", [4, 400])
@pytest.mark.parametrize("ending", ["succeed", "fail", "cancel", "drop", "lose", "delete"])
def test_the_data_of_a_job_go_however_it_ends(jobs, store, cluster, tmp_path, ending, nodes):
    mark = np.float64(0.123456789)
    job = jobs.submit("owner", read_problem(filter=np.eye(nodes) + mark * np.tri(nodes)), Options())

    def is_kept():
        if store == "redis":
            kept = map(cluster.redis_client.dump, cluster.redis_client.keys())
        else:
            kept = (file.read_bytes() for file in (tmp_path / "data").iterdir())
        return any(mark.tobytes() in content for content in kept)

    assert is_kept()
    if ending == "drop":  # While it is queued.
        jobs.cancel("owner", job.id)
    for _ in range(MAX_LOSSES):
        if held := jobs.leases.claim("machine", 2**62):
            match ending:
                case "succeed":
                    jobs.leases.succeed(held, b"result", "reliable")
                case "fail":
                    jobs.leases.fail(held, SolverError("It stopped."))
                case "lose":
                    jobs.leases.release(held, lost=True)
                case _:
                    getattr(jobs, ending)("owner", job.id)
    assert not is_kept()


def test_a_large_blob_costs_redis_little_more_than_its_size(cluster):
    cluster.start_redis()
    store, redis = RedisStore(cluster.redis_url), cluster.redis_client
    before = redis.info()["used_memory"]
    assert store.commit(NEW)
    assert store.blob("a", "problem") == LARGE
    assert redis.info()["used_memory_peak"] - before < 1.5 * len(LARGE)
    assert not store.commit(NEW)
    assert {*map(redis.ttl, redis.scan_iter())} == {-1}  # Nothing is staged, or expires.


def test_a_full_redis_refuses_a_large_job_whole_but_takes_a_large_result(cluster):
    cluster.start_redis("--maxmemory", str(10 * PIECE))
    store = RedisStore(cluster.redis_url)
    with pytest.raises(UnavailableError):
        store.commit(replace(NEW, needs_room=True))
    assert not cluster.redis_client.keys()
    assert store.commit(NEW)
    assert store.blob("a", "problem") == LARGE


def test_a_commit_that_loses_a_right_changes_nothing(cluster):
    cluster.start_redis()
    store = RedisStore(user_url(cluster, *RIGHTS))
    user_url(cluster, "-zadd")
    with pytest.raises(UnavailableError):
        store.commit(NEW)
    assert not cluster.redis_client.keys()


def test_jobs_run_for_a_user_without_channels(tmp_path):
    # With this lease, only Celery's message starts a job.
    with closing(Rig("redis", tmp_path, workers=1, lease=10_000)) as rig:
        rig.start_redis()
        rig.start_api(redis=user_url(rig, *RIGHTS))
        for _ in range(3):
            rig.order().assert_succeeds_once(attempts=1)
        assert not rig.events("store unavailable") + rig.events("doorbell failed")


@pytest.mark.parametrize(
    ("denied", "reason"), [("-info", "INFO"), ("-@scripting", "scripts"), ("-rename", "RENAME")]
)
def test_a_user_who_lacks_a_right_is_refused_by_name(cluster, denied, reason):
    cluster.start_redis()
    with pytest.raises(ConfigurationError, match=reason):
        RedisStore(user_url(cluster, *RIGHTS, denied))


@pytest.mark.parametrize("database", ["0", "1"])
def test_cluster_mode_is_refused_even_if_redis_comes_up_later(cluster, caplog, database):
    url = cluster.redis_url[:-1] + database
    early = RedisStore(url)
    cluster.start_redis("--cluster-enabled", "yes", "--cluster-port", str(free_port()))
    with pytest.raises(ConfigurationError, match="cluster mode"):
        RedisStore(url)
    with pytest.raises(UnavailableError, match="set up wrongly"):
        early.commit(NEW)
    assert "cluster mode" in caplog.records[-1].cause


def test_an_info_without_memory_settings_gets_a_warning(cluster, caplog):
    """As of a hosted Redis: a relay misspells those fields."""
    cluster.start_redis()
    port = httpx.URL(cluster.redis_url).port

    def copy(source, sink):
        with suppress(OSError), source, sink:
            while data := source.recv(2**16):
                sink.sendall(data.replace(b"maxmemory", b"xaxxexory"))

    def relay():
        ends = listener.accept()[0], socket.create_connection(("127.0.0.1", port))
        threading.Thread(target=copy, args=ends, daemon=True).start()
        copy(*reversed(ends))

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=relay, daemon=True).start()
        url = cluster.redis_url.replace(f":{port}/", f":{listener.getsockname()[1]}/")
        assert RedisStore(url).commit(replace(NEW, blobs={}))
    assert "noeviction" in caplog.text


def test_an_abandoned_long_poll_stops_reading_the_store(tmp_path):
    with Rig("redis", tmp_path, workers=0, lease=10_000) as rig:

        def reads_in_a_while():
            before = rig.redis_client.info("commandstats")["cmdstat_mget"]["calls"]
            time.sleep(2 * RECHECK)
            return rig.redis_client.info("commandstats")["cmdstat_mget"]["calls"] - before

        job = rig.order()
        with socket.create_connection(("127.0.0.1", httpx.URL(rig.url).port)) as caller:
            caller.sendall(f"GET {job.url}?wait=3600 HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
            until(reads_in_a_while)
        until(lambda: reads_in_a_while() == 0, 60)
