"""A small simulated problem of each kind, as the files that a lab would hold."""

import io
import string
import tempfile
import zipfile
from enum import StrEnum
from functools import cache
from pathlib import Path

import numpy as np
from fastapi import APIRouter, Response

from graphshift.experiments import EXPERIMENTS, run_experiment
from graphshift.io.folders import write_experiment
from graphshift.simulate import random_graph
from graphshift.simulate.trials import Design, Trial
from graphshift_app.problems import documented

router = APIRouter(prefix="/v1", tags=["data"])

NODES = tuple(string.ascii_uppercase[:16])  # Few enough to follow every arrow.
DENSITY, SEED = 0.1, 5  # A connected network with a few cycles.
SAMPLES = 3_000  # Enough for every edge, in a download of about two megabytes.

Kind = StrEnum("Kind", list(EXPERIMENTS))  # type: ignore[misc]


@router.get(
    "/example",
    response_class=Response,
    responses={200: {"content": {"application/zip": {}}}} | documented(401, 403, 422),
)
def get_example(experiment: Kind = Kind["known"]) -> Response:
    """Simulated CSV files in a zip, which is a valid `bundle`.

    The examples `independent` and `white` need the `input_model` of that name.
    """
    download = {"Content-Disposition": f'attachment; filename="example-{experiment}.zip"'}
    return Response(_bundle(experiment.value), headers=download, media_type="application/zip")


def simulated(experiment: str) -> Trial:
    rng = np.random.default_rng(SEED)
    shift = random_graph(nodes=len(NODES), density=DENSITY, weighted=True, seed=rng)
    return run_experiment(experiment, shift, Design(samples=SAMPLES), rng)


@cache
def _bundle(experiment: str) -> bytes:
    content = io.BytesIO()
    with tempfile.TemporaryDirectory() as folder:
        write_experiment(simulated(experiment), NODES, Path(folder))
        with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for table in sorted(Path(folder).glob("*.csv")):
                archive.write(table, table.name)
    return content.getvalue()
