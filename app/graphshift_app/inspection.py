"""How files would be paired and read, without starting a job."""

import io
import os
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import Any, Literal

from fastapi import APIRouter, Request
from pydantic import BaseModel, ConfigDict, Field

from graphshift.data.dataset import Dataset
from graphshift.errors import GraphshiftError, InvalidInputError
from graphshift.io import Upload, pair_files, read_parts
from graphshift.io.containers import CONTAINERS, is_hidden
from graphshift.io.messages import quote
from graphshift.io.names import has_table_suffix
from graphshift.io.reader import PROCESS_FIELDS
from graphshift.io.source import file_name, open_file
from graphshift.jobs.lifecycle import failure
from graphshift.jobs.records import Failure
from graphshift_app.problems import documented
from graphshift_app.uploads import receive

router = APIRouter(prefix="/v1", tags=["data"])

Parts = Sequence[tuple[str, Upload]]
Contents = Literal["known", "paired", "outputs", "series", "filter"]

UNSORTED = "file"  # The name of a part whose field is told by its file name.
_FORM = {
    "type": "object",
    "properties": {UNSORTED: {"type": "array", "items": {"type": "string", "format": "binary"}}},
}
_REQUEST = {
    "requestBody": {"required": True, "content": {"multipart/form-data": {"schema": _FORM}}}
}


class FileReport(BaseModel):
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)

    part: int = Field(description="The file's place among the parts of the request, from 0.")
    name: str
    field: str | None = Field(default=None, description="What it holds; null if it is not used.")
    processes: list[int] = Field(default=[], description="Those that it serves, counted from 1.")
    repairs: list[str] = Field(default=[], description="What was changed in reading it.")
    error: str | None = None


class Inspection(BaseModel):
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)

    files: list[FileReport]
    error: Failure | None = Field(default=None, description="The first fault; a job would get it.")
    contents: Contents | None = Field(
        default=None,
        description="Outputs with known input covariances, with paired inputs, or alone; a time "
        "series; or a known filter.",
    )
    nodes: list[str] = []
    samples: list[int | None] = Field(default=[], description="Of each process, or of the series.")
    repairs: list[str] = Field(default=[], description="Those that belong to no single file.")
    options: dict[str, Any] = Field(default={}, description="Those that the request sets.")


@router.post("/inspect", responses=documented(401, 403, 413, 422, 503), openapi_extra=_REQUEST)
async def inspect_files(request: Request) -> Inspection:
    """Pair `file` parts by their file names, and read them as a job would. Nothing is kept.

    It also takes the multipart form of a job, whose parts name their own fields. A fault in the
    data is part of the answer, beside the file that caused it.
    """
    async with receive(request) as body:
        return await body.run(lambda: inspect(body.parts))


def inspect(parts: Parts) -> Inspection:
    unsorted = {field == UNSORTED for field, _ in parts}
    if len(unsorted) != 1:
        raise InvalidInputError(
            f"Send a multipart form: either parts that are all named {UNSORTED}, or those of a job."
        )
    files = [FileReport(part=k, name=file_name(upload)) for k, (_, upload) in enumerate(parts)]
    try:
        if unsorted.pop():
            parts = _pair([upload for _, upload in parts], files)
        else:
            files = _named(parts, files)
        problem, options = read_parts(parts)
    except GraphshiftError as error:
        _blame(files, error.detail)
        return Inspection(files=files, error=failure(error.code, error.detail))
    loose = []
    for repair in problem.repairs:
        if found := _subject(files, repair):
            found[0].repairs.append(found[1])
        else:
            loose.append(repair)
    measurements = [problem.series] if problem.series else problem.processes
    return Inspection(
        files=files,
        contents=_contents(problem),
        nodes=list(problem.nodes),
        samples=[measurement.samples for measurement in measurements],
        repairs=loose,
        options=options.model_dump(mode="json", exclude_unset=True),
    )


def _named(parts: Parts, files: list[FileReport]) -> list[FileReport]:
    """Fill in the reports from the form of a job, and leave out its empty parts."""
    seen: Counter[str] = Counter()
    for (field, _), file in zip(parts, files, strict=True):
        seen[field] += 1
        file.field, file.processes = field, [seen[field]] * (field in PROCESS_FIELDS)
    return [file for file, (_, upload) in zip(files, parts, strict=True) if upload.size()]


def _pair(uploads: Sequence[Upload], files: list[FileReport]) -> Parts:
    """Fill in the reports from the file names, and return the form of that job."""
    # Only the folders below the one that they all share may say anything about a file.
    names = [upload.name for upload in uploads]
    shared = os.path.commonprefix(names).rfind("/") + 1  # noqa: RUF071 (cut back to a whole folder)
    places: dict[str, int] = {}
    for k, upload in enumerate(uploads):
        name = upload.name[shared:]
        # A folder holds other things too; a file that was chosen by itself is meant as data.
        stray = is_hidden(name) or ("/" in upload.name and not has_table_suffix(name))
        if not stray and places.setdefault(name, k) != k:
            raise InvalidInputError(f"Two files are named {quote(name)}. Rename one.")
    pairing = pair_files(places)
    tables = {name for process in pairing.processes for name in process.values()}
    if len(tables) == 1 and _is_container(uploads[places[only := tables.pop()]]):
        pairing.processes, pairing.single["bundle"] = [], only

    def part(field: str, name: str | None, *process: int) -> tuple[str, Upload]:
        if name is None:
            return field, Upload(field, io.BytesIO())
        files[places[name]].field = field
        files[places[name]].processes += process
        return field, uploads[places[name]]

    fields = {field: None for process in pairing.processes for field in process}
    return [part(field, name) for field, name in pairing.single.items()] + [
        part(field, process.get(field), k)
        for k, process in enumerate(pairing.processes, 1)
        for field in fields
    ]


def _is_container(upload: Upload) -> bool:
    with suppress(GraphshiftError), ExitStack() as files:  # The reader meets that fault again.
        return open_file(upload, files).format() in CONTAINERS
    return False


def _subject(files: Sequence[FileReport], message: str) -> tuple[FileReport, str] | None:
    """The file whose place a reader put in front of a message, and the rest of the message."""
    for file in files:
        for process in [f"process {k}, " for k in file.processes] or [""]:
            for ending in (f" ({file.name}): ", ": ", ", "):
                if file.field and message.startswith(place := f"{process}{file.field}{ending}"):
                    return file, message.removeprefix(place)
    return None


def _blame(files: Sequence[FileReport], detail: str) -> None:
    """Put a fault beside its file; else beside those of its process, or those that it quotes."""
    if found := _subject(files, detail):
        found[0].error = found[1]
        return
    for file in files:
        in_process = detail.startswith(tuple(f"process {k}: " for k in file.processes))
        if in_process or quote(file.name.rpartition("/")[2]) in detail:
            file.error = detail


def _contents(problem: Dataset) -> Contents:
    if not problem.processes:
        return "series" if problem.series else "filter"
    if any(process.cross_covariance is not None for process in problem.processes):
        return "paired"
    known = any(
        p.input_covariance is not None or p.input_mean is not None for p in problem.processes
    )
    return "known" if known else "outputs"
