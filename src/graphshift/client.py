"""The service, called from Python as if it were the library."""

import os
import time
import uuid
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, Self
from urllib.parse import quote

import httpx

from graphshift.aliases import Progress, no_progress
from graphshift.data.dataset import Dataset
from graphshift.errors import (
    GraphshiftError,
    InvalidInputError,
    NoResultError,
    TooLargeError,
    UnauthorizedError,
    UnavailableError,
)
from graphshift.io import read_options, read_problem
from graphshift.io.messages import clip
from graphshift.io.request import read_model
from graphshift.io.results import load_result
from graphshift.io.wire import dump_problem, sends_rows
from graphshift.options import Options
from graphshift.planning.records import Plan, PlanOptions
from graphshift.planning.request import plan_form, read_proposal
from graphshift.process import Process
from graphshift.result import Result
from graphshift.system import is_loopback

LONG_POLL = 30.0  # Seconds: below the minute after which proxies drop a silent connection.
PROGRESS_POLL = 0.5  # Seconds: often enough for a progress bar.
TIMEOUT = httpx.Timeout(120, connect=10)  # The reply to a large upload waits for its checks.
FIRST_PAUSE, LONGEST_PAUSE = 0.1, 5.0  # Seconds between retries, doubling from one to the other.
FIRST_CONTACT = 3.0  # Seconds: a server that has never answered is more likely a wrong address.
_PASSING = (429, 502, 503, 504)  # A full queue, or a server that is restarting behind a proxy.


