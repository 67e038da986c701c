"""Whatever owners and workers do, in any order, each store agrees with a plain model of it."""

from collections import Counter
from itertools import count

import numpy as np
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from graphshift.errors import SolverError
from graphshift.io import read_problem
from graphshift.jobs.leases import MAX_LOSSES
from graphshift.options import Options

PROBLEM = read_problem(filter=np.tri(3))
WORKER = ("succeed", "fail", "release", "lose")
STEPS = st.tuples(
    st.sampled_from(["submit", "claim", "claim", "cancel", "delete", *WORKER]), st.integers(0, 3)
)
OWNERS = map(str, count())


@settings(
    max_examples=20,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],  # An example leaves no job.
)
@given(st.lists(STEPS, min_size=10, max_size=30))
def test_a_job_ends_once_and_its_indexes_counters_and_data_follow_it(jobs, steps):
    owner, leases, before = next(OWNERS), jobs.leases, Counter(jobs.store.tallies())
    status, current, losses, ended, claims = {}, {}, Counter(), Counter(), []
    for step, k in [("submit", 0), *steps]:
        if step == "submit":
            status[jobs.submit(owner, PROBLEM, Options()).id] = "queued"
        elif step == "claim":
            oldest = next((job for job in status if status[job] == "queued"), None)
            held = leases.claim("machine", 2**62)
            assert (held and held.job.id) == oldest
            if held:
                status[oldest], current[oldest] = "running", held
                claims.insert(0, held)
        elif step in WORKER and claims:  # Often with a lease that is no longer the current one.
            held = claims[k % len(claims)]
            if step == "succeed":
                leases.succeed(held, b"result", "reliable")
            elif step == "fail":
                leases.fail(held, SolverError("It stopped."))
            else:
                leases.release(held, lost=step == "lose")
            if status.get(job := held.job.id) == "running" and current[job] is held:
                losses[job] += step == "lose"
                is_failure = step == "fail" or losses[job] == MAX_LOSSES
                status[job] = (
                    "failed" if is_failure else "succeeded" if step == "succeed" else "queued"
                )
                ended[status[job]] += 1
        elif step not in WORKER and status:
            job = [*status][k % len(status)]
            getattr(jobs, step)(owner, job)
            if step == "delete":
                del status[job]
            elif status[job] in ("queued", "running"):
                status[job] = "cancelled"
                ended["cancelled"] += 1

        listed = jobs.page(owner, 100, "")[0]
        assert [(job.id, job.status) for job in reversed(listed)] == [*status.items()]
        for index in ("queued", "running"):
            assert jobs.store.count(index) == [*status.values()].count(index)

    counted = Counter(jobs.store.tallies()) - before
    assert all(
        counted[f"ended:{end}"] == ended[end] for end in ("succeeded", "failed", "cancelled")
    )
    for job in jobs.page(owner, 100, "")[0]:
        assert bool(jobs.store.blob(job.id, "problem")) != job.ended
        assert bool(jobs.store.blob(job.id, "result")) == (job.status == "succeeded")
        jobs.delete(owner, job.id)
