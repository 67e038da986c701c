"""How files would be paired and read, without starting a job."""

import io
import os
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import Any, Literal

from fastapi import APIRouter, Request
from pydantic import BaseModel, ConfigDict, Field

from graphshift.data.dataset import Dataset
from graphshift.errors import GraphshiftError, InvalidInputError
from graphshift.io import Upload, pair_files, read_problem
from graphshift.io.containers import CONTAINERS, Container, is_hidden
from graphshift.io.messages import quote
from graphshift.io.names import has_table_suffix
from graphshift.io.reader import PROCESS_FIELDS
from graphshift.io.request import arguments_of
from graphshift.io.source import file_name, open_file
from graphshift.jobs.records import Failure, failure
from graphshift.options import Options
from graphshift_app.openapi import FILE, form_body
from graphshift_app.preview import Preview, preview
from graphshift_app.problems import documented
from graphshift_app.uploads import receive

router = APIRouter(prefix="/v1", tags=["data"])

Parts = Sequence[tuple[str, Upload]]
Contents = Literal["known", "paired", "outputs", "perturbed", "series", "filter"]

UNSORTED = "file"  # The name of a part whose field is told by its file name.
_LABELLED = re.compile(r"^(process \d+) '.*?'(?=[,:] )")
_REQUEST = form_body({UNSORTED: {"type": "array", "items": FILE}})


class FileReport(BaseModel):
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)

    part: int = Field(description="The file's place among the parts of the request, from 0.")
    name: str
    field: str | None = Field(default=None, description="What it holds; null if it is not used.")
    processes: list[int] = Field(default=[], description="Those that it serves, counted from 1.")
    repairs: list[str] = Field(default=[], description="What was changed in reading it.")
    error: str | None = None
    preview: Preview | None = Field(default=None, description="Of a table, or the first series.")


class Inspection(BaseModel):
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)

    files: list[FileReport]
    error: Failure | None = Field(default=None, description="The first fault; a job would get it.")
    contents: Contents | None = Field(
        default=None,
        description="Outputs with known input covariances, with paired inputs, alone, or with "
        "the nodes that were perturbed; a time series; or a known filter.",
    )
    experiments: list[str] = Field(default=[], description="The kinds that a job would fit.")
    reading: str = Field(default="", description="One line on how the tables were read.")
    nodes: list[str] = []
    conditions: list[str] = Field(default=[], description="The label of each, a series last.")
    samples: list[int | None] = Field(default=[], description="Of each condition.")
    repairs: list[str] = Field(default=[], description="Those that belong to no single file.")
    options: dict[str, Any] = Field(default={}, description="Those that the request sets.")


@router.post("/inspect", responses=documented(401, 403, 413, 422, 503), openapi_extra=_REQUEST)
async def inspect_files(request: Request) -> Inspection:
    """Pair `file` parts by their file names, and read them as a job would. Nothing is kept.

    An `options` part may stand beside them, to say what the columns of a table are.
    It also takes the multipart form of a job, whose parts name their own fields. A fault in the
    data is part of the answer, beside the file that caused it.
    """
    async with receive(request) as body:
        return await body.run(lambda: inspect(body.parts))


def inspect(parts: Parts) -> Inspection:
    unsorted = {field == UNSORTED for field, _ in parts if field != "options"}
    if len(unsorted) != 1:
        raise InvalidInputError(
            f"Send a multipart form: either parts that are all named {UNSORTED}, or those of a job."
        )
    files = [FileReport(part=k, name=file_name(upload)) for k, (_, upload) in enumerate(parts)]
    uploads = [upload for _, upload in parts]
    options = Options()
    try:
        parts = _pair(parts, files) if unsorted.pop() else _named(parts, files)
        arguments, _ = arguments_of(parts)
        options = arguments["options"]
        for field in ("table", "series"):
            for file in [file for file in files if file.field == field][:1]:
                file.preview = preview(uploads[file.part], field, arguments["nodes"], options)
        problem = read_problem(**arguments)
    except GraphshiftError as error:
        _blame(files, error.detail)
        given = options.model_dump(mode="json", exclude_unset=True)
        return Inspection(files=files, error=failure(error.code, error.detail), options=given)
    loose = []
    for repair in problem.repairs:
        if found := _subject(files, repair):
            found[0].repairs.append(found[1])
        else:
            loose.append(repair)
    measured = [condition for condition in problem.conditions if condition.filter is None]
    return Inspection(
        files=files,
        contents=_contents(problem),
        experiments=_experiments(problem, options),
        reading=problem.reading,
        nodes=list(problem.nodes),
        conditions=[condition.label for condition in measured],
        samples=[condition.samples for condition in measured],
        repairs=loose,
        options=options.model_dump(mode="json", exclude_unset=True),
    )


