"""The web page in a real Chromium, for its tests and its benchmark."""

import io
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.cluster import PATIENCE, Cluster
from graphshift.estimate import FilterModel, FitTest, Reason
from graphshift.io.results import dump_result
from graphshift.jobs.lifecycle import Jobs
from graphshift.jobs.records import Record
from graphshift.jobs.settings import Settings
from graphshift.options import Options
from graphshift.record import Edge, Residuals
from graphshift.result import Result

LAPTOP = {"width": 1366, "height": 768}
KEY = "the-key-of-the-lab"
DRAWN = ".frame:not([aria-busy])"  # The network, once it is laid out.


@contextmanager
def chromium() -> Iterator[Browser]:
    """The system's Chromium; where there is none, the one of `playwright install`."""
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=path, args=["--disable-gpu"]) as browser,
    ):
        yield browser


class Stage(Cluster):
    """A real API with a key. The caller plays its worker, and so decides how each job goes."""

    def __init__(self, folder: Path) -> None:
        super().__init__("sqlite", folder, workers=0, api_keys=KEY)
        self.http.headers["Authorization"] = f"Bearer {KEY}"
        self.jobs = Jobs(Settings(data_dir=folder / "data", lease=10 * PATIENCE))

    def queue(self, nodes: int = 2) -> str:
        content = io.BytesIO()
        np.save(content, np.eye(nodes))
        reply = self.http.post("/v1/jobs", files={"filter": ("filter.npy", content)})
        return reply.raise_for_status().json()["id"]

    def claim(self, job_id: str) -> Record:
        """Start this job, and any that were left in the queue before it."""
        while (held := self.jobs.leases.claim("stage", 2**62)).job.id != job_id:
            pass
        return held

    def finish(self, held: Record, result: Result) -> None:
        self.jobs.leases.succeed(held, dump_result(result), result.verdict)

    def visit(self, page: Page, job_id: str | None = None) -> None:
        """Open the form or a job, and give the key unless the tab has it."""
        page.goto(f"{self.url}/#/jobs/{job_id}" if job_id else self.url)
        if not page.evaluate("sessionStorage.length"):
            page.get_by_label("API key").fill(KEY)
            page.keyboard.press("Enter")

    def show(self, page: Page, result: Result) -> None:
        job_id = self.queue(len(result.nodes))
        self.finish(self.claim(job_id), result)
        self.visit(page, job_id)
        page.locator(DRAWN).wait_for()


def made_up(nodes: Sequence[str], edges: Sequence[Edge], reasons: Sequence[Reason] = ()) -> Result:
    """A result that was never solved for, to show a case that is slow or rare to come by."""
    shift = np.zeros((len(nodes), len(nodes)))
    at = {label: k for k, label in enumerate(nodes)}
    for edge in edges:
        shift[at[edge.target], at[edge.source]] = edge.weight
    noise = np.random.default_rng(0).normal(0, 0.005, shift.shape)
    return Result(
        nodes=tuple(nodes),
        filter=np.eye(len(nodes)) + shift / 2 + shift @ shift / 4 + noise,
        shift=shift,
        edges=tuple(edges),
        filter_model=FilterModel("polynomial", (1, 0.5, 0.25)),
        residuals=Residuals((0.021, 0.034, 0.018), 1e-4, 0.002),
        fit_test=FitTest(1.0, 0.4, True),
        verdict="doubtful" if reasons else "reliable",
        reasons=tuple(reasons),
        provenance={"options": Options().model_dump(mode="json"), "repairs": []},
    )


def random_result(size: int = 1000, count: int = 5000) -> Result:
    rng = np.random.default_rng(0)
    nodes = [f"gene {k}" for k in range(size)]
    pairs = (divmod(int(k), size - 1) for k in rng.choice(size * (size - 1), count, replace=False))
    edges = [
        Edge(nodes[j], nodes[i + (i >= j)], rng.uniform(0.2, 1), 0.01, 10 ** -rng.uniform(3, 30))
        for j, i in pairs
    ]
    return made_up(nodes, edges)


def with_confidence(result: Result, doubts: np.ndarray) -> Result:
    """The same with every pair graded: the listed edges are sure, and the rest have `doubts`."""
    confidence = np.where(result.shift, 1.0, doubts)
    weight = np.where(result.shift, result.shift, doubts)
    return replace(
        result, confidence=confidence, score=confidence, weight=weight, std_error=doubts / 10
    )
