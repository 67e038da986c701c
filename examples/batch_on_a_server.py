"""Solve several problems side by side on a service. Start one with `graphshift serve`."""

import os
from concurrent.futures import ThreadPoolExecutor

import graphshift
from graphshift.simulate import edge_f1, random_graph, simulate

url = os.environ.get("GRAPHSHIFT_URL", "http://127.0.0.1:8000")
subjects = [simulate(random_graph(nodes=15, seed=seed), "iir", seed=seed) for seed in range(4)]

with graphshift.Client(url) as client, ThreadPoolExecutor() as pool:
    results = list(pool.map(client.infer, [subject.processes for subject in subjects]))

for k, (subject, result) in enumerate(zip(subjects, results, strict=True), 1):
    result.save(f"subject_{k}.graphml")
    score = edge_f1(result.shift, subject.shift)
    print(f"Subject {k}: {result.verdict}, {len(result.edges)} edges, F1 {score:.2f}")
