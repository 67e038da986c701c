import socket
import threading
from contextlib import contextmanager
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import numpy as np
import pytest

import graphshift
from graphshift import Client
from graphshift.errors import (
    InvalidInputError,
    NotFoundError,
    NotIdentifiableError,
    UnavailableError,
)
from graphshift.simulate import random_graph, simulate

TRUTH = simulate(random_graph("ring", 6), "iir", processes=4, samples=20_000, seed=2)


@contextmanager
def unreliable_proxy(server, faults):
    """Passes requests on to `server`, but spoils the replies to the first submissions."""
    submissions = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            headers = {name: value for name, value in self.headers.items() if name != "Host"}
            reply = httpx.request(self.command, server + self.path, headers=headers, content=body)
            status, content = reply.status_code, reply.content
            if self.command == "POST":
                submissions.append((reply.json()["id"], body))
                fault = faults.pop(0) if faults else None
                if fault == "hang up":
                    return
                if fault:
                    status, content = fault, b"<html>Bad gateway</html>"
            self.send_response(status)
            self.end_headers()
            self.wfile.write(content)

        do_POST = do_GET

    with HTTPServer(("127.0.0.1", 0), Handler) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{proxy.server_port}", submissions
        finally:
            proxy.shutdown()


def test_the_client_returns_what_the_local_call_does(server):
    arguments = {"nodes": list("abcdef"), "seed": 5, "forbidden_edges": [("a", "a")]}
    with Client(server) as client:
        remote = client.infer(TRUTH.processes, **arguments)
    local = graphshift.infer(TRUTH.processes, **arguments)
    assert (remote.nodes, remote.verdict) == (local.nodes, local.verdict)
    np.testing.assert_allclose(remote.shift, local.shift, atol=1e-7)
    assert np.array_equal(remote.shift != 0, TRUTH.shift != 0)
    for name in ("input_digest", "options", "repairs"):
        assert remote.provenance[name] == local.provenance[name]


def test_retries_make_one_job_and_send_moments_not_samples(server):
    with unreliable_proxy(server, ["hang up", 502]) as (url, submissions), Client(url) as client:
        assert len(client.infer(TRUTH.processes).nodes) == 6
    assert len(submissions) == 3
    assert len({job for job, _ in submissions}) == 1
    assert len(submissions[0][1]) < TRUTH.processes[0].observations.nbytes / 10


def test_rows_leave_the_machine_only_if_asked_or_needed(server):
    rows = np.array(TRUTH.processes[0].observations[:500])
    table = {"condition": np.repeat(list("vwxyz"), 100), **dict(zip("abcdef", rows.T, strict=True))}
    known = [replace(TRUTH.processes[0], observations=rows), *TRUTH.processes[1:]]
    for request, sent in [
        ({"processes": known}, False),
        ({"series": rows}, False),
        ({"processes": known, "send_rows": True}, True),
        ({"table": table}, True),
        ({"table": table, "send_rows": False}, False),
    ]:
        with unreliable_proxy(server, [400]) as (url, submissions), pytest.raises(UnavailableError):
            Client(url).infer(**request)
        ((job, body),) = submissions
        Client(server).delete(job)
        assert (rows[77, 3].tobytes() in body) == sent, request.keys()


def test_the_client_raises_what_the_local_call_does(server):
    with Client(server) as client:
        for arguments, kind in [
            ({"processes": TRUTH.processes[:1], "symmetric": False}, NotIdentifiableError),
            ({"processes": TRUTH.processes, "required_edges": [("0", "z")]}, InvalidInputError),
        ]:
            with pytest.raises(kind) as local:
                graphshift.infer(**arguments)
            with pytest.raises(kind) as remote:
                client.infer(**arguments)
            assert remote.value.detail == local.value.detail
        with pytest.raises(NotFoundError):
            client.result("0" * 32)


def test_a_server_that_is_not_there_is_named_without_its_password():
    with socket.socket() as unserved:
        unserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unserved.getsockname()[1]}"
        with pytest.raises(UnavailableError, match=f"^http://{address} does not answer"):
            Client(f"http://me:secret@{address}", patience=0.2).infer(filter=np.eye(2))
