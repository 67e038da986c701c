"""Which solver takes a program, and for how long."""

from dataclasses import dataclass

from graphshift.aliases import Progress, no_progress
from graphshift.errors import TooLargeError
from graphshift.shift.commutator import Commutator
from graphshift.shift.matrix_free import solve_matrix_free
from graphshift.shift.program import RESOLUTION, Program, Solution, Stop
from graphshift.shift.reference import solve_conic
from graphshift.shift.region import Region

MAX_NODES = 300  # Steps grow dearer as N^3 and more numerous; here a program takes minutes.
MAX_CONIC_NODES = 50  # Here Clarabel takes over ten seconds, and at 100 nodes minutes.
MOST_STEPS = 40_000  # Twenty times what a program of 50 nodes usually takes.
LEAST_STEPS = 3_000  # At 20 nodes, these take as long as Clarabel.


def check_size(nodes: int) -> None:
    if nodes > MAX_NODES:
        raise TooLargeError(
            f"Method two_step takes at most {MAX_NODES} nodes, and this problem has {nodes}. "
            "Use method joint."
        )


@dataclass
class Solver:
    """Solves the programs of one filter, and reports their progress as one."""

    commutator: Commutator
    progress: Progress = no_progress
    effort: int | None = None
    """The most matrix-free steps for a program. If given, Clarabel never takes over."""
    _reports: int = 0

    def solve(self, program: Program, stage: str) -> Solution:
        """Matrix-free for about as long as Clarabel would take; then, if need be, by Clarabel."""
        nodes = len(self.commutator.filter)
        limit = min(round(LEAST_STEPS * max(nodes / 20, 1) ** 3), MOST_STEPS)
        solution = solve_matrix_free(program, self.effort or limit, lambda: self._report(stage))
        if solution.stop is Stop.STOPPED_SHORT and nodes <= MAX_CONIC_NODES and not self.effort:
            reference = solve_conic(program)
            if reference.stop is not Stop.STOPPED_SHORT:
                return reference
        return solution

    def closest(self, region: Region, enough: float = RESOLUTION / 2) -> Solution:
        """The X of the region that commutes best, or the first one found within `enough`."""
        program = Program(self.commutator, region, enough)
        return self.solve(program, "Finding the smallest feasible epsilon")

    def _report(self, stage: str) -> None:
        self._reports += 1  # Their number is not known ahead, so the fraction only nears 1.
        self.progress(stage, self._reports / (self._reports + 100))
