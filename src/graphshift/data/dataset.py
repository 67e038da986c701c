"""Checked data: what the readers give, the stores keep and the estimator takes."""

from dataclasses import dataclass
from functools import cached_property

from graphshift.aliases import Array, Indices
from graphshift.data.moments import Moments
from graphshift.errors import NotIdentifiableError


@dataclass(frozen=True, kw_only=True, eq=False)
class Rows:
    """The samples of a condition that fit the row budget, in whole stretches. NaN is a gap."""

    values: Array
    """P x N outputs."""
    starts: Indices
    """The first row of each stretch. In a series, rows of one stretch are one step apart."""
    runs: Indices
    """For each stretch, the run or batch that it belongs to. Each of those has its own baseline."""
    inputs: Array | None = None
    """P x K inputs that were recorded beside the outputs."""
    steps: Indices | None = None
    """In a series, for each stretch: the steps from the start of its run to its first row."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Condition:
    """One process, series or measured filter, in the dataset's order of nodes."""

    label: str = ""
    """Its name in messages, residuals and the page."""
    group: str | None = None
    """Its value in the column that the option `by` names."""
    targets: tuple[int, ...] | None = None
    """The nodes that were perturbed: none in a control, and None where nobody said."""
    is_series: bool = False
    """Its rows are steps in time. Its moments are then of pairs: each row is the next's input."""

    samples: int | None = None
    """The rows; where gaps or baselines cost precision, the whole rows that they are worth."""
    mean: Array | None = None
    """N: the mean of the rows. NaN for a node that was not measured."""
    variance: Array | None = None
    """N: their unbiased variance. NaN for a node with fewer than two values."""
    counts: Indices | None = None
    """N: the values that each node has, if there are gaps."""
    covariance: Array | None = None
    """N x N. None for a single row, and where the conditions are too many to have one each."""
    blocks: Moments | None = None
    """Of the rows y, or [y, x] when paired; None when only a covariance was given."""
    rows: Rows | None = None

    input_covariance: Array | None = None
    """N x N. For paired inputs, their sample covariance."""
    input_samples: int | None = None
    input_mean: Array | None = None
    output_mean: Array | None = None
    """The known response to `input_mean`."""
    cross_covariance: Array | None = None
    """cov(y, x), when an input at every node is paired with the outputs."""
    input_labels: tuple[str, ...] = ()
    """Of the columns of `rows.inputs`: nodes that they drive, or the names of stimuli."""
    memory: Array | None = None
    """Of a series: the correlations of y_t+1 with y_t-1 that are left, given y_t."""

    filter: Array | None = None
    """N x N: a measured H, whose column j is the response to a push on node j. NaN is a gap."""
    filter_error: Array | None = None
    """N x N: the standard errors of its entries."""

    @property
    def output_covariance(self) -> Array:
        """`covariance`, for the experiments that cannot do without it."""
        if self.covariance is None:
            raise NotIdentifiableError(
                f"{self.label or 'A condition'} has too few samples for a covariance. Measure "
                "more, or say which nodes were perturbed."
            )
        return self.covariance


@dataclass(frozen=True, kw_only=True, eq=False)
class Dataset:
    """The nodes, and every condition under which they were measured."""

    nodes: tuple[str, ...]
    conditions: tuple[Condition, ...]
    within: Moments | None = None
    """Of all rows about their own condition's mean, where conditions keep no covariance.

    Its `samples` are one more than the degrees of freedom, so `covariance()` is unbiased.
    """
    reading: str = ""
    """One line on how a table was read, such as "5 conditions from `drug`"."""
    repairs: tuple[str, ...] = ()
    """Every change that was made to the input, in plain words."""
    logged: tuple[str, ...] = ()
    """The nodes that were read in logarithms, since their rows were too many to keep."""
    name: str | None = None
    """Of the job, if the request gave one."""
    expects_rows: bool = False
    """It was given in a form that the client sends with its rows unless told otherwise."""
    rows_withheld: bool = False
    """The client kept the rows back, and sent only their moments."""

    @cached_property
    def processes(self) -> tuple[Condition, ...]:
        """The conditions whose samples are in no order."""
        return tuple(c for c in self.conditions if not c.is_series and c.filter is None)

    @cached_property
    def series(self) -> Condition | None:
        """The recording, which holds all its runs."""
        return next((c for c in self.conditions if c.is_series), None)

    @cached_property
    def filter(self) -> Array | None:
        """A measured H."""
        return next((c.filter for c in self.conditions if c.filter is not None), None)
