"""The options of a job, defined once for HTTP, the CLI and Python."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from graphshift.aliases import Cost, FamilyName, Scale, ShiftType, Switch
from graphshift.limits import MAX_LAG, MAX_ORDER


class Options(BaseModel):
    """How to infer the network. The defaults need no tuning."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    method: Literal["joint", "two_step"] = Field(
        default="joint", description="Fit H = f(S) in one model, or run the paper's two steps."
    )
    input_model: Literal["auto", "known", "independent", "white"] = Field(
        default="auto",
        description="The inputs have known covariances, are uncorrelated, or are white.",
    )
    condition_column: str | None = Field(
        default=None, description="The column that names each row's condition; empty for none."
    )
    target_column: str | None = Field(
        default=None, description="The column that names the nodes that were perturbed."
    )
    run_column: str | None = Field(
        default=None, description="The column that names each row's run or subject."
    )
    time_column: str | None = Field(default=None, description="The column that holds the time.")
    covariates: tuple[str, ...] = Field(
        default=(), description="Columns to adjust for, such as a batch."
    )
    by: str | None = Field(
        default=None, description="A column whose groups each get a network, to be compared."
    )
    control: str | None = Field(
        default=None, description="The value of the target column that marks controls."
    )
    missing_values: tuple[float | str, ...] = Field(
        default=(), description="Further values that mean a gap."
    )
    transform: Literal["auto", "none", "log"] = Field(
        default="auto", description="The scale on which effects add."
    )
    max_lag: int | None = Field(
        default=None, ge=1, le=MAX_LAG, description="The longest delay in a series, in steps."
    )
    filter_family: FamilyName = Field(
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
    tiers: tuple[tuple[str, ...], ...] = Field(
        default=(), description="Lists of labels, earliest first. No edge runs to an earlier tier."
    )
    within_tiers: bool = Field(default=True, description="Whether edges may run within a tier.")
    scale: Scale = Field(default="auto", description="What fixes the scale of S.")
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
