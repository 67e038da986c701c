"""From covariances to the filter H: equations (3) to (8)."""

from graphshift.filter.descent import Stop
from graphshift.filter.design import Design, check_design
from graphshift.filter.fit import FilterFit, fit_filter

__all__ = ["Design", "FilterFit", "Stop", "check_design", "fit_filter"]
