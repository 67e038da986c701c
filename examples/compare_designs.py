"""Before an experiment: how many processes make the total number of samples smallest?"""

import numpy as np

import graphshift

NODES = 16
rng = np.random.default_rng(0)
variances = rng.uniform(0.1, 2, (8, NODES))  # The lab can set the gain of each node's input.

for processes in (1, 2, 3, 5, 8):
    plan = graphshift.plan(variances[:processes], density=0.1, filter_family="iir", noise=0.05)
    if plan.samples:
        total = processes * plan.samples
        print(f"M = {processes}: about {plan.samples:,} samples each, {total:,} in all")
    else:
        print(f"M = {processes}: {plan.advice[0].message}")
