"""Results that are made up, to show the page cases that are slow or rare to come by."""

from datetime import UTC, datetime

import numpy as np

from graphshift.estimate import FilterModel, FitTest
from graphshift.io import export
from graphshift.jobs.records import Job
from graphshift.options import Options
from graphshift.result import Edge, Residuals, Result


def made_up(nodes, edges, *, reasons=(), method="joint"):
    shift = np.zeros((len(nodes), len(nodes)))
    at = {label: k for k, label in enumerate(nodes)}
    for edge in edges:
        shift[at[edge.target], at[edge.source]] = edge.weight
    noise = np.random.default_rng(0).normal(0, 0.005, shift.shape)
    joint = method == "joint"
    return Result(
        nodes=tuple(nodes),
        filter=np.eye(len(nodes)) + shift / 2 + shift @ shift / 4 + noise,
        shift=shift,
        edges=tuple(edges),
        filter_model=FilterModel("polynomial", (1, 0.5, 0.25)) if joint else FilterModel(),
        residuals=Residuals((0.021, 0.034, 0.018), 1e-4, 0.002),
        fit_test=FitTest(1.0, 0.4, not reasons) if joint else None,
        verdict="doubtful" if reasons else "reliable",
        reasons=tuple(reasons),
        provenance={"options": Options(method=method).model_dump(mode="json"), "repairs": []},
    )


def large(size=1000, count=5000):
    rng = np.random.default_rng(0)
    nodes = [f"gene {k}" for k in range(size)]
    pairs = (divmod(int(k), size - 1) for k in rng.choice(size * (size - 1), count, replace=False))
    edges = [
        Edge(nodes[j], nodes[i + (i >= j)], rng.uniform(0.2, 1), 0.01, 10 ** -rng.uniform(3, 30))
        for j, i in pairs
    ]
    return made_up(nodes, edges)


def show(page, server, result):
    """Open a job whose replies come from here; the page itself is the server's."""
    job = Job(
        id="made-up",
        status="succeeded",
        nodes=len(result.nodes),
        options=result.provenance["options"],
        verdict=result.verdict,
        created_at=datetime.now(UTC),
    )
    event, content = f"data: {job.model_dump_json()}\n\n", export(result, "json")
    page.route("**/v1/jobs/made-up/events", lambda route: route.fulfill(body=event))
    page.route("**/v1/jobs/made-up/result", lambda route: route.fulfill(body=content))
    page.goto(f"{server}/#/jobs/made-up")
    page.locator(".frame:not([aria-busy])").wait_for()
