"""From covariances to the filter H: equations (3) to (8)."""

from graphshift.filter.fit import FilterFit, fit_filter
from graphshift.filter.stiefel import Stop

__all__ = ["FilterFit", "Stop", "fit_filter"]
