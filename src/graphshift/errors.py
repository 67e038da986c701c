"""The one exception root, with the stable codes that HTTP, the CLI and Python all show."""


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
    """The data cannot determine the network."""

    code = "not_identifiable"


class InfeasibleError(GraphshiftError):
    """No shift meets the constraints of the convex program."""

    code = "infeasible"


class SolverError(GraphshiftError):
    """A solver stopped short of its answer."""

    code = "solver_failed"


class TimeLimitError(GraphshiftError):
    """The job ran past its `time_limit`."""

    code = "time_limit"
