"""The family that a result names."""

from graphshift.model.families import family_named

__all__ = ["family_named"]
