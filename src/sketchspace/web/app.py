"""The application: routes, static files, and errors as responses."""

import logging
import mimetypes
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from anyio import Semaphore, to_thread
from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from prometheus_client import CollectorRegistry
from starlette.requests import ClientDisconnect

from sketchspace import __version__, errors
from sketchspace.index import Index
from sketchspace.web import (
    analytics,
    folder_routes,
    item_routes,
    library_routes,
    monitoring,
    pair_routes,
    photo_routes,
    search_routes,
)
from sketchspace.web.access import is_owner
from sketchspace.web.exchange import AsciiJSON, shape
from sketchspace.web.guard import guarded
from sketchspace.web.rate_limits import BUSY
from sketchspace.web.settings import Settings
from sketchspace.web.uploads import SLOW_AT_ONCE

_STATIC = Path(__file__).with_name("static")
_TYPES = {"js": "text/javascript", "css": "text/css", "html": "text/html", "svg": "image/svg+xml"}
_TOKEN = "The owner's token. On a public server, searches and pictures need none."
_STATUSES = (
    (errors.NotFoundError, 404),
    (errors.LimitError, 413),
    (errors.InputError, 400),
    (errors.BusyError, 409),
    (errors.SketchspaceError, 503),
)


def create_app(settings: Settings, index: Index, shared: Path) -> FastAPI:
    """The application for an index. `shared` is a folder for the workers' notes."""
    bearer = HTTPBearer(auto_error=False, scheme_name="token", description=_TOKEN)
    # The interactive documentation pages load scripts from outside, so only the schema is served.
    app = FastAPI(
        title="sketchspace",
        version=__version__,
        docs_url=None,
        redoc_url=None,
        lifespan=_few_threads,
        generate_unique_id_function=lambda route: route.name,
        dependencies=[Depends(bearer)],
        default_response_class=AsciiJSON,
        responses={"4XX": {"model": shape("Problem", detail=str), "description": "A refusal."}},
    )
    app.state.index, app.state.settings = index, settings
    counting = analytics.Counting(settings)
    retrainer = pair_routes.Retrainer(index, shared, settings.indexer)
    app.include_router(search_routes.router(index, counting))
    app.include_router(photo_routes.router(index, settings))
    app.include_router(item_routes.router(index))
    app.include_router(pair_routes.router(index, retrainer))
    app.include_router(monitoring.router(index, settings, registry := CollectorRegistry()))
    if settings.analytics:
        app.include_router(analytics.router(index, settings, counting, retrainer))
    if not settings.public:
        app.include_router(library_routes.router(index))
        if settings.indexer:
            app.include_router(folder_routes.router(settings.indexer))
    _add_files(app, settings)
    _explain_errors(app)
    logging.getLogger("sketchspace").addFilter(monitoring.is_fit_for_the_log)
    app.add_middleware(guarded, settings=settings, shared=shared)
    app.add_middleware(monitoring.monitored, settings=settings, registry=registry)
    return app


def _add_files(app: FastAPI, settings: Settings) -> None:
    for suffix, kind in _TYPES.items():  # Windows takes them from its registry, often wrongly.
        mimetypes.add_type(kind, f".{suffix}")
    app.mount("/static", StaticFiles(directory=_STATIC))
    files = {"/": "index.html", "/sign-in": "index.html"}
    if settings.widget or settings.public:
        files |= {"/embed.js": "embed.js", "/widget": "widget.html"}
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
                monitoring.server_log.warning("%s", reason)
            reason = f"{'That photo' if status == 404 else 'The index'} is not available."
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
    app.state.searching = Semaphore(cores + SLOW_AT_ONCE)
    app.state.slow_lane = Semaphore(SLOW_AT_ONCE)
    to_thread.current_default_thread_limiter().total_tokens = 2 * cores + SLOW_AT_ONCE + 1
    yield
