import signal
import socket

import pytest

from benchmarks.cluster import Cluster


def pytest_configure():
    """Under nohup, a service would inherit that it must ignore the signals that tests send it."""
    for stop in (signal.SIGHUP, signal.SIGINT):
        if signal.getsignal(stop) == signal.SIG_IGN:
            signal.signal(stop, lambda *_: None)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """The base URL of a real `graphshift serve`, with its own store and workers, and no keys."""
    with Cluster("sqlite", tmp_path_factory.mktemp("server")) as cluster:
        yield cluster.url


@pytest.fixture
def dead_proxy():
    """The variables of a proxy that refuses every connection."""
    with socket.socket() as unserved:
        unserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unserved.getsockname()[1]}"
        yield {"http_proxy": url, "HTTP_PROXY": url, "no_proxy": "", "NO_PROXY": ""}
