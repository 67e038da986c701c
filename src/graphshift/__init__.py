"""Infer a directed network from signals that spread over it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from graphshift.api import infer as infer
    from graphshift.api import plan as plan
    from graphshift.client import Client as Client
    from graphshift.errors import GraphshiftError as GraphshiftError
    from graphshift.options import Options as Options
    from graphshift.planning.records import Plan as Plan
    from graphshift.process import Process as Process
    from graphshift.result import Result as Result

# Each name loads on first use, so that the command line and the client start without SciPy.
_HOMES = {
    "Client": "client",
    "GraphshiftError": "errors",
    "Options": "options",
    "Plan": "planning.records",
    "Process": "process",
    "Result": "result",
    "infer": "api",
    "plan": "api",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'graphshift' has no attribute {name!r}")
    return getattr(import_module(f"graphshift.{_HOMES[name]}"), name)
