"""Who is asking, from where, and whether that is allowed."""

import hashlib
import ipaddress
import re
import secrets
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response

from sketchspace.web.settings import Settings

_FOR_VISITORS = re.compile(
    r"(GET|HEAD) /(|widget|embed\.js|openapi\.json|static/.*)"
    r"|(GET|HEAD) /api/(info|example|photos(/\w+(/similar)?)?|products/similar)"
    r"|POST /api/(search|trace|preview|clicks)"
)
_RELAYED = ("forwarded", "x-forwarded-", "x-real-ip", "via")
_FOR_ANYONE = ("/healthz", "/static/style.css", "/static/icon.svg")
_OWNERS_PAGES = ("/", "/sign-in", "/analytics")
_PAGES = (*_OWNERS_PAGES, "/widget")
_SIGN_IN = (Path(__file__).with_name("static") / "sign-in.html").read_text(encoding="utf-8")


def is_loopback(host: str) -> bool:
    """Whether a name or address can only mean this machine."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def is_owner(request: Request) -> bool:
    return bool(request.scope["sketchspace.owner"])


def is_at_this_machine(request: Request) -> bool:
    """The owner, and not by way of a proxy."""
    is_relayed = any(name.startswith(_RELAYED) for name in request.headers)
    names = (
        request.client.host if request.client else "",
        _host_name(request.headers.get("host", "")),
    )
    return is_owner(request) and not is_relayed and all(map(is_loopback, names))


def is_signed_in(request: Request) -> bool:
    """The owner, in a browser that can sign out."""
    return is_owner(request) and _cookie_name(request) in request.cookies


def refusal(status: int, reason: str, **headers: str) -> Response:
    return JSONResponse(
        {"detail": reason}, status, {n.replace("_", "-"): v for n, v in headers.items()}
    )


class Access:
    """With a token, or in public, any Host will do: a rebinding page gains nothing by it."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._secret = _hashed(settings.token) if settings.token else None
        self._metrics_secret = _hashed(settings.metrics_token) if settings.metrics_token else None

    def allows_origin(self, origin: str | None) -> bool:
        return origin is not None and bool({origin, "*"} & set(self._settings.origins))

    def is_owner(self, request: Request) -> bool:
        """Another site never acts with the owner's cookie, or as the user of this machine."""
        if self._secret is None:
            return not self._settings.public and not _is_from_elsewhere(request)
        if _is_same(_bearer(request), self._secret):
            return True
        cookie = request.cookies.get(_cookie_name(request), "")
        return _is_same(cookie, self._secret) and not _is_from_elsewhere(request)

    async def intercept(self, request: Request) -> Response | None:
        """The answer, unless the request may go on to its route."""
        settings, path, origin = (
            self._settings,
            request.scope["path"],
            request.headers.get("origin"),
        )
        if path in _FOR_ANYONE:
            return None
        is_open = settings.public or self._secret is not None
        if not is_open and not is_loopback(_host_name(request.headers.get("host", ""))):
            return refusal(400, "The Host header does not name this machine.")
        for_visitors = bool(_FOR_VISITORS.fullmatch(f"{request.method} {path}"))
        if _is_from_elsewhere(request) and not self.allows_origin(origin):
            # Pictures and scripts are fetched without an Origin.
            is_shown = origin is None and for_visitors and (settings.public or settings.origins)
            if not is_shown and not (settings.public and path == "/embed.js"):
                return refusal(403, "Requests from another origin are not allowed.")
        if request.method == "OPTIONS" and origin:
            return Response(status_code=204)
        if self._secret is not None and path in ("/", "/sign-in"):
            if request.method == "POST":
                form = parse_qs((await request.body())[:4096].decode(errors="replace"))
                return self._signed_in(request, form.get("token", [""])[0])
            if "token" in request.query_params:
                return self._signed_in(request, request.query_params["token"])
        if (request.method, path) == ("POST", "/sign-out"):
            farewell = RedirectResponse("./", 303)
            farewell.delete_cookie(_cookie_name(request), **_cookie_terms(request))
            return farewell
        if path == "/metrics" and _is_same(_bearer(request), self._metrics_secret):
            return None
        if is_owner(request) or (for_visitors and (settings.public or self._secret is None)):
            return None
        if self._secret is None:
            return refusal(403, "This is closed to the public; start the server with a token.")
        if path in _OWNERS_PAGES:
            return _sign_in_page(wrong=False)
        reason = "A token is needed: open /?token=..., or send it as Bearer."
        return refusal(401, reason, www_authenticate="Bearer")

    def _signed_in(self, request: Request, token: str) -> Response:
        if not _is_same(_hashed(token), self._secret):
            return _sign_in_page(wrong=True)
        welcome = RedirectResponse("./", 303)
        welcome.set_cookie(_cookie_name(request), str(self._secret), **_cookie_terms(request))
        return welcome


def _is_same(given: str, secret: str | None) -> bool:
    return secret is not None and secrets.compare_digest(given.encode(), secret.encode())


def _bearer(request: Request) -> str:
    """The hash of the token that a program sent."""
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return _hashed(token if scheme.lower() == "bearer" else scheme)


def _cookie_terms(request: Request) -> dict[str, Any]:
    prefix = request.headers.get("x-forwarded-prefix", "")
    scheme = request.headers.get("x-forwarded-proto", request.url.scheme)
    return {
        # Without a path the browser takes the page's own folder, wherever a proxy has put it.
        "path": prefix if re.fullmatch(r"/[\w/.~-]*", prefix, re.ASCII) else None,
        "secure": scheme.lower().startswith("https"),
        "httponly": True,
    }


def _is_from_elsewhere(request: Request) -> bool:
    headers = request.headers
    site, origin = headers.get("sec-fetch-site"), headers.get("origin")
    if site in ("cross-site", "same-site"):
        opens_page = request.method == "GET" and request.scope["path"] in _PAGES
        return not opens_page or origin is not None
    if origin is None or site == "same-origin":
        return False
    hosts = (headers.get("host", ""), headers.get("x-forwarded-host"))
    theirs = origin.partition("://")[2]
    # nginx's $host has no port.
    return not theirs or (theirs not in hosts and re.sub(r":\d+$", "", theirs) not in hosts)


def _sign_in_page(wrong: bool) -> Response:
    page = _SIGN_IN.replace('role="alert" hidden', 'role="alert"') if wrong else _SIGN_IN
    return HTMLResponse(page, 401, {"www-authenticate": "Bearer"})


def _cookie_name(request: Request) -> str:
    """Cookies ignore the port; this does not."""
    return f"sketchspace-{_hashed(request.headers.get('host', ''))[:8]}"


def _host_name(host: str) -> str:
    try:
        return "" if "@" in host else urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


def _hashed(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
