"""The options of a job, defined once for HTTP, the CLI and Python."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

Switch = Literal["auto"] | bool
ShiftType = Literal["adjacency", "laplacian", "normalized_laplacian", "random_walk"]
Scale = Literal["max", "first_column", "natural"]
Cost = Literal["l1", "l0", "frobenius", "max"]

MAX_ORDER = 4  # Past this, powers of S are too alike for the data to tell apart.


class Options(BaseModel):
    """How to infer the network. The defaults need no tuning."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    method: Literal["joint", "two_step"] = Field(
        default="joint", description="Fit H = f(S) in one model, or run the paper's two steps."
    )
    input_model: Literal["known", "independent", "white"] = Field(
        default="known",
        description="The inputs have known covariances, are uncorrelated, or are white.",
    )
    filter_family: Literal["auto", "polynomial", "iir", "heat"] = Field(
        default="auto", description="How the filter H depends on the network S."
    )
    order: int | None = Field(
        default=None, ge=1, le=MAX_ORDER, description="The order of a polynomial filter."
    )
    shift_type: ShiftType = Field(default="adjacency", description="The kind of matrix that S is.")
    signed: Switch = Field(default="auto", description="Whether weights may be negative.")
    symmetric: Switch = Field(default="auto", description="Whether the network is undirected.")
    self_loops: Switch = Field(default="auto", description="Whether a node may drive itself.")
    forbidden_edges: tuple[tuple[str, str], ...] = Field(
        default=(), description="Pairs [source, target] that are known to be absent."
    )
    required_edges: tuple[tuple[str, str], ...] = Field(
        default=(), description="Pairs [source, target] that are known to be present."
    )
    scale: Scale = Field(default="max", description="What fixes the scale of S.")
    cost: Cost = Field(default="l1", description="The cost of the convex program of two_step.")
    epsilon: float | None = Field(
        default=None, ge=0, description="The bound on |HS - SH|; from the data unless given."
    )
    beta: float | None = Field(
        default=None, ge=0, description="The weight of known means; from the data unless given."
    )
    false_edge_risk: float = Field(
        default=0.005, ge=1e-12, lt=1, description="The chance that any listed edge is false."
    )
    seed: int = Field(default=0, ge=0, lt=2**63, description="The seed of every random choice.")
    time_limit: float | None = Field(
        default=None, gt=0, description="Stop the job after this many seconds."
    )
