"""`graphshift plan`: what an experiment would need, before it is run."""

from pathlib import Path
from typing import Any

import click

from graphshift.cli.exits import ExitCode
from graphshift.cli.files import sort_files
from graphshift.cli.flags import flag, option_flags, server_flags
from graphshift.cli.infer import solved
from graphshift.cli.progress import progress_bar
from graphshift.cli.request import Request
from graphshift.io.exports import as_csv
from graphshift.planning.records import PlanOptions
from graphshift.result import Result

_PARAMETERS: list[click.Parameter] = [
    click.Argument(
        ["files"], nargs=-1, required=True, type=click.Path(exists=True, path_type=Path)
    ),
    *option_flags(PlanOptions),
    flag("next", is_flag=True, help="Rank the nodes to perturb next."),
    flag("nodes", metavar="FILE", help="The labels of the nodes, one to a line."),
    flag("json", is_flag=True, help="Print the plan as JSON."),
    *server_flags(),
]


@click.command(params=_PARAMETERS)
def plan(
    files: tuple[Path, ...],
    next: bool,
    json: bool,
    server: str | None,
    api_key: str | None,
    **flags: Any,
) -> None:
    """Say whether some inputs identify a network, and how many samples it takes.

    FILES are the input covariances, one for each process; or one folder or bundle of them.
    With --next, they are a saved result, or a table or other files that `infer` reads.

    \b
    Exit codes: 0 identifiable, 4 not identifiable, 2 bad input, 1 any other failure.
    """
    if next:
        click.echo(_next_targets(files, server, api_key), nl=False)
        return
    if flags["density"] is None:
        raise click.UsageError(
            "Give --density to plan from input covariances, or --next to rank the nodes to "
            "perturb from a table or a result."
        )
    arguments = _tables(files) | {name: value for name, value in flags.items() if value is not None}
    if server:
        from graphshift.client import Client

        with Client(server, api_key) as client:
            answer = client.plan(**arguments)
    else:
        from graphshift import api

        with progress_bar("Reading the files") as progress:
            answer = api.plan(**arguments, progress=progress)
    click.echo(answer.model_dump_json(indent=2) if json else answer.summary())
    if not answer.identifiable:
        raise click.exceptions.Exit(ExitCode.NOT_IDENTIFIABLE)


def _next_targets(files: tuple[Path, ...], server: str | None, api_key: str | None) -> bytes:
    is_saved = len(files) == 1 and files[0].suffix.lower() in (".json", ".npz")
    result = Result.load(files[0]) if is_saved else solved(Request(files, {}), server, api_key)
    rows = ((target.node, round(target.settles, 3)) for target in result.next_targets())
    return as_csv(("node", "settles"), rows)


def _tables(files: tuple[Path, ...]) -> dict[str, Any]:
    """Files are covariances whatever their names. Only in a folder do names tell them apart."""
    processes, single = sort_files(files) if len(files) == 1 else ([], {})
    if "bundle" in single:
        return {"bundle": single["bundle"]}
    if len(files) > 1 or not files[0].is_dir():
        return {"input_covariances": files}
    # Tables whose names tell nothing were taken for observations, or a lone one for the table.
    untold = all(process.keys() <= {"observations", "label"} for process in processes)
    tables = [
        process.get("observations" if untold else "input_covariance") for process in processes
    ]
    return {"input_covariances": tables or single.get("table", ()), "nodes": single.get("nodes")}
