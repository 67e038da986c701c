"""The JSON form of a request for a job, and the faults in it as sentences."""

import re
from typing import Annotated, Any, TypeVar

import numpy as np
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    SkipValidation,
    StringConstraints,
    ValidationError,
)

from graphshift import limits
from graphshift.errors import InvalidInputError, TooLargeError
from graphshift.io.documents import parse_json
from graphshift.io.messages import SHOWN_ITEMS, about, clip, listing
from graphshift.options import Options

# The readers check tables: faster than pydantic would, and naming the cell at fault.
Vector = Annotated[list[float], SkipValidation]
Matrix = Annotated[list[list[float]], SkipValidation]
Samples = Annotated[list[list[float | None]], SkipValidation]
Frame = Annotated[
    list[list[float | str | None]] | list[dict[str, float | str | None]] | dict[str, list[Any]],
    SkipValidation,
]
JobName = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=limits.MAX_LABEL_LENGTH)
]

Model = TypeVar("Model", bound=BaseModel)


def _example() -> dict[str, Any]:
    """Exact covariances on a cycle of four nodes with one chord, under H = I + S / 2."""
    shift = np.roll(np.eye(4), 1, axis=0)
    shift[2, 0] = 1
    h = np.eye(4) + shift / 2
    inputs = [
        [[4, 1, 0, 1], [1, 2, 1, 0], [0, 1, 3, -1], [1, 0, -1, 2]],
        [[2, -1, 1, 0], [-1, 5, 0, 2], [1, 0, 2, 1], [0, 2, 1, 3]],
        [[3, 0, -1, 2], [0, 1, 0, -1], [-1, 0, 4, 1], [2, -1, 1, 6]],
    ]
    processes = [
        {"input_covariance": c, "output_covariance": (h @ c @ h.T).tolist()} for c in inputs
    ]
    return {"nodes": ["a", "b", "c", "d"], "processes": processes, "options": {}}


class ProcessRequest(BaseModel):
    """One experiment. In a table, rows are samples and columns are nodes; null is a gap."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    observations: Samples | None = Field(default=None, description="P x N outputs.")
    output_covariance: Matrix | None = Field(default=None, description="Their covariance instead.")
    samples: int | None = Field(default=None, description="P, if only the covariance is given.")
    input_covariance: Annotated[list[list[float]] | list[float], SkipValidation] | None = Field(
        default=None, description="N x N, or N variances."
    )
    input_samples: int | None = Field(
        default=None, description="The number of samples behind an estimated input covariance."
    )
    input_mean: Vector | None = Field(default=None, description="The known mean of the inputs.")
    output_mean: Vector | None = Field(default=None, description="The known mean of the outputs.")
    inputs: Samples | None = Field(
        default=None, description="P x N inputs, paired row by row with the observations."
    )
    targets: list[str] | None = Field(
        default=None, description="The labels of the perturbed nodes; none in a control."
    )
    label: str | None = Field(default=None, description="Its name in messages and residuals.")


class JobRequest(BaseModel):
    """A `table`, `processes` or a `filter`; and a `series`, beside them or alone."""

    model_config = ConfigDict(
        extra="forbid", coerce_numbers_to_str=True, json_schema_extra={"examples": [_example()]}
    )

    nodes: list[str] | None = Field(
        default=None, max_length=limits.MAX_NODES, description="The labels, in the tables' order."
    )
    processes: list[ProcessRequest] | None = Field(default=None, max_length=limits.MAX_PROCESSES)
    table: Frame | None = Field(
        default=None,
        description="All samples, with columns that say what each row is: rows under a header, "
        "an object for each row, or an object of columns. Or a list of such tables.",
    )
    filter: Samples | None = Field(default=None, description="A known H; null is a gap.")
    filter_error: Annotated[list[list[float | None]] | float, SkipValidation] | None = Field(
        default=None, description="The standard errors of its entries, or one for all."
    )
    series: Frame | None = Field(
        default=None, description="A T x N time series, or a list of them, one for each run."
    )
    inputs: Frame | None = Field(default=None, description="T x K stimuli beside the series.")
    name: JobName | None = Field(default=None, description="The name of the job.")
    options: Annotated[Options, SkipValidation] | None = None


def parse_request(body: bytes, model: type[Model]) -> Model:
    with about("the request"):
        document = parse_json(body)
    if isinstance(document, dict) and {"shift", "verdict"} <= document.keys():
        raise InvalidInputError("this holds a result, not a problem.")
    try:
        return model.model_validate(document)
    except ValidationError as error:
        raise explained(error, "") from None


def explained(error: ValidationError, prefix: str) -> InvalidInputError | TooLargeError:
    """The first few faults, one sentence for each field."""
    faults: dict[str, list[str]] = {}
    errors = error.errors(include_url=False)[:SHOWN_ITEMS]
    for fault in errors:
        path = fault["loc"]
        if path[:1] == ("processes",) and len(path) > 1:
            place = ", ".join([f"process {int(path[1]) + 1}", *map(clip, path[2:3])])
        else:
            place = clip(path[0]) if path else "the request"
        message = fault["msg"].replace("Extra inputs are not permitted", "no field has this name")
        message = re.sub(r"dictionary or instance of \w+", "object", message)
        shown = fault["input"]
        suffix = f", not {listing([shown])}" if isinstance(shown, str | int | float) else ""
        faults.setdefault(place, []).append(message.removeprefix("Input ") + suffix)
    detail = " ".join(f"{prefix}{place}: {'; or '.join(texts)}." for place, texts in faults.items())
    too_long = any(fault["type"] == "too_long" for fault in errors)
    return TooLargeError(detail) if too_long else InvalidInputError(detail)
