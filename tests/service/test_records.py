"""What is stored: for how long, in what format, and who may change it."""

import base64
import io
import json
import shutil
import sqlite3
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import orjson
import pytest

from benchmarks.cluster import until
from graphshift import Result, infer
from graphshift.errors import UnavailableError
from graphshift.io import read_json, read_problem
from graphshift.io.wire import dump_problem
from graphshift.jobs import sqlite_store
from graphshift.jobs.doorbell import Doorbell
from graphshift.jobs.lifecycle import Jobs
from graphshift.jobs.settings import Settings
from graphshift.jobs.store import Change
from tests.service.rig import EXAMPLE, Rig

STORED = Path(__file__).with_name("stored")
JOB = read_json(orjson.dumps(EXAMPLE))
ROOM = 10**10  # Bytes of memory that fit any job here.
RESULT = json.loads((STORED / "result.json").read_text())
CHAIN = {("a", "b"), ("b", "c"), ("c", "d")}


def chain_of(record):
    return {(edge["source"], edge["target"]) for edge in record["edges"]}


def assert_holds(found, stored):
    """All that was stored is there, whatever has been added beside it."""
    if isinstance(stored, dict):
        for name, value in stored.items():
            assert_holds(found[name], value)
    elif isinstance(stored, list):
        for own, value in zip(found, stored, strict=True):
            assert_holds(own, value)
    else:
        assert found == stored


@pytest.mark.parametrize("suffix", ["json", "npz"])
def test_a_result_of_the_first_release_opens_whole(suffix, tmp_path):
    result = Result.load(STORED / f"result.{suffix}")
    result.save(tmp_path / "again.json")
    assert_holds(json.loads((tmp_path / "again.json").read_text()), RESULT)
    assert result.confidence is None
    assert result.summary().startswith("Reliable")


@pytest.mark.parametrize("kind", ["known", "paired", "series", "filter"])
def test_a_problem_of_the_first_release_keeps_its_moments_and_its_answer(kind):
    path = STORED / f"problem-{kind}.npz"
    with (
        np.load(path) as first,
        np.load(io.BytesIO(dump_problem(read_problem(bundle=path)))) as now,
    ):
        numbers = np.concatenate([now[key] for key in now if key != "graphshift"])
        assert all(np.isin(first[key], numbers).all() for key in first if key != "graphshift")
    assert chain_of(infer(bundle=path).to_dict()) == CHAIN


def test_format_1_opens_and_later_jobs_expire_as_they_show(store, tmp_path):
    """stored/ holds each store as 0.1.0 left it: one job has succeeded and one is queued."""
    rig = Rig(store, tmp_path, workers=1, retention=1)
    try:
        if store == "redis":
            rig.start_redis()
            for command in json.loads((STORED / "format-1.redis.json").read_text()):
                words = (
                    base64.b64decode(w["base64"]) if isinstance(w, dict) else w for w in command
                )
                rig.redis_client.execute_command(*words)
        else:
            (tmp_path / "data").mkdir()
            with closing(sqlite3.connect(tmp_path / "data" / "jobs.sqlite3")) as database:
                database.executescript((STORED / "format-1.sql").read_text())
        rig.start_api()
        old = [rig.wait(job["id"]) for job in rig.http.get("/v1/jobs").json()["jobs"]]
        assert [(job["status"], job["expires_at"]) for job in old] == [("succeeded", None)] * 2

        new = rig.order()
        job = rig.wait(new.id)
        ended, expires = (datetime.fromisoformat(job[at]) for at in ("finished_at", "expires_at"))
        assert (job["retention"], expires - ended) == (1, timedelta(seconds=1))
        until(lambda: rig.http.get(new.url).status_code == 404)
        for job in old:  # They were promised no expiry.
            assert chain_of(rig.http.get(f"/v1/jobs/{job['id']}/result").json()) == CHAIN
        kept, queued = (
            rig.http.get(f"/v1/jobs/{job['id']}/result").json()
            for job in sorted(old, key=lambda job: job["created_at"])
        )
        assert_holds(kept, RESULT)
        assert queued["provenance"]["options"]["seed"] == 3
    finally:
        rig.close()


