"""Recover a small circuit from its outputs under three stimuli whose covariances are known."""

import numpy as np
import pandas as pd

import graphshift

nodes = ["retina", "thalamus", "v1", "v2", "pulvinar"]
shift = pd.DataFrame(0.0, index=nodes, columns=nodes)  # A row is a target, a column a source.
for source, target, weight in [
    ("retina", "thalamus", 1.0),
    ("thalamus", "v1", 0.8),
    ("v1", "thalamus", 0.3),
    ("v1", "v2", 0.6),
    ("v2", "pulvinar", 0.5),
]:
    shift.loc[target, source] = weight
response = np.linalg.inv(np.eye(len(nodes)) - 0.7 * shift.to_numpy())

rng = np.random.default_rng(0)
processes = []
for mixing in rng.standard_normal((3, len(nodes), len(nodes))):
    inputs = rng.standard_normal((5_000, len(nodes))) @ mixing.T  # These are never recorded.
    outputs = pd.DataFrame(inputs @ response.T, columns=nodes)
    processes.append(graphshift.Process(observations=outputs, input_covariance=mixing @ mixing.T))

result = graphshift.infer(processes)
print(result.summary())
assert np.allclose(result.shift, 0.7 * shift, atol=0.05)
