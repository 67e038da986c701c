"""Stopping jobs, and sharing a worker between them."""

import os
import signal
import time
from contextlib import suppress

import psutil
import pytest

from benchmarks.cluster import is_gone, until
from graphshift import system
from graphshift_worker.attempt import SILENT_GRACE, THREADED_NODES
from tests.service.rig import LEASE, Rig, known_filter, on_redis, on_sqlite

PROMISED_STOP = 2.0  # Seconds.


def test_cancel_stops_a_job_inside_lapack_and_small_jobs_pass_it(rig):
    huge = rig.order("lapack")
    solver, started = huge.solver(), time.monotonic()
    for small in [rig.order() for _ in range(3)]:
        small.assert_succeeds_once(attempts=1)
    time.sleep(max(0, started + 1.5 * LEASE - time.monotonic()))  # It outlives a lease.
    assert (huge.state()["status"], huge.state()["attempts"]) == ("running", 1)
    assert rig.http.post(f"{huge.url}/cancel").json()["status"] == "cancelled"
    until(lambda: is_gone(solver), PROMISED_STOP)
    assert huge.state()["status"] == "cancelled"


@on_redis
def test_time_limit_stops_a_job_inside_lapack(rig):
    job = rig.order("lapack", time_limit=2)
    solver = job.solver()
    until(lambda: is_gone(solver), 2 + PROMISED_STOP)
    assert rig.wait(job.id)["error"]["code"] == "time_limit"


@on_sqlite
def test_a_solver_that_has_made_progress_may_hand_in_its_network_after_the_limit(rig):
    job = rig.order("hold", time_limit=1)
    job.solver()
    assert rig.http.get(job.url, params={"wait": 1 + 2 * SILENT_GRACE}).json()["error"] is None
    job.release()
    assert rig.wait(job.id)["status"] == "succeeded"


def test_deleting_a_running_job_stops_it(rig):
    job = rig.order("hold")
    solver = job.solver()
    assert rig.http.delete(job.url).status_code == 204
    until(lambda: is_gone(solver), PROMISED_STOP)
    assert rig.http.get(job.url).status_code == 404


@on_redis
def test_a_lone_large_job_gets_the_cores_and_shares_them(rig):
    alone = f"threads {min(2, system.cores())}"
    shared = f"threads {min(2, max(1, system.cores() - 1))}"
    large = rig.order("hold", known_filter(THREADED_NODES))
    until(lambda: large.state()["stage"] == alone)
    small = rig.order("hold")
    until(lambda: (large.state()["stage"], small.state()["stage"]) == (shared, "threads 1"))
    small.assert_succeeds_once(attempts=1)
    until(lambda: large.state()["stage"] == alone)
    rig.http.delete(large.url)


def test_a_pinned_worker_shares_out_only_its_own_cores():
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(allowed)])
    try:
        assert system.cores() == 1
    finally:
        os.sched_setaffinity(0, allowed)


@pytest.mark.parametrize(
    ("store", "stop"),
    [("redis", signal.SIGTERM), ("sqlite", signal.SIGINT), ("redis", signal.SIGHUP)],
)
def test_a_signal_hands_jobs_back_and_leaves_no_process(rig, stop):
    job = rig.order("hold")
    job.solver()
    lost = rig.metric("attempts_lost_total")
    family = rig.api.children(recursive=True)
    with rig.http.stream("GET", f"{job.url}/events") as stream:
        # Ctrl-C and a closed terminal reach the whole process group; `kill`, one process.
        for process in [rig.api, *(family if stop != signal.SIGTERM else [])]:
            with suppress(psutil.NoSuchProcess):  # Its parent may have been quicker.
                process.send_signal(stop)
        assert stream.read().startswith(b"data: ")
    assert rig.api.wait(30) == 0
    assert all(is_gone(process) for process in family)
    assert until(lambda: rig.events("job queued", job=job.id, attempts=1))
    rig.start_api()
    job.assert_succeeds_once(attempts=2)
    assert rig.metric("attempts_lost_total") == lost


def test_separate_workers_share_the_queue_and_take_over_from_each_other(tmp_path):
    with Rig("redis", tmp_path, workers=0, lease=10) as rig:  # The default lease.
        assert not rig.is_ready()
        job = rig.order("hold")
        workers = {worker.pid: worker for worker in [rig.start_worker() for _ in range(3)]}
        until(rig.is_ready)
        rig.order().assert_succeeds_once(attempts=1)

        stopped = workers[job.solver(1).ppid()]
        stopped.terminate()
        assert stopped.wait(30) == 0
        solver = job.solver(2)
        assert rig.metric("attempts_lost_total") == 0

        rig.kill(workers[solver.ppid()])
        until(lambda: job.state()["attempts"] == 3, 15)
        assert is_gone(solver)
        job.assert_succeeds_once(attempts=3)
        until(lambda: rig.metric("workers_live") == 1)


def test_the_celery_message_alone_starts_a_job_without_redis(tmp_path):
    # With this lease, a worker looks for jobs unasked only every 1,000 seconds.
    with Rig("sqlite", tmp_path, workers=1, lease=10_000) as rig:
        for _ in range(3):
            rig.order().assert_succeeds_once(attempts=1)
