"""What a large input costs each store: python -m benchmarks.large_job [MEGABYTES]."""

import os
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from benchmarks.cluster import STORES, Cluster, track_memory
from graphshift.jobs.lifecycle import open_store
from graphshift.jobs.settings import Settings
from graphshift.jobs.store import Change


def measure(cluster: Cluster, blob: bytes) -> str:
    """Store the blob and read it back, while another caller reads a record."""
    url = cluster.redis_url if cluster.store == "redis" else None
    if url:
        cluster.start_redis()
        growth = track_memory(cluster.redis)
    store = open_store(Settings(redis=url, data_dir=cluster.folder))

    def round_trip() -> bool:
        store.commit(Change(key="a", old=None, new=b"", blobs={"problem": blob}, needs_room=True))
        return store.blob("a", "problem") == blob

    started, slowest = time.monotonic(), 0.0
    with ThreadPoolExecutor(1) as pool:
        whole = pool.submit(round_trip)
        while not whole.done():
            asked = time.monotonic()
            store.read(["b"])
            slowest = max(slowest, time.monotonic() - asked)
            time.sleep(0.02)
    assert whole.result()
    peak = f", Redis grew by {growth() / 1e6:.0f} MB" if url else ""
    return f"{time.monotonic() - started:.0f} s, slowest other call {slowest:.2f} s{peak}"


if __name__ == "__main__":
    content = os.urandom(10**6) * int(sys.argv[1] if sys.argv[1:] else 495)
    for name in STORES:
        with tempfile.TemporaryDirectory() as folder, closing(Cluster(name, Path(folder))) as own:
            print(f"{name}: {measure(own, content)}", flush=True)
