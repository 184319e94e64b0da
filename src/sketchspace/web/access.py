"""Authentication and access control: tokens, sessions, and requests from other origins."""

import hashlib
import ipaddress
import os
import re
import secrets
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response

from sketchspace.web.settings import Settings
from sketchspace.web.tokens import A_SECOND_OPEN, Sessions

_FOR_VISITORS = re.compile(
    r"(GET|HEAD) /(|widget|embed\.js|openapi\.json|static/.*)"
    r"|(GET|HEAD) /api/(info|example|photos(/\w+(/similar)?)?|products/similar)"
    r"|POST /api/(search|trace|preview|clicks)"
)
_RELAYED = ("forwarded", "x-forwarded-", "x-real-ip", "via")
_FOR_ANYONE = ("/healthz", "/static/style.css", "/static/icon.svg")
_PAGES = ("/", "/sign-in", "/analytics", "/widget")
_SIGN_IN = (Path(__file__).with_name("static") / "sign-in.html").read_text(encoding="utf-8")


def is_owner(request: Request) -> bool:
    return bool(request.scope["sketchspace.owner"])


def is_local(request: Request) -> bool:
    """The owner, at this very machine, and not by way of a proxy."""
    is_relayed = any(name.startswith(_RELAYED) for name in request.headers)
    if not is_owner(request) or is_relayed or "@" in (host := request.headers.get("host", "")):
        return False
    with suppress(ValueError):
        ends = request.client.host if request.client else "", urlsplit(f"//{host}").hostname or ""
        return all(end == "localhost" or ipaddress.ip_address(end).is_loopback for end in ends)
    return False


def is_signed_in(request: Request) -> bool:
    """The owner, in a browser that can sign out."""
    return is_owner(request) and _cookie_name(request) in request.cookies


class Access:
    """Decides who is the owner. Any Host will do, since a rebinding page has no token.

    A browser sends its cookies to every port of a host, so another account's server may get ours.
    The cookie is therefore a session, which ends with the server, and which holds only for the
    account that signed in, where the system tells that.
    """

    def __init__(self, settings: Settings, shared: Path) -> None:
        self._settings, self._sessions = settings, Sessions(shared, settings.token)

    def is_owner(self, request: Request) -> bool:
        """Another site never acts with the owner's cookie."""
        bearer = _bearer(request)
        if _is_same(bearer, self._settings.token) or self._sessions.holds(bearer, A_SECOND_OPEN):
            return True
        return self._sessions.holds(*_session(request)) and not _is_from_elsewhere(request)

    async def intercept(self, request: Request) -> Response | None:
        """The answer, unless the request may go on to its route. A refusal is an HTTPException."""
        settings, method, path = self._settings, request.method, request.scope["path"]
        if path in _FOR_ANYONE:
            return None
        is_public = settings.public and bool(_FOR_VISITORS.fullmatch(f"{method} {path}"))
        origin = request.headers.get("origin")
        is_allowed = origin is not None and bool({origin, "*"} & set(settings.allow_origin))
        # Pictures and scripts are fetched without an Origin.
        is_welcome = is_allowed or (is_public and (origin is None or path == "/embed.js"))
        if _is_from_elsewhere(request) and not is_welcome:
            raise HTTPException(403, "Requests from another origin are not allowed.")
        if path in _PAGES and (method == "POST" or request.query_params.keys() & {"token", "code"}):
            return await self._sign_in(request)
        if (method, path) == ("POST", "/sign-out"):
            return self._sign_out(request)
        if (method, path) == ("POST", "/sign-in/code") and is_owner(request):
            return JSONResponse({"code": self._sessions.new_code()})
        is_monitor = path == "/metrics" and _is_same(_bearer(request), settings.metrics_token)
        if is_owner(request) or is_public or is_monitor:
            return None
        if path in _PAGES:
            return _sign_in_page(wrong=False)
        reason = "A token is needed: open /?token=..., or send it as Bearer."
        raise HTTPException(401, reason, {"www-authenticate": "Bearer"})

    async def _sign_in(self, request: Request) -> Response:
        given, account = dict(request.query_params), _account(request)
        if request.method == "POST":
            given = dict(parse_qsl((await request.body())[:4096].decode(errors="replace")))
        page = request.scope["path"].removesuffix("sign-in")
        welcome = RedirectResponse(f".{page}", 303)
        if "code" in given:
            # Others can read it in the process list. Root relays a browser's connection into WSL.
            is_ours = account in (None, 0) or account == os.geteuid()
            if not (is_ours and self._sessions.redeem(given["code"])):
                return welcome  # The page asks for the token, unless this browser has a session.
        elif not _is_same(given.get("token", "").strip(), self._settings.token):
            return _sign_in_page(wrong=True)
        self._sessions.end(*_session(request))
        secret = self._sessions.begin(account)
        welcome.set_cookie(_cookie_name(request), secret, **_cookie_terms(request))
        return welcome

    def _sign_out(self, request: Request) -> Response:
        self._sessions.end(*_session(request))
        farewell = RedirectResponse("./", 303, {"clear-site-data": '"cache"'})
        farewell.delete_cookie(_cookie_name(request), **_cookie_terms(request))
        return farewell


def _is_same(given: str, secret: str) -> bool:
    return bool(secret) and secrets.compare_digest(_hashed(given), _hashed(secret))


def _bearer(request: Request) -> str:
    """The token that a program sent."""
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token if scheme.lower() == "bearer" else scheme


def _session(request: Request) -> tuple[str, int | None]:
    """The secret in its cookie, and the account that sent it."""
    return request.cookies.get(_cookie_name(request), ""), _account(request)


def _account(request: Request) -> int | None:
    return getattr(request.state, "account", None)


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


def _hashed(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