def test_a_backup_restores_results_and_unfinished_jobs(store, tmp_path):
    """As docs/deployment.md has it: `.backup` while SQLite runs, or a copy of a stopped Redis."""
    with Rig(store, tmp_path, workers=1) as rig:
        done, running, queued = rig.order(), rig.order("hold"), rig.order()
        running.solver()
        kept, backup = tmp_path / "data", tmp_path / "backup"
        if store == "redis":
            kept = tmp_path / "appendonlydir"
            rig.redis.terminate()
            rig.redis.wait()
            shutil.copytree(kept, backup)
        else:
            backup.mkdir()
            source, copy = (sqlite3.connect(at / "jobs.sqlite3") for at in (kept, backup))
            with closing(source), closing(copy):
                source.backup(copy)
        rig.kill(rig.api, children=True)
        shutil.rmtree(kept)
        backup.rename(kept)
        if store == "redis":
            rig.start_redis()
        rig.start_api()
        for job, attempts in [(done, 1), (running, 2), (queued, 1)]:
            job.assert_succeeds_once(attempts)


def test_only_the_current_lease_ends_a_job(jobs):
    job = jobs.submit("owner", *JOB)
    stale = jobs.leases.claim("machine", ROOM)
    assert jobs.leases.claim("machine", ROOM) is None
    jobs.leases.release(stale, lost=True)
    current = jobs.leases.claim("machine", ROOM)
    for held, result in [(stale, b"stale"), (current, b"first"), (current, b"second")]:
        jobs.leases.succeed(held, result, "reliable")
    assert jobs.result("owner", job.id) == b"first"
    assert jobs.store.tallies()["ended:succeeded"] == 1


def test_two_jobs_never_share_a_worker_on_their_last_attempts(jobs):
    first, second = jobs.submit("owner", *JOB), jobs.submit("owner", *JOB)
    for _ in range(2):
        for held in [jobs.leases.claim("machine", ROOM), jobs.leases.claim("machine", ROOM)]:
            jobs.leases.release(held, lost=True)
    fresh, held = jobs.submit("owner", *JOB), jobs.leases.claim("machine", ROOM)
    assert held.job.id == first.id
    assert jobs.leases.claim("machine", ROOM, [held]).job.id == fresh.id
    assert jobs.leases.claim("another", ROOM).job.id == second.id


def test_inputs_go_when_a_job_ends_and_the_rest_when_it_is_deleted(jobs):
    job = jobs.submit("owner", *JOB)
    jobs.leases.succeed(jobs.leases.claim("machine", ROOM), b"result", "doubtful")
    assert [jobs.store.blob(job.id, name) for name in ("problem", "options")] == [None, None]
    jobs.delete("owner", job.id)
    assert jobs.store.blob(job.id, "result") is None
    assert [jobs.store.count(name) for name in ("owner:owner", "queued", "running")] == [0, 0, 0]


def test_a_record_of_a_later_format_is_left_alone(jobs):
    later, present = jobs.submit("owner", *JOB), jobs.submit("owner", *JOB)
    (old,) = jobs.store.read([later.id])
    jobs.store.commit(Change(key=later.id, old=old, new=old.replace(b'"format":1', b'"format":2')))
    assert jobs.leases.claim("machine", ROOM).job.id == present.id
    with pytest.raises(UnavailableError, match="Upgrade"):
        jobs.get("owner", later.id)


def test_the_last_of_the_disk_is_kept_for_accepted_jobs(tmp_path, monkeypatch):
    jobs = Jobs(Settings(data_dir=tmp_path))
    job = jobs.submit("owner", *JOB)
    monkeypatch.setattr(sqlite_store, "RESERVE", 2**62)  # More than any disk has free.
    monkeypatch.setattr(sqlite_store, "RESERVED_SHARE", 1)
    with pytest.raises(UnavailableError, match="full"):
        jobs.submit("owner", *JOB)
    jobs.leases.succeed(jobs.leases.claim("machine", ROOM), b"result", "reliable")
    assert jobs.result("owner", job.id) == b"result"


def test_a_message_that_a_killed_worker_left_behind_blocks_no_other(tmp_path):
    """kombu moves a message to the temporary folder, and skips it if its name is taken there."""
    doorbell, names = Doorbell(Settings(data_dir=tmp_path)), set()
    for _ in range(2):
        doorbell.ring()
        doorbell.ring()
        (message,) = (tmp_path / "messages" / "in").iterdir()
        names.add(message.name)
        message.unlink()
    assert len(names) == 2


def test_celery_refuses_a_message_that_is_not_json(rig):
    redis = rig.redis_url if rig.store == "redis" else None
    doorbell = Doorbell(Settings(data_dir=rig.folder / "data", redis=redis))
    doorbell._celery.conf.task_serializer = "pickle"

    def refused():
        doorbell.ring()
        return any("ContentDisallowed" in line for line in rig.lines)

    until(refused, 30)
    rig.order().assert_succeeds_once(attempts=1)
