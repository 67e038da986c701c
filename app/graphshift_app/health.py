"""Whether the service is alive, whether it can run a job, and its Prometheus metrics."""

from collections.abc import Iterator
from itertools import accumulate

from fastapi import APIRouter
from prometheus_client import CONTENT_TYPE_LATEST, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString
from starlette.responses import PlainTextResponse

from graphshift import errors
from graphshift.jobs.ledger import DURATION_BOUNDS
from graphshift.jobs.lifecycle import Jobs
from graphshift_app.context import Service
from graphshift_app.problems import documented

router = APIRouter(tags=["operation"], responses=documented(403))

# These are shown from zero: Prometheus sees no increase in the first sample of a series.
_ENDINGS = ("succeeded", "failed", "cancelled")
_FAILURES = tuple(
    kind.code
    for kind in (
        errors.GraphshiftError,
        errors.InfeasibleError,
        errors.InvalidInputError,
        errors.NotIdentifiableError,
        errors.SolverError,
        errors.TimeLimitError,
        errors.TooLargeError,
        errors.WorkerLostError,
    )
)


@router.get("/healthz")
async def alive() -> dict[str, str]:
    """The API answers."""
    return {"status": "alive"}


@router.get("/readyz", responses=documented(503))
def ready(service: Service) -> dict[str, str]:
    """The store answers, and a worker is alive."""
    if not service.jobs.roster.live():
        raise errors.UnavailableError("No worker is alive. Jobs are accepted, and wait for one.")
    return {"status": "ready"}


@router.get("/metrics", response_class=PlainTextResponse, responses=documented(401, 503))
def metrics(service: Service) -> PlainTextResponse:
    """Of the whole deployment: they are kept in the store, so any one API has them all."""
    text = generate_latest(_StoreCollector(service.jobs))
    return PlainTextResponse(text, media_type=CONTENT_TYPE_LATEST)


class _StoreCollector(Collector):
    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs

    def collect(self) -> Iterator[Metric]:
        store, workers = self._jobs.store, self._jobs.roster.live()
        tallies = store.tallies()
        for name, meaning, value in [
            ("queue_depth", "Jobs that wait for a worker.", store.count("queued")),
            ("jobs_running", "Jobs that a worker holds.", store.count("running")),
            ("workers_live", "Workers that are alive.", len(workers)),
            ("solvers_live", "Jobs that can run at once.", sum(w.solvers for w in workers)),
        ]:
            yield GaugeMetricFamily(f"graphshift_{name}", meaning, value)
        for name, meaning, tally in [
            ("jobs_submitted", "Jobs that were accepted.", "submitted"),
            ("attempts_lost", "Attempts whose worker died.", "lost"),
        ]:
            yield CounterMetricFamily(f"graphshift_{name}", meaning, tallies.get(tally, 0))
        for name, meaning, label, prefix, usual in [
            ("jobs_ended", "Jobs that ended.", "status", "ended:", _ENDINGS),
            ("job_failures", "Jobs that failed.", "code", "failed:", _FAILURES),
        ]:
            counter = CounterMetricFamily(f"graphshift_{name}", meaning, labels=[label])
            seen = {tally.removeprefix(prefix) for tally in tallies if tally.startswith(prefix)}
            for key in sorted(seen.union(usual)):
                counter.add_metric([key], tallies.get(prefix + key, 0))
            yield counter
        counts = accumulate(tallies.get(f"within:{bound}", 0) for bound in DURATION_BOUNDS)
        yield HistogramMetricFamily(
            "graphshift_job_duration_seconds",
            "From the start of a job's last attempt to its success.",
            buckets=list(zip(map(floatToGoString, DURATION_BOUNDS), counts, strict=True)),
            sum_value=tallies.get("seconds", 0),
        )
