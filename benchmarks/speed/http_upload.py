"""A large CSV upload: its time, its memory, and what it does to other callers. Linux only.

python -m benchmarks.speed.http_upload [--quick]
"""

import io
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, fields
from pathlib import Path

import httpx
import numpy as np
import polars

from benchmarks.cluster import STORES, Cluster, track_memory, until
from benchmarks.harness import Row, measure, print_table
from graphshift.io import read_problem
from graphshift.io.wire import dump_problem
from graphshift.simulate import random_graph, simulate

NODES = 32
ROW_BYTES = 19 * NODES  # About, with every digit of each number.
BOUNDARY = "------------------------d74496d66958873e"  # As curl draws them.
SEND_BYTES = 2**22
REPEATS = 7
POLLED_UPLOADS = 5  # One is too short to show a 99th percentile.
POLL_PAUSE = 0.005  # Seconds.
MAX_GROWTH = 300e6  # Bytes.
MAX_POLL = 0.050  # Seconds.


class Upload:
    """A form of three processes. One is a CSV of about `size` bytes, the others covariances."""

    def __init__(self, size: float) -> None:
        samples = round(size / ROW_BYTES)
        first, *others = simulate(random_graph(nodes=NODES), "fir", 3, samples).processes
        self.table = _csv(first.observations)
        parts = [("output_covariance", b"")]
        parts += [("output_covariance", _csv(np.cov(p.observations.T))) for p in others]
        parts += [("samples", count) for count in (b"", *[b"%d" % samples] * 2)]
        parts += [("input_covariance", _csv(p.input_covariance)) for p in (first, *others)]
        parts += [("observations", b"")] * 2
        self._rest = b"".join(b"\r\n" + _head(name) + content for name, content in parts)

    def run(self, cluster: Cluster, copies: int = 1) -> float:
        """Seconds from the first byte sent to the result."""
        end = f"\r\n--{BOUNDARY}--\r\n".encode()
        table = memoryview(self.table)
        sends = [table[k : k + SEND_BYTES] for k in range(0, len(table), SEND_BYTES)]
        pieces = [_head("observations"), *sends * copies, self._rest, end]
        headers = {
            "Content-Type": f"multipart/form-data; boundary={BOUNDARY}",
            "Content-Length": str(sum(map(len, pieces))),
        }
        started = time.perf_counter()
        reply = cluster.http.post("/v1/jobs", content=iter(pieces), headers=headers, timeout=None)
        job = cluster.wait(reply.raise_for_status().json()["id"])
        cluster.http.get(f"/v1/jobs/{job['id']}/result").raise_for_status()
        return time.perf_counter() - started


def rows(quick: bool = False) -> Iterator[Row]:
    upload = Upload(50e6 if quick else 500e6)
    size = f"{len(upload.table) / 1e6:.0f} MB"
    for store in STORES:
        with tempfile.TemporaryDirectory() as folder, Cluster(store, Path(folder)) as cluster:
            if store == STORES[0]:  # Only moments reach the store, so one will do.
                yield from _time_and_memory(cluster, upload, size)
            yield _polling(cluster, upload, size, nodes=300 if quick else 1000)


def _time_and_memory(cluster: Cluster, upload: Upload, size: str) -> Iterator[Row]:
    small, large = cluster.folder / "small.csv", cluster.folder / "large.csv"
    warm_up = Upload(10e6)
    small.write_bytes(warm_up.table)
    large.write_bytes(upload.table)
    growth = track_memory(cluster.api)
    warm_up.run(cluster)
    pairs = [
        (upload.run(cluster), measure(_pandas, large, warm_up=(small,))) for _ in range(REPEATS)
    ]
    usual = growth()
    upload.run(cluster, 10)
    tenfold = growth()
    ours, theirs = sorted(pairs, key=lambda pair: pair[1].seconds / pair[0])[REPEATS // 2]
    yield Row(
        work=f"A {size} CSV upload, to the job's result",
        ours=f"{ours:.3g} s",
        baseline=f"pandas in process: {theirs}",
        ratio=f"{ours / theirs.seconds:.2f} times the time",
        target="at most twice the time",
        met=ours <= 2 * theirs.seconds,
    )
    yield Row(
        work="The API's memory in that upload; and at ten times the rows",
        ours=f"{usual / 1e6:.0f} MB; {tenfold / 1e6:.0f} MB above idle",
        baseline="",
        ratio="",
        target=f"under {MAX_GROWTH / 1e6:.0f} MB",
        met=tenfold < MAX_GROWTH,
    )


def _polling(cluster: Cluster, upload: Upload, size: str, nodes: int) -> Row:
    graph = random_graph(nodes=nodes, density=5 / nodes)
    problem = read_problem(simulate(graph, samples=100_000, observations=False).processes)
    reply = cluster.http.post("/v1/jobs", files={"bundle": dump_problem(problem)})
    url = cluster.url + reply.raise_for_status().headers["location"]
    delays = []
    with httpx.Client(trust_env=False) as poller, ThreadPoolExecutor(1) as pool:
        until(lambda: poller.get(url).json()["status"] != "queued")
        uploading = pool.submit(lambda: [upload.run(cluster) for _ in range(POLLED_UPLOADS)])
        while not uploading.done():
            started = time.perf_counter()
            if poller.get(url).json()["status"] == "running":
                delays.append(time.perf_counter() - started)
            time.sleep(POLL_PAUSE)
        uploading.result()
    median, worst = 1e3 * np.percentile(delays, [50, 99])
    return Row(
        work=f"Polling during a {size} upload and a job of {nodes} nodes, {cluster.store}",
        ours=f"{worst:.0f} ms at the 99th percentile of {len(delays)}; median {median:.0f} ms",
        baseline="",
        ratio="",
        target=f"under {MAX_POLL * 1e3:.0f} ms",
        met=bool(worst < MAX_POLL * 1e3),
    )


def _pandas(path: Path) -> None:
    import pandas

    np.cov(pandas.read_csv(path, header=None).to_numpy(), rowvar=False)


def _csv(table: np.ndarray) -> bytes:
    file = io.BytesIO()
    polars.DataFrame(table).write_csv(file, include_header=False)
    return file.getvalue()


def _head(name: str) -> bytes:
    return f'--{BOUNDARY}\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n'.encode()


if __name__ == "__main__":
    print_table([field.name for field in fields(Row)], map(astuple, rows("--quick" in sys.argv)))
