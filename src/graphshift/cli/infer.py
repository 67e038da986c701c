"""`graphshift infer`: from files to a network."""

import gc
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from graphshift.cli.exits import ExitCode
from graphshift.cli.flags import LazyCommand, flag, option_flags
from graphshift.errors import InvalidInputError

if TYPE_CHECKING:
    from graphshift.data.dataset import Dataset
    from graphshift.options import Options

_LISTED_FILES = {
    "table": "All samples, with columns that say what each row is. May be repeated.",
    "series": "A T x N time series. Once for each run.",
}
_METAVARS = {"samples": "COUNT", "input_samples": "COUNT", "targets": "A,B", "label": "TEXT"}
_SINGLE_FILES = {
    "filter": "A known H.",
    "filter_error": "The standard errors of its entries; or one number for all.",
    "bundle": "A whole problem in one npz, MAT, xlsx or zip file.",
    "nodes": "The labels of the nodes, one to a line; or the labels themselves, as a,b,c.",
    "options": "Options as a JSON object; flags override them.",
}


def _flags() -> list[click.Parameter]:
    from graphshift.io.exports import FORMATS
    from graphshift.io.request import ProcessRequest
    from graphshift.options import Options

    per_process = [
        flag(
            name,
            multiple=True,
            metavar=_METAVARS.get(name, "FILE"),
            type=str if name in ("targets", "label") else click.Path(),
            help=f"{field.description} Once for each process.",
        )
        for name, field in ProcessRequest.model_fields.items()
    ]
    return [
        click.Argument(["files"], nargs=-1, type=click.Path(exists=True, path_type=Path)),
        flag(
            "out",
            "-o",
            multiple=True,
            type=click.Path(dir_okay=False, readable=False, writable=True, allow_dash=True),
            help=f"Where the result goes, by suffix: {', '.join(FORMATS)}. May be repeated.",
        ),
        flag(
            "format",
            type=click.Choice(FORMATS),
            default="csv",
            help="What goes to standard output, without --out or with '--out -'.",
        ),
        flag("server", metavar="URL", help="Solve on this service, not in this process."),
        flag("api_key", metavar="KEY", help="The key of the service; best set as a variable."),
        flag("name", metavar="TEXT", help="The name of the job on that service."),
        click.Option(
            ["--send-rows/--no-send-rows"],
            envvar="GRAPHSHIFT_SEND_ROWS",
            default=None,
            help="Whether the samples go to that service, or only their moments.",
        ),
        flag("quiet", "-q", is_flag=True, help="Print no summary."),
        *per_process,
        *(
            flag(name, multiple=True, metavar="FILE", type=click.Path(), help=help)
            for name, help in _LISTED_FILES.items()
        ),
        *(flag(name, metavar="FILE", help=help) for name, help in _SINGLE_FILES.items()),
        *option_flags(Options),
    ]


@click.command(cls=LazyCommand, flags=_flags)
def infer(
    files: tuple[Path, ...],
    out: tuple[str, ...],
    format: str,
    server: str | None,
    api_key: str | None,
    name: str | None,
    send_rows: bool | None,
    quiet: bool,
    **flags: Any,
) -> None:
    """Infer the network behind some files.

    FILES are one table of all samples, a folder, a bundle, a JSON request, or tables whose names
    tell what they hold, such as observations_1.csv and input_covariance_1.csv, or y1.csv and
    cx1.csv. Give other files with their flags. The summary goes to standard error.

    \b
    Exit codes: 0 reliable, 3 doubtful (the result is written),
    4 not identifiable, 2 bad input, 1 any other failure.
    """
    from graphshift.cli.progress import progress_bar
    from graphshift.io import export

    read = _reader(files, out, {k: v for k, v in flags.items() if v not in (None, ())})
    with progress_bar("Reading the files") as progress:
        problem, options = read()  # First, so that a bad file is named at once.
        if server:
            from graphshift.client import Client

            with Client(server, api_key) as client:
                named = replace(problem, name=name or problem.name)
                result = client.solve(named, options, progress, send_rows=send_rows)
        else:
            with _loading():
                from graphshift.solve import solve
            result = solve(problem, options, progress)

    for path in out or ["-"]:
        if path == "-":
            click.echo(export(result, format), nl=False)
        else:
            result.save(path)
    if not quiet:
        click.echo(result.summary(edges=0 if "-" in (out or "-") else 10), err=True)
    if result.verdict == "doubtful":
        raise click.exceptions.Exit(ExitCode.DOUBTFUL)


