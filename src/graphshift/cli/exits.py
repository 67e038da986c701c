"""The exit codes, which tell a doubtful result from a failure."""

from enum import IntEnum

from graphshift.errors import (
    GraphshiftError,
    InvalidInputError,
    NotIdentifiableError,
    TooLargeError,
)


class ExitCode(IntEnum):
    RELIABLE = 0
    FAILED = 1
    BAD_INPUT = 2  # Also Click's code for a bad flag.
    DOUBTFUL = 3
    NOT_IDENTIFIABLE = 4
    INTERRUPTED = 130  # As a shell reports Ctrl-C.


def exit_code(error: GraphshiftError) -> ExitCode:
    if isinstance(error, InvalidInputError | TooLargeError):
        return ExitCode.BAD_INPUT
    return ExitCode.NOT_IDENTIFIABLE if isinstance(error, NotIdentifiableError) else ExitCode.FAILED
