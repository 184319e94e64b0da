"""The application: routes, static files, and errors as responses."""

import mimetypes
import os
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from anyio import Semaphore, to_thread
from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from starlette.requests import ClientDisconnect

from sketchspace import __version__, errors
from sketchspace.index import Index
from sketchspace.web import (
    analytics_routes,
    board_routes,
    folder_routes,
    health_routes,
    item_routes,
    original_routes,
    pair_routes,
    photo_routes,
    search_routes,
)
from sketchspace.web.access import is_owner
from sketchspace.web.audience import Audience
from sketchspace.web.counting import Counting
from sketchspace.web.exchange import AsciiJSON
from sketchspace.web.guard import guarded
from sketchspace.web.rate_limits import BUSY
from sketchspace.web.retraining import Retrainer
from sketchspace.web.schemas import Problem
from sketchspace.web.settings import Settings
from sketchspace.web.uploads import SLOW_AT_ONCE
from sketchspace.web.watching import Metrics, Watcher, keep_visitors_out_of_the_log, server_log

_STATIC = Path(__file__).with_name("static")
_TYPES = {
    ".js": "text/javascript",
    ".css": "text/css",
    ".html": "text/html",
    ".svg": "image/svg+xml",
}
_TOKEN = "The owner's token. On a public server, searches and pictures need none."
_STATUSES = (
    (errors.NotFoundError, 404),
    (errors.LimitError, 413),
    (errors.InputError, 400),
    (errors.BusyError, 409),
    (errors.SketchspaceError, 503),
)


def create_app(settings: Settings | Path, index: Index | None = None) -> FastAPI:
    """The application for a server's settings, or for the index in a folder."""
    settings = settings if isinstance(settings, Settings) else Settings(settings)
    # The interactive documentation pages load scripts from outside, so only the schema is served.
    app = FastAPI(
        title="sketchspace",
        version=__version__,
        docs_url=None,
        redoc_url=None,
        lifespan=_few_threads,
        generate_unique_id_function=lambda route: route.name,
        dependencies=[
            Depends(HTTPBearer(auto_error=False, scheme_name="token", description=_TOKEN))
        ],
        default_response_class=AsciiJSON,
        responses={"4XX": {"model": Problem, "description": "The request was refused."}},
    )
    index, metrics = Index(settings.folder) if index is None else index, Metrics(settings)
    if settings.shared is None:
        app.state.scratch = tempfile.TemporaryDirectory()
    audience, shared = Audience(index, settings), settings.shared or Path(app.state.scratch.name)
    counting, retrainer = Counting(settings), Retrainer(index, shared)
    app.include_router(search_routes.router(index, audience, counting))
    app.include_router(photo_routes.router(index, audience, settings))
    app.include_router(item_routes.router(index))
    app.include_router(pair_routes.router(index, retrainer))
    app.include_router(health_routes.router(index, metrics))
    if settings.analytics:
        app.include_router(analytics_routes.router(index, audience, counting, retrainer, settings))
    if not settings.public:
        app.include_router(original_routes.router(index))
        app.include_router(board_routes.router(index.boards))
        if settings.indexer:
            app.include_router(folder_routes.router(settings.indexer))
    _add_files(app, settings)
    _explain_errors(app)
    keep_visitors_out_of_the_log()
    app.add_middleware(guarded, settings=settings, shared=shared)
    app.add_middleware(Watcher, metrics=metrics, access_log=settings.access_log)
    return app


def _add_files(app: FastAPI, settings: Settings) -> None:
    for suffix, kind in _TYPES.items():  # Windows takes them from its registry, often wrongly.
        mimetypes.add_type(kind, suffix)
    app.mount("/static", StaticFiles(directory=_STATIC))
    widget = {"/embed.js": "embed.js", "/widget": "widget.html"} if settings.widget else {}
    files = {"/": "index.html", "/sign-in": "index.html"} | widget
    files |= {"/analytics": "analytics.html"} if settings.analytics else {}

    async def file(request: Request) -> FileResponse:
        return FileResponse(_STATIC / files[request.scope["route"].path])

    for route in files:
        app.add_api_route(route, file, methods=["GET", "HEAD"], include_in_schema=False)


def _explain_errors(app: FastAPI) -> None:
    @app.exception_handler(errors.SketchspaceError)
    async def refuse(request: Request, error: errors.SketchspaceError) -> AsciiJSON:
        status, reason = next(s for kind, s in _STATUSES if isinstance(error, kind)), str(error)
        if not is_owner(request) and status not in (400, 413):  # These name files.
            if status != 404:  # That one quotes what the visitor asked for.
                server_log.warning("%s", reason)
            reason = (
                "That photo is not available." if status == 404 else "The index is not available."
            )
        return AsciiJSON({"detail": reason}, status)

    @app.exception_handler(errors.OverloadedError)
    async def put_off(request: Request, error: errors.OverloadedError) -> AsciiJSON:
        return AsciiJSON({"detail": BUSY}, 503, {"retry-after": "2"})

    @app.exception_handler(RequestValidationError)
    async def explain(request: Request, error: RequestValidationError) -> AsciiJSON:
        reasons = [f"{problem['loc'][-1]}: {problem['msg']}." for problem in error.errors()]
        return AsciiJSON({"detail": " ".join(reasons)}, 422)

    @app.exception_handler(ClientDisconnect)
    async def drop(request: Request, error: ClientDisconnect) -> Response:
        return Response(status_code=499)


@asynccontextmanager
async def _few_threads(app: FastAPI) -> AsyncIterator[None]:
    # The work is all computation: more threads than cores would only hold more memory.
    cores = os.cpu_count() or 1
    app.state.searching, app.state.slow_lane = (
        Semaphore(cores + SLOW_AT_ONCE),
        Semaphore(SLOW_AT_ONCE),
    )
    to_thread.current_default_thread_limiter().total_tokens = 2 * cores + SLOW_AT_ONCE + 1
    yield
