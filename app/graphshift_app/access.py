"""Who may call the service. This is middleware, so it answers before any body is read."""

import hashlib
import hmac
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from graphshift.errors import ForbiddenError, GraphshiftError, UnauthorizedError
from graphshift.jobs.settings import Settings
from graphshift.system import is_loopback
from graphshift_app.problems import problem_response

KEYED_PATHS = ("/v1", "/metrics")
LOCAL_OWNER = "local"  # Owns every job of a service that has no keys.
_PROXY_MARKS = ("forwarded", "x-forwarded-", "x-real-ip", "via")


def is_forwarded(headers: Headers) -> bool:
    return any(name.startswith(_PROXY_MARKS) for name in headers)


class Gate:
    """Refuses a request, or puts its caller in `request.state.owner`."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._origins = settings.cors_origins
        self._digests = [_digest(key.encode()) for key in settings.api_keys]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            headers = Headers(scope=scope)
            try:
                if not self._digests:
                    self._check_local(headers)
                    scope["state"]["owner"] = LOCAL_OWNER
                elif scope["path"].startswith(KEYED_PATHS):
                    scope["state"]["owner"] = self._owner(headers)
            except GraphshiftError as error:
                return await problem_response(error)(scope, receive, send)
        return await self._app(scope, receive, send)

    def _owner(self, headers: Headers) -> str:
        """The digest of the caller's key: the key itself is never stored."""
        scheme, _, key = headers.get("authorization", "").partition(" ")
        offered = _digest(key.strip().encode("latin-1"))
        matches = sum(hmac.compare_digest(offered, known) for known in self._digests)
        if scheme.lower() != "bearer" or not matches:
            raise UnauthorizedError("Send a valid API key, as `Authorization: Bearer KEY`.")
        return offered

    def _check_local(self, headers: Headers) -> None:
        """A web page in the user's browser can reach loopback, but cannot forge these headers."""
        host, origin = headers.get("host", ""), headers.get("origin")
        if is_forwarded(headers):
            raise ForbiddenError(
                "This request came through a proxy, so the service needs keys. "
                "Set GRAPHSHIFT_API_KEYS."
            )
        if not is_loopback(_hostname(host)):
            raise ForbiddenError(
                "Without API keys, the service answers only as localhost. "
                "Set GRAPHSHIFT_API_KEYS to serve it under another name."
            )
        if origin not in (None, f"http://{host}", *self._origins):
            raise ForbiddenError(
                "To let this web page call the service, name it in --cors-origins."
            )


def _hostname(host: str) -> str | None:
    with suppress(ValueError):
        return urlsplit(f"//{host}").hostname
    return None


def _digest(key: bytes) -> str:
    return hashlib.sha256(key).hexdigest()
