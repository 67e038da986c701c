"""From tables, a JSON document or the parts of a form to a checked proposal."""

import io
import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, SkipValidation

from graphshift import limits
from graphshift.data.dataset import Dataset
from graphshift.errors import InvalidInputError
from graphshift.io import Upload, read_input_covariances, read_model
from graphshift.io.bundle import read_bundle
from graphshift.io.documents import read_document
from graphshift.io.matrices import ROUNDING
from graphshift.io.messages import about, quote
from graphshift.io.request import sort_parts
from graphshift.io.schema import parse_request
from graphshift.io.source import file_name, is_file
from graphshift.planning.records import PlanOptions, Proposal
from graphshift.process import Process

FIELD = "input_covariance"
SINGLE_PARTS = ("nodes", "bundle", "options")
_EXAMPLE: dict[str, Any] = {
    "nodes": ["a", "b", "c", "d"],
    "processes": [{FIELD: v} for v in ([9, 1, 4, 1], [1, 9, 4, 1], [1, 1, 4, 9])],
    "options": {"density": 0.3},
}


class PlannedProcess(BaseModel):
    model_config = ConfigDict(extra="forbid")

    input_covariance: Annotated[list[list[float]] | list[float], SkipValidation] = Field(
        description="N x N, or N variances."
    )


class PlanRequest(BaseModel):
    """The inputs that a lab could apply, and a guess at the network."""

    model_config = ConfigDict(
        extra="forbid", coerce_numbers_to_str=True, json_schema_extra={"examples": [_EXAMPLE]}
    )

    nodes: list[str] | None = Field(
        default=None, max_length=limits.MAX_NODES, description="The labels, in the tables' order."
    )
    processes: list[PlannedProcess] = Field(max_length=limits.MAX_PROCESSES)
    options: Annotated[PlanOptions, SkipValidation]


def read_proposal(
    input_covariances: Any = (), *, nodes: Any = None, bundle: Any = None
) -> Proposal:
    """Read, check and align a table for each process, or the input covariances in a bundle."""
    sources = _listed(input_covariances)
    if bool(sources) == (bundle is not None):
        raise InvalidInputError(f"Give either the {FIELD} of each process, or a bundle.")
    if bundle is None:
        for k, source in enumerate(sources, 1):
            if source is None:
                raise InvalidInputError(f"process {k}: it has no {FIELD}.")
        return Proposal(*read_input_covariances(sources, nodes))
    with about(f"bundle ({file_name(bundle)})"), ExitStack() as files:
        content = read_bundle(bundle, files)
        if isinstance(content, Dataset):
            arguments = {"processes": list(map(vars, content.processes)), "nodes": content.nodes}
            content = arguments, list(content.repairs)
        arguments, notes = content
        if not arguments["processes"]:
            raise InvalidInputError(f"it holds no {FIELD}.")
        labels = arguments.get("nodes") if nodes is None else nodes
        proposal = read_proposal(arguments["processes"], nodes=labels)
    return replace(proposal, repairs=(*notes, *proposal.repairs))


def _listed(given: Any) -> list[Any]:
    """One table for each process. A lone covariance must not pass for rows of variances."""
    if is_file(given) or hasattr(given, "columns") or isinstance(given, Process | Mapping):
        given = [given]
    with suppress(ValueError, TypeError):  # It may be ragged, or hold files.
        table = np.asarray(given, dtype=float)
        if table.size and table.ndim < 3 and table.shape == table.T.shape:
            given = [given] if np.allclose(table, table.T, rtol=ROUNDING, atol=0) else given
    if not isinstance(given, Iterable):
        raise InvalidInputError("input_covariances: give a list, with a table for each process.")
    fields = (vars(own) if isinstance(own, Process) else own for own in given)
    return [own.get(FIELD) if isinstance(own, Mapping) else own for own in fields]


def read_plan_json(body: bytes) -> tuple[Proposal, PlanOptions]:
    request = parse_request(body, PlanRequest)
    guess = read_model(request.options, PlanOptions)
    tables = [process.input_covariance for process in request.processes]
    for k, table in enumerate(tables, 1):
        if not isinstance(table, list):  # The readers would take text for a path.
            raise InvalidInputError(f"process {k}, {FIELD}: {quote(table)} is not an array.")
    return read_proposal(tables, nodes=request.nodes), guess


def read_plan_parts(parts: Sequence[tuple[str, Upload]]) -> tuple[Proposal, PlanOptions]:
    columns, single = sort_parts(parts, (FIELD,), SINGLE_PARTS)
    with about("options"):
        text = single.pop("options")
        values = read_document(text) if text else {}
    guess = read_model(values, PlanOptions)
    return read_proposal(columns.get(FIELD, ()), **single), guess


def plan_form(proposal: Proposal, guess: PlanOptions) -> list[tuple[str, tuple[str, io.BytesIO]]]:
    """The parts that `read_plan_parts` reads, as (field, (file name, content))."""
    parts = [
        ("options", ("options.json", io.BytesIO(guess.model_dump_json().encode()))),
        ("nodes", ("nodes.json", io.BytesIO(json.dumps(proposal.nodes).encode()))),
    ]
    for covariance in proposal.covariances:
        np.save(file := io.BytesIO(), covariance)
        parts.append((FIELD, (f"{FIELD}.npy", file)))
    return parts
