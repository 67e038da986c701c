import pytest

from benchmarks.cluster import Cluster


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """The base URL of a real `graphshift serve`, with its own store and workers, and no keys."""
    with Cluster("sqlite", tmp_path_factory.mktemp("server")) as cluster:
        yield cluster.url
