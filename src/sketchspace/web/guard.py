"""What every request must pass: the right host and origin, the token, and a size limit."""

import hashlib
import ipaddress
import secrets
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_REQUEST_BYTES = 64 * 2**20
_TOO_LARGE = f"The request is over the limit of {MAX_REQUEST_BYTES >> 20} MB."
_HEADERS = {
    "content-security-policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cache-control": "no-cache",
}


def is_loopback(host: str) -> bool:
    """Whether a name or address can only mean this machine."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Guard:
    """ASGI middleware. With a token any Host is allowed, since a rebinding page lacks the token."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app = app
        self._secret = _hashed(token) if token else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MAX_REQUEST_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in _HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        answer = self._intercept(Request(scope)) or self._app
        await answer(scope, receive_within_limit, send_with_headers)

    def _intercept(self, request: Request) -> Response | None:
        headers, host = request.headers, request.headers.get("host", "")
        if self._secret is None and not is_loopback(_host_name(host)):
            return _refusal(400, "The Host header does not name this machine.")
        opens_page = request.method == "GET" and request.scope["path"] == "/"
        # Pictures and scripts are fetched without an Origin, but browsers still say where from.
        elsewhere = headers.get("sec-fetch-site") in ("cross-site", "same-site") and not opens_page
        if elsewhere or headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
            return _refusal(403, "Requests from another origin are not allowed.")
        if self._secret is not None:
            cookie = f"sketchspace-{_hashed(host)[:8]}"  # Cookies ignore the port; this does not.
            if opens_page and self._is_secret(_hashed(request.query_params.get("token", ""))):
                welcome = RedirectResponse("./", 303)
                welcome.set_cookie(cookie, self._secret, httponly=True, samesite="lax")
                return welcome
            bearer = _hashed(headers.get("authorization", "").removeprefix("Bearer "))
            if not self._is_secret(bearer) and not self._is_secret(request.cookies.get(cookie, "")):
                refusal = _refusal(
                    401, "A token is needed: open /?token=..., or send it as Bearer."
                )
                refusal.headers["www-authenticate"] = "Bearer"
                return refusal
        length = headers.get("content-length", "")
        if length.isdecimal() and int(length) > MAX_REQUEST_BYTES:
            return _refusal(413, _TOO_LARGE)
        return None

    def _is_secret(self, given: str) -> bool:
        return secrets.compare_digest(given.encode(), str(self._secret).encode())


def _host_name(host: str) -> str:
    try:
        return "" if "@" in host else urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


def _hashed(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _refusal(status: int, reason: str) -> Response:
    return JSONResponse({"detail": reason}, status)
