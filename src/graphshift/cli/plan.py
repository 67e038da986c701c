"""`graphshift plan`: what an experiment would need, before it is run."""

from pathlib import Path
from typing import Any

import click

from graphshift.cli.exits import ExitCode
from graphshift.cli.flags import LazyCommand, flag, option_flags


def _flags() -> list[click.Parameter]:
    from graphshift.planning.records import PlanOptions

    return [
        click.Argument(
            ["files"], nargs=-1, required=True, type=click.Path(exists=True, path_type=Path)
        ),
        *option_flags(PlanOptions),
        flag("next", is_flag=True, help="FILES is a saved result: rank the nodes to perturb next."),
        flag("nodes", metavar="FILE", help="The labels of the nodes, one to a line."),
        flag("json", is_flag=True, help="Print the plan as JSON."),
        flag("server", metavar="URL", help="Plan on this service, not in this process."),
        flag("api_key", metavar="KEY", help="The key of the service; best set as a variable."),
    ]


@click.command(cls=LazyCommand, flags=_flags)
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

    \b
    Exit codes: 0 identifiable, 4 not identifiable, 2 bad input, 1 any other failure.
    """
    if next:
        click.echo(_next_targets(files), nl=False)
        return
    arguments = _tables(files) | {name: value for name, value in flags.items() if value is not None}
    if server:
        from graphshift.client import Client

        with Client(server, api_key) as client:
            answer = client.plan(**arguments)
    else:
        from graphshift import api
        from graphshift.cli.progress import progress_bar

        with progress_bar("Reading the files") as progress:
            answer = api.plan(**arguments, progress=progress)
    click.echo(answer.model_dump_json(indent=2) if json else answer.summary())
    if not answer.identifiable:
        raise click.exceptions.Exit(ExitCode.NOT_IDENTIFIABLE)


def _next_targets(files: tuple[Path, ...]) -> bytes:
    from graphshift.io.exports import as_csv
    from graphshift.result import Result

    if len(files) > 1:
        raise click.UsageError("--next takes one result.")
    targets = Result.load(files[0]).next_targets()
    return as_csv(("node", "settles"), ((t.node, round(t.settles, 3)) for t in targets))


def _tables(files: tuple[Path, ...]) -> dict[str, Any]:
    """Files are covariances whatever their names. Only in a folder do names tell them apart."""
    from graphshift.cli.files import sort_files

    processes, single = sort_files(files) if len(files) == 1 else ([], {})
    if "bundle" in single:
        return {"bundle": single["bundle"]}
    if len(files) > 1 or not files[0].is_dir():
        return {"input_covariances": files}
    # Tables whose names tell nothing were taken for observations.
    untold = all(process.keys() == {"observations"} for process in processes)
    field = "observations" if untold else "input_covariance"
    return {"input_covariances": [p.get(field) for p in processes], "nodes": single.get("nodes")}
