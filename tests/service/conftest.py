import pytest

from benchmarks.cluster import STORES
from tests.service.rig import Rig


@pytest.fixture(scope="package", params=STORES)
def store(request):
    return request.param


@pytest.fixture(scope="package")
def rig(store, tmp_path_factory):
    """`graphshift serve` with two solvers. Tests share it, and leave it whole."""
    threads = {"OPENBLAS_NUM_THREADS": "2"}
    with Rig(store, tmp_path_factory.mktemp(store), threads, workers=2, memory=2) as cluster:
        yield cluster
