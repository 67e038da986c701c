"""The one exception root, with the stable codes that HTTP, the CLI and Python all show."""

from collections.abc import Sequence

LISTED_NODES = 8  # More would bury the message.


def list_nodes(names: Sequence[object]) -> str:
    """Positions or labels as part of a sentence, such as "nodes 'a', 'b' and 3 more"."""
    rest = f" and {len(names) - LISTED_NODES} more" if len(names) > LISTED_NODES else ""
    return f"node{'s' * (len(names) > 1)} {', '.join(map(repr, names[:LISTED_NODES]))}{rest}"


class GraphshiftError(Exception):
    """A failure with a stable `code`, and a `detail` that says what to change."""

    code = "internal_error"

    def __init__(self, detail: str) -> None:
        super().__init__(detail)
        self.detail = detail


class InvalidInputError(GraphshiftError):
    """The data or the options are malformed."""

    code = "invalid_input"


class TooLargeError(GraphshiftError):
    """The input is past a stated limit."""

    code = "too_large"


class NotIdentifiableError(GraphshiftError):
    """The data cannot determine the network.

    `nodes` are the positions at fault, counted from 0. They replace "{nodes}" in `detail`.
    """

    code = "not_identifiable"

    def __init__(self, detail: str, nodes: Sequence[int] = ()) -> None:
        self._template, self.nodes = detail, tuple(nodes)
        super().__init__(self._naming(self.nodes))

    def labelled(self, labels: Sequence[str]) -> "NotIdentifiableError":
        """The same error, with its nodes called by these labels."""
        return NotIdentifiableError(self._naming([labels[k] for k in self.nodes]))

    def _naming(self, names: Sequence[object]) -> str:
        return self._template.replace("{nodes}", list_nodes(names)) if names else self._template


class InfeasibleError(GraphshiftError):
    """No shift meets the constraints of the convex program."""

    code = "infeasible"


class SolverError(GraphshiftError):
    """A solver stopped short of its answer."""

    code = "solver_failed"


class TimeLimitError(GraphshiftError):
    """The job ran past its `time_limit`."""

    code = "time_limit"


class WorkerLostError(GraphshiftError):
    """Every attempt at the job ended with the death of its worker."""

    code = "worker_lost"


class UnauthorizedError(GraphshiftError):
    """The service needs an API key, and got none that it knows."""

    code = "unauthorized"


class ForbiddenError(GraphshiftError):
    """A service without keys was called under a foreign name, or by a foreign web page."""

    code = "forbidden"


class NotFoundError(GraphshiftError):
    """The caller has no such job."""

    code = "not_found"


class NoResultError(GraphshiftError):
    """The job has not succeeded."""

    code = "no_result"


class IdempotencyError(GraphshiftError):
    """The `Idempotency-Key` was used before, with another body."""

    code = "idempotency_conflict"


class QueueFullError(GraphshiftError):
    """The caller has too many jobs waiting."""

    code = "queue_full"


class UnavailableError(GraphshiftError):
    """The service cannot store or run a job just now."""

    code = "unavailable"


class ConfigurationError(GraphshiftError):
    """The service cannot start as it was set up."""

    code = "bad_configuration"
