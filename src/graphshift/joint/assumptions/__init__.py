"""What each experiment assumes, and the fit test cannot see."""

from graphshift.joint.assumptions.finding import Finding
from graphshift.joint.assumptions.inputs import input_findings
from graphshift.joint.assumptions.row_sums import row_sum_findings
from graphshift.joint.assumptions.series import series_findings
from graphshift.joint.assumptions.spectrum import spectrum_findings
from graphshift.joint.evidence import Evidence
from graphshift.joint.fits import Fit
from graphshift.options import Options
from graphshift.problem import Problem

__all__ = ["Finding", "findings"]


def findings(best: Fit, problem: Problem, evidence: Evidence, options: Options) -> list[Finding]:
    """Each assumption that the data contradict, or that leaves part of the network open."""
    found: list[Finding] = []
    if options.input_model == "independent":
        found += input_findings(best, evidence, problem.nodes)
    if options.input_model == "white":
        found += spectrum_findings(best, evidence, problem.nodes)
    if problem.series is not None:
        found += series_findings(best, evidence, problem.series, problem.nodes)
    if options.shift_type == "random_walk":
        found += row_sum_findings(best, problem.nodes)
    return found