def _named(parts: Parts, files: list[FileReport]) -> Parts:
    """Fill in the reports from the form of a job, and leave out those of its empty parts."""
    seen: Counter[str] = Counter()
    has_processes = any(field in ("observations", "output_covariance") for field, _ in parts)
    for (field, _), file in zip(parts, files, strict=True):
        seen[field] += 1
        file.field = field
        file.processes = [seen[field]] * (has_processes and field in PROCESS_FIELDS)
    files[:] = [file for file, (_, upload) in zip(files, parts, strict=True) if upload.size()]
    return parts


def _pair(parts: Parts, files: list[FileReport]) -> Parts:
    """Fill in the reports from the file names, and return the form of that job."""
    uploads = {k: upload for k, (field, upload) in enumerate(parts) if field == UNSORTED}
    # Only the folders below the one that they all share may say anything about a file.
    names = [upload.name for upload in uploads.values()]
    shared = os.path.commonprefix(names).rfind("/") + 1  # noqa: RUF071 (cut back to a whole folder)
    places: dict[str, int] = {}
    for k, upload in uploads.items():
        name = upload.name[shared:]
        # A folder holds other things too; a file that was chosen by itself is meant as data.
        stray = is_hidden(name) or ("/" in upload.name and not has_table_suffix(name))
        if not stray and places.setdefault(name, k) != k:
            raise InvalidInputError(f"Two files are named {quote(name)}. Rename one.")
    pairing = pair_files(places)
    tables = {name for process in pairing.processes for name in process.values()}
    if len(tables) == 1 and (whole := _container(uploads[places[only := tables.pop()]])):
        pairing.processes, pairing.single[whole] = [], only

    def part(field: str, name: str | None, *process: int) -> tuple[str, Upload]:
        if name is None:
            return field, Upload(field, io.BytesIO())
        files[places[name]].field = field
        files[places[name]].processes += process
        return field, uploads[places[name]]

    options = [(field, upload) for field, upload in parts if field != UNSORTED]
    for file in files:
        file.field = None if file.part in uploads else "options"
    single = [(f, name) for f, name in pairing.single.items() if not (options and f == "options")]
    fields = {field: None for process in pairing.processes for field in process}
    labels = [("label", Upload("", io.BytesIO(label.encode()))) for label in pairing.labels]
    return [
        *options,
        *(part(field, name) for field, name in single),
        *(part("series", name) for name in pairing.series),
        *(part(f, own.get(f), k) for k, own in enumerate(pairing.processes, 1) for f in fields),
        *(labels if fields else ()),
    ]


def _container(upload: Upload) -> str | None:
    """The field of a file that may hold several tables: a bundle, unless it holds just one."""
    field = None
    with suppress(GraphshiftError), ExitStack() as files:  # The reader meets that fault again.
        if (opened := open_file(upload, files)).format() in CONTAINERS:
            field = "bundle"
            members = Container(opened, files).members
            if len(members) == 1 and "table" in pair_files(members).single:
                field = "table"
    return field


def _subject(files: Sequence[FileReport], message: str) -> tuple[FileReport, str] | None:
    """The file whose place a reader put in front of a message, and the rest of the message."""
    message = _LABELLED.sub(r"\1", message)
    for ending in (" ({}): ", ": ", ", "):
        for file in files:
            for process in [f"process {k}, " for k in file.processes] or [""]:
                place = f"{process}{file.field}{ending.format(file.name)}"
                if file.field and message.startswith(place):
                    return file, message.removeprefix(place)
    return None


def _blame(files: Sequence[FileReport], detail: str) -> None:
    """Put a fault beside its file; else beside those of its process, or those that it quotes."""
    if found := _subject(files, detail):
        found[0].error = found[1]
        return
    for file in files:
        in_process = _LABELLED.sub(r"\1", detail).startswith(
            tuple(f"process {k}: " for k in file.processes)
        )
        if in_process or quote(file.name.rpartition("/")[2]) in detail:
            file.error = detail


def _experiments(problem: Dataset, options: Options) -> list[str]:
    from graphshift.experiments import experiments_of

    with suppress(GraphshiftError):  # A job says why, once the options are final.
        return [kind.name for kind, _ in experiments_of(problem, options.input_model)]
    return []


def _contents(problem: Dataset) -> Contents:
    if any(process.targets for process in problem.processes):
        return "perturbed"
    if not problem.processes:
        return "series" if problem.series else "filter"
    if any(process.cross_covariance is not None for process in problem.processes):
        return "paired"
    known = any(
        p.input_covariance is not None or p.input_mean is not None for p in problem.processes
    )
    return "known" if known else "outputs"
