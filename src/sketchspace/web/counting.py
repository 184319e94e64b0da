"""Putting requests into the search log, after their answers have gone and never at their cost."""

import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import Annotated

import anyio
from fastapi import FastAPI, Query, Request
from starlette.background import BackgroundTask

from sketchspace.errors import SketchspaceError
from sketchspace.index import Hits, Search, SearchLog
from sketchspace.web.access import is_owner
from sketchspace.web.settings import Settings
from sketchspace.web.uploads import Sent
from sketchspace.web.watching import server_log

VISIT = "visit"
Visit = Annotated[
    str,
    Query(max_length=64, description="With --analytics: ties one tab's searches and clicks."),
]

_SECONDS_BETWEEN_EXPIRIES = 600


async def begin_search(request: Request, visit: Visit = "") -> None:
    """Searches may end in another order than they came in."""
    request.state.begun = time.time()


class Counting:
    def __init__(self, settings: Settings) -> None:
        self.log, self._settings = SearchLog(settings.folder, settings.analytics_days), settings
        self._trouble = ""

    def search(self, request: Request, hits: Hits, sent: Sent) -> BackgroundTask | None:
        """A filter alone is browsing, as is a product's page. A further page is no new search."""
        given = request.query_params
        parts = {
            "sketch": sent.sketch,
            "words": given.get("text", "").strip(),
            "photo": sent.photo,
            "colour": given.get("color"),
            "similar": "photo" in request.path_params or given.get("like"),
        }
        kinds = tuple(kind for kind, part in parts.items() if part)
        if not self._counts(request) or not kinds or given.get("offset", "0").strip("0"):
            return None
        asked = [(name, value) for name, value in given.multi_items() if name != "k"]
        # An uploaded file may show anything, so only what was drawn on the page can be kept.
        is_kept = self._settings.keep_drawings and isinstance(sent.sketch, list)
        photos = b"".join([sent.photo or b"", *sent.more_photos])
        search = Search(
            request.state.begun,
            kinds,
            given.get("text", ""),
            is_empty=not hits,
            is_weak=hits.weak,
            query=ascii([request.scope["path"], asked, sent.sketch]).encode() + photos,
            visit=given.get(VISIT, ""),
            strokes=sent.sketch if is_kept else None,
        )
        return BackgroundTask(self._quietly, partial(self.log.add, search))

    def click(self, request: Request, visit: str, photo: str, rank: int) -> None:
        if self._counts(request):
            self._quietly(partial(self.log.click, visit, photo, rank))

    @asynccontextmanager
    async def expiring(self, app: FastAPI) -> AsyncIterator[None]:
        """The retention holds on a server that nobody visits, too."""

        async def expire() -> None:
            while True:
                await anyio.to_thread.run_sync(self._quietly, self.log.expire)
                await anyio.sleep(_SECONDS_BETWEEN_EXPIRIES)

        async with anyio.create_task_group() as tasks:
            tasks.start_soon(expire)
            yield
            tasks.cancel_scope.cancel()

    def _counts(self, request: Request) -> bool:
        """A server that is not public has no visitors but those who have its token."""
        return self._settings.analytics and not (self._settings.public and is_owner(request))

    def _quietly(self, write: Callable[[], None]) -> None:
        try:
            write()
            self._trouble = ""
        except SketchspaceError as error:
            if str(error) != self._trouble:
                server_log.warning("Searches are not being counted. %s", error)
            self._trouble = str(error)
