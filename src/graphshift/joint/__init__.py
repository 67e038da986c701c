"""The structured fit of H = f(S), its edge tests and its verdict."""

from graphshift.joint.estimator import joint_fit
from graphshift.joint.judge import judge

__all__ = ["joint_fit", "judge"]
