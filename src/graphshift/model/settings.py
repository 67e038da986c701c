"""What is asked of the network, over node positions: all that fit and inference see of options."""

from dataclasses import dataclass

from graphshift.aliases import FamilyName, Scale, ShiftType, Switch
from graphshift.model.sets import ShiftSet


@dataclass(frozen=True, kw_only=True, eq=False)
class Settings:
    """The user's options, as an experiment has narrowed them."""

    shifts: ShiftSet
    shift_type: ShiftType
    filter_family: FamilyName
    order: int | None
    signed: Switch
    symmetric: Switch
    self_loops: Switch
    scale: Scale
    max_lag: int | None
    beta: float | None
    false_edge_risk: float
    seed: int
