"""The service, called from Python as if it were the library."""

import io
import uuid
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, Self
from urllib.parse import quote

import httpx

from graphshift.aliases import Progress, no_progress
from graphshift.connection import CONNECT, FIRST_CONTACT, REPLY, Connection, error_of
from graphshift.data.dataset import Dataset
from graphshift.errors import (
    NoResultError,
)
from graphshift.io import read_arguments, read_model
from graphshift.io.results import load_result
from graphshift.io.wire import dump_problem, sends_rows
from graphshift.options import Options
from graphshift.planning.records import Plan, PlanOptions
from graphshift.planning.request import plan_form, read_proposal
from graphshift.process import Process
from graphshift.result import Result

LONG_POLL = 30.0  # Seconds: below the minute after which proxies drop a silent connection.
PROGRESS_POLL = 0.5  # Seconds: often enough for a progress bar.
CHECKED_A_SECOND = 5e6  # Bytes of a job that a busy service checks before it replies.


class Client:
    """A graphshift service at `url`. The key defaults to the variable GRAPHSHIFT_API_KEY.

    A request that fails for a passing cause is repeated for up to `patience` seconds.
    """

    def __init__(self, url: str, api_key: str | None = None, *, patience: float = 60.0) -> None:
        self._connection = Connection(url, api_key, patience)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.http.close()

    def infer(
        self,
        processes: Iterable[Process | Mapping[str, Any]] = (),
        *,
        name: str | None = None,
        send_rows: bool | None = None,
        progress: Progress = no_progress,
        **arguments: Any,
    ) -> Result:
        """`graphshift.infer`, with its arguments, as a job of this `name`. Tables are read here.

        `send_rows` says whether samples may leave this machine beside their moments. By default
        they do only for a request that needs them, such as a `table`: see `sends_rows`.
        """
        problem, options = read_arguments(processes, **arguments)
        named = replace(problem, name=name or problem.name)
        return self.solve(named, options, progress, send_rows=send_rows)

    def plan(
        self, input_covariances: Any = (), *, nodes: Any = None, bundle: Any = None, **options: Any
    ) -> Plan:
        """`graphshift.plan` on the server. The tables are read here."""
        guess = read_model(options, PlanOptions)
        proposal = read_proposal(input_covariances, nodes=nodes, bundle=bundle)
        reply = self.request("POST", "/v1/plan", files=plan_form(proposal, guess))
        record = self._connection.document(reply, "identifiable")
        return Plan.model_validate(record | {"repairs": proposal.repairs})

    def solve(
        self,
        problem: Dataset,
        options: Options,
        progress: Progress = no_progress,
        *,
        send_rows: bool | None = None,
    ) -> Result:
        """Submit a job and wait for its result. An interrupt cancels the job."""
        job_id = self.submit(problem, options, send_rows=send_rows)
        try:
            return self.result(job_id, progress)
        except KeyboardInterrupt:
            with suppress(httpx.HTTPError):
                self._connection.http.post(f"{_path(job_id)}/cancel", timeout=FIRST_CONTACT)
            raise

    def submit(
        self, problem: Dataset, options: Options | None = None, *, send_rows: bool | None = None
    ) -> str:
        """Queue a job and return its id. However often this is retried, there is one job."""
        options = options or Options()
        rows = sends_rows(problem, options) if send_rows is None else send_rows
        bundle = dump_problem(problem, rows)
        reply = self.request(
            "POST",
            "/v1/jobs",
            headers={"Idempotency-Key": uuid.uuid4().hex},
            # As a file, since httpx sends bytes in a time that grows with the square of their size.
            files={"bundle": ("problem.npz", io.BytesIO(bundle))},
            timeout=httpx.Timeout(REPLY + len(bundle) / CHECKED_A_SECOND, connect=CONNECT),
            data={"options": options.model_dump_json(exclude_unset=True), "name": problem.name},
        )
        return str(self._connection.document(reply, "id")["id"])

    def job(self, job_id: str, wait: float = 0) -> dict[str, Any]:
        """The state of a job, after waiting up to `wait` seconds for it to end."""
        return self._connection.document(
            self.request("GET", _path(job_id), params={"wait": wait}), "status"
        )

    def result(self, job_id: str, progress: Progress = no_progress) -> Result:
        """Wait for a job to end, and return its result or raise its error."""
        wait = LONG_POLL if progress is no_progress else PROGRESS_POLL
        while (job := self.job(job_id, wait))["status"] in ("queued", "running"):
            progress(job["stage"] or job["status"].capitalize(), job["progress"])
        if job["status"] == "cancelled":
            raise NoResultError(f"The job {job_id} was cancelled.")
        if job["error"]:
            raise error_of(job["error"])
        reply = self.request("GET", f"{_path(job_id)}/result", params={"format": "npz"})
        return load_result(reply.content, Result)

    def rename(self, job_id: str, name: str | None) -> None:
        self.request("PATCH", _path(job_id), json={"name": name})

    def cancel(self, job_id: str) -> None:
        self.request("POST", f"{_path(job_id)}/cancel")

    def delete(self, job_id: str) -> None:
        self.request("DELETE", _path(job_id))

    def request(self, method: str, path: str, **arguments: Any) -> httpx.Response:
        """One successful call of the HTTP API; a problem document is raised as its error."""
        return self._connection.request(method, path, **arguments)


def _path(job_id: str) -> str:
    return f"/v1/jobs/{quote(job_id, safe='')}"