class Client:
    """A graphshift service at `url`. The key defaults to the variable GRAPHSHIFT_API_KEY.

    A request that fails for a passing cause is repeated for up to `patience` seconds.
    """

    def __init__(self, url: str, api_key: str | None = None, *, patience: float = 60.0) -> None:
        key = (api_key or os.environ.get("GRAPHSHIFT_API_KEY", "")).strip()
        if not (key.isascii() and key.isprintable()):
            raise InvalidInputError("The API key holds characters that no key can have.")
        try:
            address = httpx.URL(url if "://" in url else f"http://{url}")
            self._http = httpx.Client(
                base_url=address,
                # Given a transport, httpx ignores http_proxy, whose loopback is not this machine's.
                transport=httpx.HTTPTransport() if is_loopback(address.host) else None,
                headers={"Authorization": f"Bearer {key}"} if key else {},
                timeout=TIMEOUT,
            )
        except httpx.InvalidURL as error:
            raise InvalidInputError(f"The server's address is not a URL: {error}.") from None
        if self._http.base_url.scheme not in ("http", "https") or not self._http.base_url.host:
            raise InvalidInputError("The server's address must look like http://localhost:8000.")
        self._patience = patience
        self._answered = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def infer(
        self,
        processes: Iterable[Process | Mapping[str, Any]] = (),
        *,
        nodes: Any = None,
        table: Any = None,
        filter: Any = None,
        filter_error: Any = None,
        series: Any = None,
        inputs: Any = None,
        bundle: Any = None,
        name: str | None = None,
        send_rows: bool | None = None,
        progress: Progress = no_progress,
        **options: Any,
    ) -> Result:
        """`graphshift.infer` on the server, as a job of this `name`. The tables are read here.

        `send_rows` says whether samples may leave this machine beside their moments. By default
        they do only for a request that needs them, such as a `table`: see `sends_rows`.
        """
        checked = read_options(options)
        problem = read_problem(
            processes,
            nodes=nodes,
            table=table,
            filter=filter,
            filter_error=filter_error,
            series=series,
            inputs=inputs,
            bundle=bundle,
            options=checked,
        )
        return self.solve(replace(problem, name=name), checked, progress, send_rows=send_rows)

    def plan(
        self, input_covariances: Any = (), *, nodes: Any = None, bundle: Any = None, **options: Any
    ) -> Plan:
        """`graphshift.plan` on the server. The tables are read here."""
        guess = read_model(options, PlanOptions)
        proposal = read_proposal(input_covariances, nodes=nodes, bundle=bundle)
        reply = self.request("POST", "/v1/plan", files=plan_form(proposal, guess))
        record = self._document(reply, "identifiable")
        record["repairs"] = proposal.repairs
        return Plan(**record)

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
                self._http.post(f"{_path(job_id)}/cancel", timeout=FIRST_CONTACT)
            raise

    def submit(
        self, problem: Dataset, options: Options | None = None, *, send_rows: bool | None = None
    ) -> str:
        """Queue a job and return its id. However often this is retried, there is one job."""
        options = options or Options()
        rows = sends_rows(problem, options) if send_rows is None else send_rows
        reply = self.request(
            "POST",
            "/v1/jobs",
            headers={"Idempotency-Key": uuid.uuid4().hex},
            files={"bundle": ("problem.npz", dump_problem(problem, rows))},
            data={"options": options.model_dump_json(exclude_unset=True), "name": problem.name},
        )
        return str(self._document(reply, "id")["id"])

    def job(self, job_id: str, wait: float = 0) -> dict[str, Any]:
        """The state of a job, after waiting up to `wait` seconds for it to end."""
        return self._document(self.request("GET", _path(job_id), params={"wait": wait}), "status")

    def result(self, job_id: str, progress: Progress = no_progress) -> Result:
        """Wait for a job to end, and return its result or raise its error."""
        wait = LONG_POLL if progress is no_progress else PROGRESS_POLL
        while (job := self.job(job_id, wait))["status"] in ("queued", "running"):
            progress(job["stage"] or job["status"].capitalize(), job["progress"])
        if job["status"] == "cancelled":
            raise NoResultError(f"The job {job_id} was cancelled.")
        if job["error"]:
            raise _error(job["error"])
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
        started, pause = time.monotonic(), FIRST_PAUSE
        while True:
            try:
                reply = self._http.request(method, path, **arguments)
            except httpx.HTTPError as cause:
                self._answered |= not isinstance(cause, httpx.ConnectError | httpx.ConnectTimeout)
                error: GraphshiftError = UnavailableError(
                    f"{self._address} does not answer ({clip(cause, 200) or type(cause).__name__})."
                    " Check the address, and that `graphshift serve` is running."
                )
            else:
                self._answered = True
                if reply.is_success:
                    return reply
                error = self._refusal(reply)
                if reply.status_code not in _PASSING:
                    raise error
                if (asked := reply.headers.get("Retry-After", "")).isdecimal():
                    pause = max(pause, float(asked))
            patience = self._patience if self._answered else min(self._patience, FIRST_CONTACT)
            if time.monotonic() + pause - started > patience:
                raise error
            time.sleep(pause)
            pause = min(2 * pause, LONGEST_PAUSE)

    @property
    def _address(self) -> str:
        return str(self._http.base_url.copy_with(userinfo=b"")).rstrip("/")

    def _refusal(self, reply: httpx.Response) -> GraphshiftError:
        try:
            return _error(self._document(reply, "code", "detail"))
        except UnavailableError as error:
            if reply.status_code == httpx.codes.REQUEST_ENTITY_TOO_LARGE:
                return TooLargeError(
                    f"A proxy in front of {self._address} refused the request as too large. Have "
                    "its body limit raised (client_max_body_size in nginx), or solve locally."
                )
            return error

    def _document(self, reply: httpx.Response, *keys: str) -> dict[str, Any]:
        with suppress(ValueError):
            if isinstance(document := reply.json(), dict) and document.keys() >= {*keys}:
                return document
        raise UnavailableError(
            f"{self._address} answered with status {reply.status_code}, but not as a graphshift "
            "service does. Check the address."
        )


def _path(job_id: str) -> str:
    return f"/v1/jobs/{quote(job_id, safe='')}"


def _error(document: Mapping[str, Any]) -> GraphshiftError:
    """The exception that the same failure raises locally."""
    kinds = {kind.code: kind for kind in reversed(GraphshiftError.__subclasses__())}
    detail = str(document["detail"])
    if document["code"] == UnauthorizedError.code:
        detail = "The service needs a valid API key. Set GRAPHSHIFT_API_KEY, or give api_key."
    error = kinds.get(document["code"], GraphshiftError)(detail)
    error.code = document["code"]
    return error
