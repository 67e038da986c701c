"""Find what drives what in one time series, and hand the network to NetworkX."""

import networkx as nx
import numpy as np
import pandas as pd

import graphshift

rng = np.random.default_rng(0)
rows = rng.standard_normal((3_000, 4))
for t in range(1, len(rows)):
    rain, soil, river, _ = rows[t - 1]
    rows[t] += [0, 0.6 * rain, 0.3 * rain + 0.5 * soil, 0.4 * river]

result = graphshift.infer(series=pd.DataFrame(rows, columns=["rain", "soil", "river", "lake"]))
print(result.summary())

order = list(nx.topological_sort(result.to_networkx()))
print("From cause to effect:", ", ".join(order))
assert order == ["rain", "soil", "river", "lake"]