def _reader(
    files: tuple[Path, ...], out: tuple[str, ...], given: dict[str, Any]
) -> Callable[[], tuple["Dataset", "Options"]]:
    """Check the command line, and return the slow part: reading its files."""
    from graphshift.cli.files import is_request, sort_files
    from graphshift.io import read_options, read_problem
    from graphshift.io.reader import PROCESS_FIELDS
    from graphshift.io.request import group_fields

    repeated = (*PROCESS_FIELDS, *_LISTED_FILES)
    if is_request(files) and not given.keys() & {*repeated, *_SINGLE_FILES}:
        _check_out(out, [str(files[0])])
        return lambda: _read_request(files[0], given)
    processes, single = sort_files(files)
    flagged = {name: [v or None for v in given.pop(name)] for name in repeated if name in given}
    if "table" in single and "series" not in flagged and flagged.keys() & {*PROCESS_FIELDS}:
        processes = [{"observations": single.pop("table")}]
    columns = {name: [p.get(name) for p in processes] for name in set().union(*processes)}
    for name in (columns.keys() - {"label"}) & flagged.keys() | single.keys() & given.keys() - {
        "nodes",
        "options",
    }:
        raise InvalidInputError(f"Give {name} either among FILES or with its flag, not both.")
    for name in single.keys() & _LISTED_FILES.keys():
        found = single.pop(name)
        flagged[name] = [*([found] if isinstance(found, str) else found), *flagged.get(name, ())]
    columns |= flagged
    single |= {name: given.pop(name) for name in _SINGLE_FILES if name in given}
    if not columns and not single:
        raise click.UsageError("Give the files to read. `graphshift simulate` writes an example.")
    _check_out(out, [*single.values(), *(v for values in columns.values() for v in values if v)])
    if "," in (nodes := single.get("nodes", "")) and not os.path.exists(nodes):  # noqa: PTH110
        single["nodes"] = nodes.split(",")
    options = read_options(_saved_options(single.pop("options", None)) | given)
    arguments = group_fields(_spread(columns)) | single
    return lambda: (read_problem(**arguments, options=options), options)


def _read_request(path: Path, given: dict[str, Any]) -> tuple["Dataset", "Options"]:
    from graphshift.io import read_json
    from graphshift.io.messages import about
    from graphshift.limits import MAX_JSON_BYTES

    with about(str(path)), path.open("rb") as file:
        return read_json(file.read(MAX_JSON_BYTES + 1), given)


@contextmanager
def _loading() -> Iterator[None]:
    """Modules are never garbage: not searching them, now or at exit, shortens a small run."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _spread(columns: dict[str, list[Any]]) -> dict[str, list[Any]]:
    """A count that is given once holds for every process."""
    processes = max((len(v) for name, v in columns.items() if name not in _LISTED_FILES), default=0)
    return {
        name: values * processes if name.endswith("samples") and len(values) == 1 else values
        for name, values in columns.items()
    }


def _check_out(out: tuple[str, ...], sources: list[str]) -> None:
    """Before the work, so that none is lost."""
    from graphshift.io.exports import format_of

    for path in (Path(name).expanduser() for name in out if name != "-"):
        format_of(path)
        if not path.parent.is_dir() or not (path.exists() or os.access(path.parent, os.W_OK)):
            raise InvalidInputError(f"--out: {path.parent} is not a folder that can be written to.")
        if path.exists() and any(Path(s).exists() and path.samefile(s) for s in sources):
            raise InvalidInputError(f"--out: {path} is one of the inputs. Choose another name.")


def _saved_options(path: str | None) -> dict[str, Any]:
    from graphshift.io import read_options
    from graphshift.io.documents import read_document
    from graphshift.io.messages import about
    from graphshift.io.source import open_file

    if path is None:
        return {}
    with about(path), ExitStack() as files:
        return read_options(read_document(open_file(path, files))).model_dump(exclude_unset=True)
