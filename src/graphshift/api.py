"""The front door in Python."""

from collections.abc import Iterable, Mapping
from typing import Any, overload

from graphshift.aliases import Progress, no_progress
from graphshift.io import read_model, read_options, read_problem
from graphshift.planning.forecast import forecast
from graphshift.planning.records import Plan, PlanOptions
from graphshift.planning.request import read_proposal
from graphshift.planning.targets import Target
from graphshift.process import Process
from graphshift.result import Result
from graphshift.solve import solve


def infer(
    processes: Iterable[Process | Mapping[str, Any]] = (),
    *,
    nodes: Any = None,
    table: Any = None,
    filter: Any = None,
    filter_error: Any = None,
    series: Any = None,
    inputs: Any = None,
    bundle: Any = None,
    progress: Progress = no_progress,
    **options: Any,
) -> Result:
    """Infer the network from a `table`, `processes`, a time `series`, a `filter` or a `bundle`.

    A table is an array, a pandas frame or a path; `options` are the fields of `Options`.

    >>> result = infer(filter=[[1, 0, 0], [0.5, 1, 0], [0.25, 0.5, 1]], nodes=["a", "b", "c"])
    >>> result.nodes
    ('a', 'b', 'c')
    """
    checked = read_options(options)
    problem = read_problem(
        processes,
        nodes=nodes,
        table=table,
        filter=filter,
        filter_error=filter_error,
        series=series,
        inputs=inputs,
        bundle=bundle,
        options=checked,
    )
    return solve(problem, checked, progress)


@overload
def plan(input_covariances: Result) -> tuple[Target, ...]: ...
@overload
def plan(input_covariances: Any = (), **arguments: Any) -> Plan: ...
def plan(
    input_covariances: Any = (),
    *,
    nodes: Any = None,
    bundle: Any = None,
    progress: Progress = no_progress,
    **options: Any,
) -> Plan | tuple[Target, ...]:
    """Say whether these inputs identify a network, and how many samples each process needs.

    Give a table for each process, or a `bundle`. `options` are the fields of `PlanOptions`.
    Given a `Result`, it ranks the nodes that are best perturbed next.

    >>> plan([[1, 2, 3], [2, 4, 6]], density=0.3).identifiable
    False
    """
    if isinstance(input_covariances, Result):
        return input_covariances.next_targets()
    guess = read_model(options, PlanOptions)
    return forecast(read_proposal(input_covariances, nodes=nodes, bundle=bundle), guess, progress)
