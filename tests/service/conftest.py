from contextlib import ExitStack, closing
from functools import cache

import pytest

from benchmarks.cluster import STORES, Cluster
from graphshift.jobs.lifecycle import Jobs
from graphshift.jobs.settings import Settings
from tests.service.rig import Rig


@pytest.fixture(params=STORES)
def store(request):
    return request.param


@pytest.fixture(scope="package")
def rig_of(tmp_path_factory):
    with ExitStack() as running:

        @cache
        def start(store):
            folder, threads = tmp_path_factory.mktemp(store), {"OPENBLAS_NUM_THREADS": "2"}
            return running.enter_context(Rig(store, folder, threads, workers=2, memory=2))

        yield start


@pytest.fixture
def rig(rig_of, store):
    """`graphshift serve` with two solvers. Tests share it, and leave it whole."""
    return rig_of(store)


@pytest.fixture
def cluster(tmp_path):
    """One with Redis, of which nothing is started yet."""
    with closing(Cluster("redis", tmp_path)) as cluster:
        yield cluster


@pytest.fixture
def jobs(store, cluster, tmp_path):
    """The life cycle over an empty store, with no service around it."""
    if store == "redis":
        cluster.start_redis("--rdbcompression", "no")
    redis = cluster.redis_url if store == "redis" else None
    return Jobs(Settings(data_dir=tmp_path / "data", redis=redis))
