"""What the planner is asked and what it answers, defined once for HTTP, the CLI and Python."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from graphshift.aliases import Array
from graphshift.estimate import Reason
from graphshift.limits import MAX_ORDER
from graphshift.options import Options


class PlanOptions(BaseModel):
    """A guess at the network. Only `density` is needed."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    density: float = Field(
        gt=0, le=1, description="The share of ordered pairs of nodes that are edges. Required."
    )
    filter_family: Literal["polynomial", "iir", "heat"] = Field(
        default="polynomial", description="How the filter H depends on the network S."
    )
    order: int = Field(default=2, ge=1, le=MAX_ORDER, description="Of a polynomial filter.")
    coupling: float | None = Field(
        default=None,
        ge=1e-4,
        le=10,
        description="The share of a node's signal that an average edge passes on; without it, "
        "the range of the simulator.",
    )
    weakest_edge: float = Field(
        default=1.0,
        ge=1e-4,
        le=1,
        description="The least weight that must be found, as a share of the largest.",
    )
    noise: float = Field(
        default=0.0, ge=0, le=100, description="Sensor noise, as a share of the output's amplitude."
    )
    false_edge_risk: float = Options.model_fields["false_edge_risk"]  # type: ignore[assignment]
    seed: int = Options.model_fields["seed"]  # type: ignore[assignment]


@dataclass(frozen=True, eq=False)
class Proposal:
    """The checked input covariances of an experiment that is yet to be run."""

    nodes: tuple[str, ...]
    covariances: list[Array]
    repairs: tuple[str, ...] = ()


class Plan(BaseModel):
    """Whether the inputs identify the network, and the samples that each process needs."""

    model_config = ConfigDict(frozen=True, json_schema_serialization_defaults_required=True)

    identifiable: bool = Field(description="Whether these inputs can determine a directed network.")
    samples: int | None = Field(
        default=None, description="With these, half of such networks come out exactly right."
    )
    safe_samples: int | None = Field(
        default=None, description="What to budget: it covers the harder networks too."
    )
    least_samples: int | None = Field(
        default=None, description="With fewer, a job is refused as not identifiable."
    )
    advice: tuple[Reason, ...] = Field(description="What limits the experiment, and what helps.")
    nodes: tuple[str, ...]
    processes: int
    options: PlanOptions
    repairs: tuple[str, ...] = Field(description="Every change that was made to the input.")

    def summary(self) -> str:
        """The answer in words."""
        design = f"{self.processes} process{'es' * (self.processes > 1)}"
        answer = "Identifiable" if self.identifiable else "Not identifiable"
        lines = [f"{answer}: {design} on {len(self.nodes):,} nodes."]
        if self.samples:
            lines += [
                f"About {self.samples:,} samples per process get every edge right in half of "
                "such networks.",
                f"Budget {self.safe_samples:,} to cover the harder ones. Below "
                f"{self.least_samples:,}, a job is refused.",
            ]
        lines += [f"Advice ({advice.code}): {advice.message}" for advice in self.advice]
        return "\n".join([*lines, *(f"Repair: {repair}" for repair in self.repairs)])

    def __repr__(self) -> str:
        return self.summary()

    __str__ = __repr__
