"""The application: routes, static files, and errors as responses."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from anyio import to_thread
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from sketchspace import __version__, errors
from sketchspace.index import Index
from sketchspace.web import pair_routes, photo_routes
from sketchspace.web.exchange import AsciiJSON
from sketchspace.web.guard import Guard
from sketchspace.web.schemas import Problem

_STATIC = Path(__file__).with_name("static")
_STATUSES = (
    (errors.NotFoundError, 404),
    (errors.LimitError, 413),
    (errors.InputError, 400),
    (errors.BusyError, 409),
    (errors.SketchspaceError, 503),
)


def create_app(folder: Path, token: str | None = None) -> FastAPI:
    """The application for the index in `folder`."""
    # The interactive documentation pages load scripts from outside, so only the schema is served.
    app = FastAPI(
        title="sketchspace",
        version=__version__,
        docs_url=None,
        redoc_url=None,
        lifespan=_few_threads,
        default_response_class=AsciiJSON,
        responses={"4XX": {"model": Problem, "description": "The request was refused."}},
    )
    index = Index(folder)
    app.include_router(photo_routes.router(index))
    app.include_router(pair_routes.router(index))
    app.mount("/static", StaticFiles(directory=_STATIC))

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_STATIC / "index.html")

    @app.exception_handler(errors.SketchspaceError)
    async def refuse(request: Request, error: errors.SketchspaceError) -> AsciiJSON:
        status = next(status for kind, status in _STATUSES if isinstance(error, kind))
        return AsciiJSON({"detail": str(error)}, status)

    @app.exception_handler(RequestValidationError)
    async def explain(request: Request, error: RequestValidationError) -> AsciiJSON:
        reasons = [f"{problem['loc'][-1]}: {problem['msg']}." for problem in error.errors()]
        return AsciiJSON({"detail": " ".join(reasons)}, 422)

    app.add_middleware(Guard, token=token)
    return app


@asynccontextmanager
async def _few_threads(app: FastAPI) -> AsyncIterator[None]:
    # The work is all computation: more threads than cores would only hold more memory.
    to_thread.current_default_thread_limiter().total_tokens = (os.cpu_count() or 1) + 2
    yield
