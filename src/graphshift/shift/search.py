"""The programs that are solved over one region: for epsilon, for a cost, and for l0."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graphshift.aliases import Array, Indices
from graphshift.errors import InfeasibleError, SolverError
from graphshift.model.scale import edge_sizes
from graphshift.shift.costs import Norm
from graphshift.shift.infeasible import explain
from graphshift.shift.program import RESOLUTION, Program, Solution, Stop
from graphshift.shift.region import Region
from graphshift.shift.reweighting import reweighted, soft_count, strong_edges_only
from graphshift.shift.solver import Solver

EPSILON_FACTOR = 1.5  # Times the smallest feasible epsilon: with more, l1 drifts from the truth.
WIDEST_RADIUS = 1e6  # No optimum comes near it, and its square is finite.
REWEIGHTINGS = 4  # The support has usually settled by then.
MOST_LOOSENING = 200  # In trials, the true shift needed up to this many times the least epsilon.
ZEROS = (1e-5, 1e-6, 1e-7, 1e-8)  # Of the largest edge: what a solver cannot tell from nothing.


@dataclass(frozen=True, eq=False)
class Search:
    """Radii are epsilons in the commutator's unit. What is not solved raises an error."""

    solver: Solver
    region: Region
    columns: Indices

    @property
    def l1_is_constant(self) -> bool:
        """As it is for non-negative rows that sum to 1."""
        return self.region.pin is None and not self.region.shifts.signed

    def radius(self, given: float | None) -> float:
        """The given radius, within what can be resolved; or else one chosen from the data."""
        if given is None:
            return max(EPSILON_FACTOR * self._smallest, RESOLUTION)
        if given <= RESOLUTION:  # Few filters allow it, and this is the quick way to learn so.
            self._check_feasible(RESOLUTION)
        return min(max(given, RESOLUTION), WIDEST_RADIUS)

    def cheapest(self, cost: Norm, radius: float) -> Array:
        program = Program(self.solver.commutator, self.region, radius, cost)
        solution = self.solver.solve(program, "Solving the convex program")
        if solution.stop is Stop.SOLVED:
            return self._without_dust(solution.x, radius)
        self._check_feasible(radius)
        unit = self.solver.commutator.unit
        raise SolverError(
            f"The convex program stopped short of its optimum at epsilon = {radius * unit:.3g}. "
            f"Give a larger epsilon, such as {3 * max(self._smallest, radius) * unit:.1g}, or use "
            "method joint."
        )

    def sparsest(self, radius: float) -> Array:
        """Reweighted l1, until the edges stay the same.

        Where the diagonal is free, plain l1 often prefers a dense shift that reweighting never
        leaves. So the first prices are equal or come from H, whichever gives the sparser shift.
        """
        hint = edge_sizes(self.solver.commutator.filter)
        hint = hint + hint.T if self.region.shifts.symmetric else hint
        starts = [reweighted(hint + hint.max() * np.eye(len(hint)))]
        starts += [] if self.l1_is_constant else [Norm("l1")]
        x = min((self.cheapest(start, radius) for start in starts), key=soft_count)
        for _ in range(REWEIGHTINGS):
            before, x = x, self.cheapest(reweighted(x), radius)
            if np.array_equal(before != 0, x != 0):
                break
        return x

    def loosen(self, x: Array, radius: float) -> tuple[Array, float]:
        """Reweight once more, at the radius that the strong edges of X need on their own.

        The smallest feasible radius belongs to a shift that fits the noise in H with hundreds of
        faint edges, so no sparse shift comes near it.
        """
        if radius <= RESOLUTION:
            return x, radius
        strong = self.solver.closest(strong_edges_only(self.region, x))
        needed = EPSILON_FACTOR * self.solver.commutator.residual(strong.x)
        if strong.stop is Stop.SOLVED and radius < needed < MOST_LOOSENING * radius:
            return self.cheapest(reweighted(strong.x), needed), needed
        return x, radius

    @cached_property
    def _closest(self) -> Solution:
        return self.solver.closest(self.region)

    @property
    def _smallest(self) -> float:
        return self.solver.commutator.residual(self._closest.x)

    def _check_feasible(self, radius: float) -> None:
        """Infeasibility is claimed only where the smallest feasible radius was found."""
        if self._closest.stop is Stop.INFEASIBLE and self.region.shifts.required.any():
            raise InfeasibleError(
                "No shift of this type has all of required_edges and none of forbidden_edges, "
                "whatever epsilon. Shorten either list, or use another shift_type."
            )
        if self._closest.stop is Stop.SOLVED and self._smallest > radius:
            raise explain(self.solver, self.region.shifts, self.columns, radius, self._smallest)

    def _without_dust(self, x: Array, radius: float) -> Array:
        """X, zeroed below the solver's tolerance, as far as that leaves it feasible."""
        for zero in ZEROS:
            kept = (np.abs(x) > zero * edge_sizes(x).max()) | self.region.shifts.required
            tidy = self.region.settle(x * kept)
            if radius <= RESOLUTION or self.solver.commutator.residual(tidy) <= radius:
                return tidy
        return x
