"""What no request and no live worker would do: recover lost jobs, and remove expired ones."""

import logging
import time
from typing import NoReturn

from graphshift.errors import UnavailableError
from graphshift.jobs.lifecycle import Jobs
from graphshift.jobs.store import Change

log = logging.getLogger(__name__)

BEATS_PER_LEASE = 10  # Renewals and sweeps in one lease: many may be late before a job is lost.
# It must really write, as a renewal does: a full disk takes a commit that changes nothing.
_PROBE = Change(key="reaper:probe", old=None, new=None, tallies={"sweeps": 1}, durable=False)


def reap(jobs: Jobs) -> NoReturn:
    """Sweep for ever. Every process of the service does, so any one of them is enough.

    While the store was away, or this machine asleep, no worker could renew its lease. So leases
    are judged only once the store has taken writes without a break for half of one.
    """
    lease = jobs.settings.lease
    steady_since = last_sweep = 0.0
    while True:
        try:
            jobs.store.commit(_PROBE)
            now = jobs.store.now()
            if abs(now - last_sweep) > lease / 2:
                steady_since = now
            if now - steady_since >= lease / 2:
                _recover(jobs, now)
            _expire(jobs, now)
            last_sweep = now
        except UnavailableError:
            last_sweep = 0.0
        except Exception:
            log.exception("sweep failed")
        time.sleep(lease / BEATS_PER_LEASE)


def _recover(jobs: Jobs, now: float) -> None:
    for record in jobs.ledger.walk("running"):
        if record.lease and record.lease.until < now:
            log.warning("lease ran out", extra={"job": record.job.id})
            jobs.leases.release(record, lost=True)
    jobs.roster.prune()


def _expire(jobs: Jobs, now: float) -> None:
    for record in jobs.ledger.walk("expiring"):
        if not record.job.expires_at or record.job.expires_at.timestamp() > now:
            return
        jobs.ledger.remove(record.job.id)
        log.info("job expired", extra={"job": record.job.id})
