"""A program in conic form, solved by Clarabel's interior-point method."""

import clarabel
import numpy as np
from scipy import sparse

from graphshift.aliases import Array
from graphshift.shift.program import RESOLUTION, Program, Solution, Stop
from graphshift.shift.region import Region

MARGIN = 1e-4  # Of the radius: Clarabel may end just outside the ball that it is given.
LEAST_MARGIN = RESOLUTION / 50  # Making its sums exact moves X by about this.
TYPICAL_RESIDUAL = 1e-3  # Clarabel's tolerances are partly absolute, so the cone is scaled to 1.

Block = tuple[type, sparse.csr_array, Array]
"""A cone, A and b: b - A z lies in the cone."""


def solve_conic(program: Program) -> Solution:
    """The optimum. Its time grows as N^5, but not with the program's condition.

    The unknowns z are the free entries of X, then the bounds t on the terms of the objective.
    """
    region, cost, h = program.region, program.cost, program.commutator.filter
    n = len(h)
    places = np.arange(n * n).reshape(n, n)
    twins = np.minimum(places, places.T) if region.shifts.symmetric else places
    free, entries = np.unique(twins.ravel(), return_inverse=True)
    prices = (cost.prices * np.ones((n, n))).ravel() if cost and cost.kind == "l1" else np.ones(1)
    z = sparse.eye_array(len(free) + len(prices), format="csr")
    x, t = z[entries], z[len(free) :]

    unit = min(program.radius, 1.0) if cost else TYPICAL_RESIDUAL
    residual = (sparse.kron(h, np.eye(n)) - sparse.kron(np.eye(n), h.T)) @ x / unit
    blocks = _region(region, x)
    if cost is None or cost.kind == "frobenius":
        blocks.append(_ball(x if cost else residual, t, 0.0))
    else:
        caps = t if cost.kind == "l1" else t[np.zeros(n * n, dtype=int)]
        blocks += _between(sparse.vstack([x - caps, -x - caps], format="csr"), -np.inf, 0.0)
    if cost:
        blocks.append(
            _ball(residual, 0 * t[:1], (program.radius * (1 - MARGIN) - LEAST_MARGIN) / unit)
        )

    settings = clarabel.DefaultSettings()
    settings.verbose = False
    a = sparse.vstack([a for _, a, _ in blocks], format="csc")
    a.eliminate_zeros()
    b, cones = np.concatenate([b for _, _, b in blocks]), [cone(len(b)) for cone, _, b in blocks]
    linear = sparse.csc_array(z.shape)
    answer = clarabel.DefaultSolver(linear, prices @ t, a, b, cones, settings).solve()
    # An almost solved program still has a gap below 5e-5, and feasibility is checked here.
    if (status := str(answer.status)) not in ("Solved", "AlmostSolved"):
        infeasible = status == "PrimalInfeasible"
        return Solution(region.start(), Stop.INFEASIBLE if infeasible else Stop.STOPPED_SHORT)
    found = region.settle(region.clip((x @ np.array(answer.x)).reshape(n, n)))
    inside = not cost or program.commutator.residual(found) <= program.radius
    return Solution(found, Stop.SOLVED if inside and region.holds(found) else Stop.STOPPED_SHORT)


def _region(region: Region, x: sparse.csr_array) -> list[Block]:
    n = len(region.lower)
    blocks = _between(x, region.lower.ravel(), region.upper.ravel())
    if region.pin is not None:
        blocks += _between(sparse.csr_array(region.pin.reshape(1, -1)) @ x, 1.0, 1.0)
    if region.rows:
        sums = sparse.kron(np.eye(n) - region.rows.centred / n, np.ones((1, n)), format="csr")
        blocks += _between(sums @ x, region.rows.lower, region.rows.upper)
    return blocks


def _between(a: sparse.csr_array, lower: Array | float, upper: Array | float) -> list[Block]:
    """lower <= A z <= upper, with no infinite bound, and equalities stated as such."""
    low, high = np.broadcast_to(lower, a.shape[0]), np.broadcast_to(upper, a.shape[0])
    fixed = low == high
    floored, capped = np.isfinite(low) & ~fixed, np.isfinite(high) & ~fixed
    return [
        (clarabel.ZeroConeT, a[fixed], low[fixed]),
        (clarabel.NonnegativeConeT, -a[floored], -low[floored]),
        (clarabel.NonnegativeConeT, a[capped], high[capped]),
    ]


def _ball(a: sparse.csr_array, t: sparse.csr_array, radius: float) -> Block:
    """|A z| <= t z + radius."""
    return clarabel.SecondOrderConeT, -sparse.vstack([t, a]), np.r_[radius, np.zeros(a.shape[0])]
