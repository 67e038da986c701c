"""`graphshift infer`: from files to a network."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from graphshift.cli.exits import ExitCode
from graphshift.cli.flags import flag, server_flags
from graphshift.cli.progress import progress_bar
from graphshift.cli.request import Request, data_flags
from graphshift.errors import InvalidInputError
from graphshift.io import export
from graphshift.io.exports import FORMATS, format_of
from graphshift.result import Result

_PARAMETERS: list[click.Parameter] = [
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
    *server_flags(),
    flag("name", metavar="TEXT", help="The name of the job on that service."),
    click.Option(
        ["--send-rows/--no-send-rows"],
        envvar="GRAPHSHIFT_SEND_ROWS",
        default=None,
        help="Whether the samples go to that service, or only their moments.",
    ),
    flag("quiet", "-q", is_flag=True, help="Print no summary."),
    *data_flags(),
]


@click.command(params=_PARAMETERS)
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
    request = Request(files, flags)
    _check_out(out, request.sources)
    result = solved(request, server, api_key, name, send_rows)
    for path in out or ["-"]:
        if path == "-":
            click.echo(export(result, format), nl=False)
        else:
            result.save(path)
    if not quiet:
        click.echo(result.summary(edges=0 if "-" in (out or "-") else 10), err=True)
    if result.verdict == "doubtful":
        raise click.exceptions.Exit(ExitCode.DOUBTFUL)


def solved(
    request: Request,
    server: str | None,
    api_key: str | None,
    name: str | None = None,
    send_rows: bool | None = None,
) -> Result:
    with progress_bar("Reading the files") as progress:
        problem, options = request.read()  # Before the solver loads: a bad file is named at once.
        if not server:
            with _loading():
                from graphshift.solve import solve
            return solve(problem, options, progress)
        from graphshift.client import Client

        with Client(server, api_key) as client:
            named = replace(problem, name=name or problem.name)
            return client.solve(named, options, progress, send_rows=send_rows)


@contextmanager
def _loading() -> Iterator[None]:
    """Modules are never garbage: not searching them, now or at exit, shortens a small run."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _check_out(out: tuple[str, ...], sources: list[str]) -> None:
    """Before the work, so that none is lost."""
    for path in (Path(name).expanduser() for name in out if name != "-"):
        format_of(path)
        if not path.parent.is_dir() or not (path.exists() or os.access(path.parent, os.W_OK)):
            raise InvalidInputError(f"--out: {path.parent} is not a folder that can be written to.")
        if path.exists() and any(Path(s).exists() and path.samefile(s) for s in sources):
            raise InvalidInputError(f"--out: {path} is one of the inputs. Choose another name.")
