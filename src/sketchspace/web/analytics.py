"""`--analytics`: counting searches and clicks, and the routes that give the owner the numbers."""

import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Annotated

import anyio
from fastapi import APIRouter, FastAPI, Path, Query, Request
from starlette.background import BackgroundTask

from sketchspace.errors import SketchspaceError
from sketchspace.imaging.display.thumbnails import sketch_thumbnail
from sketchspace.index import Click, CollectedPair, Hits, Index, Search, SearchLog
from sketchspace.web.access import is_owner
from sketchspace.web.audience import Viewer
from sketchspace.web.exchange import ID_PATTERN, AsciiJSON, Jpeg, Side, shape
from sketchspace.web.monitoring import server_log
from sketchspace.web.pair_routes import Retrainer
from sketchspace.web.settings import VISITOR_OFFSET, VISITOR_RESULTS, Settings
from sketchspace.web.uploads import Sent

Visit = Annotated[str, Query(max_length=64, description="Ties one tab's searches and clicks.")]
SearchId = Annotated[str, Query(max_length=64, description="The same for all of one search.")]
IDS = ("visit", "search")
_Number = Annotated[int, Path(ge=1, lt=2**63)]
_Rank = Annotated[int, Query(ge=1, le=VISITOR_OFFSET + VISITOR_RESULTS)]

_SECONDS_BETWEEN_EXPIRIES = 600
_OF_A_PAGE = ("k", "draft", "offset")
_TALLY = shape("Tally", searches=int, clicked=int, empty=int, weak=int)
_LISTS = ("days", "kinds", "top_words", "empty_words", "weak_words")
_REPORT = shape(
    "Analytics",
    _TALLY,
    **dict.fromkeys(_LISTS, [shape("NamedTally", _TALLY, name=str)]),  # noqa: RUF024
    ranks=[shape("Rank", rank=int, clicks=int)],
    retention_days=int,
    drawings=bool,
    public=bool,
)
_POSSIBLE_PAIR = shape("PossiblePair", id=int, photo_id=str, rank=int, words=str, kinds=list[str])


async def begin_search(request: Request, visit: Visit = "", search: SearchId = "") -> None:
    """Searches may end in another order than they came in."""
    request.state.begun = time.time()


class Counting:
    """Writes to the search log, after the answer has gone and never at its cost."""

    def __init__(self, settings: Settings) -> None:
        self.log, self._settings = SearchLog(settings.folder, settings.analytics_days), settings
        self._trouble = ""

    def search(self, request: Request, hits: Hits, sent: Sent) -> BackgroundTask | None:
        """A filter alone is browsing, as is a product's page. A further page is no new search.

        Nor is a draft, which the same search follows.
        """
        given = request.query_params
        parts = {
            "sketch": sent.sketch,
            "words": given.get("text", "").strip(),
            "photo": sent.photos,
            "colour": given.get("color"),
            "similar": "photo" in request.path_params or given.get("like"),
        }
        kinds = tuple(kind for kind, part in parts.items() if part)
        is_part = hits.draft or given.get("offset", "0").strip("0")
        if not self._counts(request) or not kinds or is_part:
            return None
        asked = [(name, value) for name, value in given.multi_items() if name not in _OF_A_PAGE]
        # An uploaded file may show anything, so only what was drawn on the page can be kept.
        is_kept = self._settings.keep_drawings and isinstance(sent.sketch, list)
        query = ascii([request.scope["path"], asked, sent.sketch]).encode()
        search = Search(
            request.state.begun,
            kinds,
            given.get("text", ""),
            is_empty=not hits,
            is_weak=hits.weak,
            query=b"".join([query, *sent.photos]),
            visit=given.get("visit", ""),
            id=given.get("search", ""),
            strokes=sent.sketch if is_kept else None,
        )
        return BackgroundTask(self._quietly, self.log.add, search)

    def click(self, request: Request, click: Click) -> None:
        if self._counts(request):
            self._quietly(self.log.click, click)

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

    def _quietly(self, write: Callable[..., None], *arguments: object) -> None:
        try:
            write(*arguments)
            self._trouble = ""
        except SketchspaceError as error:
            if str(error) != self._trouble:
                server_log.warning("Searches are not being counted. %s", error)
            self._trouble = str(error)


def router(index: Index, settings: Settings, counting: Counting, retrainer: Retrainer) -> APIRouter:
    api = APIRouter(prefix="/api", tags=["analytics"], lifespan=counting.expiring)
    log = counting.log

    @api.post("/clicks", status_code=204)
    def click(
        viewer: Viewer,
        visit: Visit,
        photo: Annotated[str, Query(pattern=ID_PATTERN)],
        rank: _Rank,
        search: SearchId = "",
        text: Annotated[
            str | None, Query(max_length=1000, description="Its words by then.")
        ] = None,
    ) -> None:
        """A result of that search, or of the visit's latest, was opened. The first has rank 1."""
        viewer.require_shown(photo)
        index.path_of(photo)
        counting.click(viewer.request, Click(visit, search, photo, rank, text))

    @api.get("/analytics", response_model=_REPORT)
    def analytics(days: Annotated[int, Query(ge=1)] = 30) -> object:
        """Searches, clicks and words, for that many days up to today."""
        return log.report(days) | {"drawings": settings.keep_drawings, "public": settings.public}

    @api.delete("/analytics", status_code=204)
    def clear_analytics() -> None:
        """Delete every search, click and drawing. Pairs that were accepted stay."""
        log.clear()

    @api.get("/analytics/pairs", response_model=shape("Review", count=int, pairs=[_POSSIBLE_PAIR]))
    def possible_pairs() -> object:
        """The newest drawings that led to a click, and have not been reviewed."""
        return log.possible_pairs()

    @api.get("/analytics/pairs/{number}/sketch", response_class=Jpeg)
    def possible_pair_sketch(number: _Number, size: Side = 256) -> Jpeg:
        """Such a drawing, as a search sees it."""
        return Jpeg(sketch_thumbnail(index.lines(log.possible_pair(number)[0]), size))

    @api.post("/analytics/pairs/{number}", status_code=201, response_model=CollectedPair)
    def accept_possible_pair(number: _Number) -> AsciiJSON:
        """Make it one of the collected pairs, which retraining learns from."""
        pair = index.add_pair(*log.possible_pair(number))
        retrainer.forget()
        log.dismiss(number)
        return AsciiJSON(pair, 201)

    @api.delete("/analytics/pairs/{number}", status_code=204)
    def dismiss_possible_pair(number: _Number) -> None:
        """Delete the drawing. Its click still counts."""
        log.dismiss(number)

    return api
