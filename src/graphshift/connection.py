"""Calls to a service: repeated while their failure may pass, and else raised as its own error."""

import os
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import httpx

from graphshift.errors import (
    GraphshiftError,
    InvalidInputError,
    TooLargeError,
    UnauthorizedError,
    UnavailableError,
)
from graphshift.io.messages import clip
from graphshift.system import is_loopback

CONNECT, REPLY = 10.0, 120.0  # Seconds to wait for each; a plan or an export may take that long.
FIRST_PAUSE, LONGEST_PAUSE = 0.1, 5.0  # Seconds between retries, doubling from one to the other.
FIRST_CONTACT = 3.0  # Seconds: a server that has never answered is more likely a wrong address.
_PASSING = (429, 502, 503, 504)  # A full queue, or a server that is restarting behind a proxy.


class Connection:
    def __init__(self, url: str, api_key: str | None, patience: float) -> None:
        key = (api_key or os.environ.get("GRAPHSHIFT_API_KEY", "")).strip()
        if not (key.isascii() and key.isprintable()):
            raise InvalidInputError("The API key holds characters that no key can have.")
        try:
            address = httpx.URL(url if "://" in url else f"http://{url}")
            self.http = httpx.Client(
                base_url=address,
                # Given a transport, httpx ignores http_proxy, whose loopback is not this machine's.
                transport=httpx.HTTPTransport() if is_loopback(address.host) else None,
                headers={"Authorization": f"Bearer {key}"} if key else {},
                timeout=httpx.Timeout(REPLY, connect=CONNECT),
            )
        except httpx.InvalidURL as error:
            raise InvalidInputError(f"The server's address is not a URL: {error}.") from None
        if self.http.base_url.scheme not in ("http", "https") or not self.http.base_url.host:
            raise InvalidInputError("The server's address must look like http://localhost:8000.")
        self._patience = patience
        self._answered = False

    def request(self, method: str, path: str, **arguments: Any) -> httpx.Response:
        started, pause = time.monotonic(), FIRST_PAUSE
        while True:
            try:
                reply = self.http.request(method, path, **arguments)
            except httpx.HTTPError as cause:
                self._answered |= not isinstance(cause, httpx.ConnectError | httpx.ConnectTimeout)
                error: GraphshiftError = UnavailableError(
                    f"{self._address} does not answer ({clip(cause, 200) or type(cause).__name__})."
                    " Check the address, and that `graphshift serve` is running."
                )
            else:
                self._answered = True
                if reply.is_success:
                    return reply
                error = self._refusal(reply)
                if reply.status_code not in _PASSING:
                    raise error
                if (asked := reply.headers.get("Retry-After", "")).isdecimal():
                    pause = max(pause, float(asked))
            patience = self._patience if self._answered else min(self._patience, FIRST_CONTACT)
            if time.monotonic() + pause - started > patience:
                raise error
            time.sleep(pause)
            pause = min(2 * pause, LONGEST_PAUSE)

    @property
    def _address(self) -> str:
        return str(self.http.base_url.copy_with(userinfo=b"")).rstrip("/")

    def _refusal(self, reply: httpx.Response) -> GraphshiftError:
        try:
            return error_of(self.document(reply, "code", "detail"))
        except UnavailableError as error:
            if reply.status_code == httpx.codes.REQUEST_ENTITY_TOO_LARGE:
                return TooLargeError(
                    f"A proxy in front of {self._address} refused the request as too large. Have "
                    "its body limit raised (client_max_body_size in nginx), or solve locally."
                )
            return error

    def document(self, reply: httpx.Response, *keys: str) -> dict[str, Any]:
        with suppress(ValueError):
            if isinstance(document := reply.json(), dict) and document.keys() >= {*keys}:
                return document
        raise UnavailableError(
            f"{self._address} answered with status {reply.status_code}, but not as a graphshift "
            "service does. Check the address."
        )


def error_of(document: Mapping[str, Any]) -> GraphshiftError:
    """The exception that the same failure raises locally."""
    kinds = {kind.code: kind for kind in reversed(GraphshiftError.__subclasses__())}
    detail = str(document["detail"])
    if document["code"] == UnauthorizedError.code:
        detail = "The service needs a valid API key. Set GRAPHSHIFT_API_KEY, or give api_key."
    error = kinds.get(document["code"], GraphshiftError)(detail)
    error.code = document["code"]
    return error
