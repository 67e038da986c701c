"""A body that stalls is given up, and large JSON bodies take turns."""

import asyncio

import pytest
from starlette.exceptions import HTTPException
from starlette.requests import Request

from graphshift_app import uploads


def request(kind, *chunks, ends=True):
    messages = [{"type": "http.request", "body": chunk, "more_body": True} for chunk in chunks]
    messages += [{"type": "http.request"}] * ends

    async def receive():
        return messages.pop(0) if messages else await asyncio.Future()

    return Request({"type": "http", "headers": [(b"content-type", kind)]}, receive)


@pytest.mark.parametrize("kind", [b"application/json", b"multipart/form-data; boundary=b"])
def test_a_stalled_upload_times_out(kind, monkeypatch):
    async def upload():
        async with uploads.receive(request(kind, b"--b\r\n", ends=False)):
            pass

    monkeypatch.setattr(uploads, "STALLED_SECONDS", 0.01)
    with pytest.raises(HTTPException, match="408"):
        asyncio.run(upload())


def test_one_large_json_body_is_held_at_a_time():
    chunks, bodies, held = [b" " * uploads.SMALL, b"{}"], [], []

    async def upload():
        async with uploads.receive(request(b"application/json", *chunks)) as body:
            bodies.append(body)
            await asyncio.sleep(0.02)
            held.append([own.json for own in bodies if own.json] == [b"".join(chunks)])

    async def together():
        await asyncio.gather(*(upload() for _ in range(4)))

    asyncio.run(together())
    assert held == [True] * 4
