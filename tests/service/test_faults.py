"""Every accepted job ends once, with the result of an undisturbed run."""

import time

import psutil
import pytest

from benchmarks.cluster import is_gone, until
from benchmarks.soak import soak
from tests.service.rig import EXAMPLE, LEASE, Rig, assert_problem


def assert_unavailable(reply):
    assert_problem(reply, 503, "unavailable")
    assert int(reply.headers["retry-after"]) > 0


def test_a_killed_solver(rig):
    job = rig.order("hold")
    rig.kill(job.solver())
    job.assert_succeeds_once(attempts=2)


def test_a_killed_worker_takes_its_solver_along(rig):
    job, inside_lapack = rig.order("hold"), rig.order("lapack")
    solvers = [job.solver(), inside_lapack.solver()]
    rig.kill(solvers[0].parent())
    until(lambda: all(is_gone(solver) for solver in solvers), 5)
    rig.http.delete(inside_lapack.url)
    job.assert_succeeds_once(attempts=2)


def test_a_worker_that_wakes_after_its_lease_cannot_end_the_job(rig):
    job = rig.order("hold")
    worker = job.solver().parent()
    while True:  # A process that is frozen inside a write would lock SQLite for all.
        worker.suspend()
        if _can_write(rig):
            break
        worker.resume()
    job.release()
    until(lambda: job.state()["status"] == "queued")
    until(lambda: not rig.is_ready())
    worker.resume()
    job.assert_succeeds_once(attempts=2)


def _can_write(rig):
    reply = rig.http.post("/v1/jobs", json=EXAMPLE)
    return reply.is_success and rig.http.delete(reply.headers["location"]).is_success


@pytest.mark.parametrize(
    ("store", "children"), [("sqlite", False), ("sqlite", True), ("redis", True)]
)
def test_a_killed_api(rig, children):
    done = rig.order()
    rig.wait(done.id)
    running, queued = [rig.order("hold") for _ in range(2)], rig.order()
    for job in running:
        job.solver()
    family = rig.api.children(recursive=True)
    rig.kill(rig.api, children=children)
    until(lambda: all(is_gone(process) for process in family))
    rig.start_api()
    for job in running:
        job.assert_succeeds_once(attempts=2)
    for job in (done, queued):
        job.assert_succeeds_once(attempts=1)


@pytest.mark.parametrize(("store", "order"), [("sqlite", "kill-solver"), ("redis", "kill-worker")])
def test_a_job_that_kills_its_worker_fails_after_three_attempts_and_alone(rig, order):
    killer, neighbour = rig.order(order), rig.order("hold")
    neighbour.solver()
    killer.release()
    until(lambda: 3 in [job.state()["attempts"] for job in (killer, neighbour)])
    neighbour.release()
    job = rig.wait(killer.id)
    assert (job["status"], job["attempts"], job["error"]["code"]) == ("failed", 3, "worker_lost")
    assert "memory" in job["error"]["detail"]
    assert rig.wait(neighbour.id)["status"] == "succeeded"


def test_redis_restarts_or_fills(tmp_path):
    with Rig("redis", tmp_path, workers=2) as rig:
        ending, running = rig.order("hold"), rig.order("hold")
        queued = rig.order()
        ending.solver(), running.solver()
        rig.kill(rig.redis)
        ending.release()  # Its result has nowhere to go.
        assert_unavailable(rig.http.post("/v1/jobs", json=EXAMPLE))
        assert_unavailable(rig.http.get("/readyz"))
        assert rig.http.get("/healthz").status_code == 200
        time.sleep(1.5 * LEASE)
        rig.start_redis()
        for job in (ending, queued, running):
            job.assert_succeeds_once(attempts=1)

        accepted = [rig.order("hold") for _ in range(3)]
        rig.redis_client.config_set("maxmemory", 1)
        assert_unavailable(rig.http.post("/v1/jobs", json=EXAMPLE))
        for job in accepted:
            job.assert_succeeds_once(attempts=1)
        assert rig.http.delete(accepted[0].url).status_code == 204
        rig.redis_client.config_set("maxmemory", 0)
        rig.order().assert_succeeds_once(attempts=1)
        assert rig.metric("jobs_submitted_total") == 7
        assert rig.password not in "".join(rig.lines)


def test_the_disk_fills(tmp_path):
    """A limit of zero on file sizes fails every write, as a full disk does, and needs no root."""

    def limit_files(size):
        for process in [rig.api, *rig.processes("graphshift_worker")]:
            process.rlimit(psutil.RLIMIT_FSIZE, (size, psutil.RLIM_INFINITY))

    with Rig("sqlite", tmp_path, workers=1) as rig:
        running, queued = rig.order("hold"), rig.order()
        running.solver()
        limit_files(0)
        running.release()
        assert_unavailable(rig.http.post("/v1/jobs", json=EXAMPLE))
        assert_unavailable(rig.http.post("/v1/jobs", files={"series": b"1,2\n" * 10**5}))
        until(lambda: not rig.is_ready())
        limit_files(psutil.RLIM_INFINITY)
        for job in (running, queued):
            job.assert_succeeds_once(attempts=1)
        assert len(rig.http.get("/v1/jobs").json()["jobs"]) == 2


def test_a_short_soak(store, tmp_path):
    report = soak(store, tmp_path, jobs=12, lease=LEASE, kill_every=2, seed=1)
    assert sum(report.kills.values()) > 0
    assert (report.lost, report.doubled, report.wrong) == ([], 0, 0)
