"""Routes that report clicks, and give the owner the numbers. They exist only with `--analytics`."""

from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter, Path, Query, Request

from sketchspace.imaging.display.thumbnails import sketch_thumbnail
from sketchspace.index import Index
from sketchspace.web import schemas
from sketchspace.web.audience import Audience
from sketchspace.web.counting import Counting, Visit
from sketchspace.web.exchange import ID_PATTERN, AsciiJSON, Jpeg, Side
from sketchspace.web.retraining import Retrainer
from sketchspace.web.settings import VISITOR_OFFSET, VISITOR_RESULTS, Settings

_Number = Annotated[int, Path(ge=1, lt=2**63)]


def router(
    index: Index, audience: Audience, counting: Counting, retrainer: Retrainer, settings: Settings
) -> APIRouter:
    """The routes for `index`."""
    api = APIRouter(prefix="/api", tags=["analytics"], lifespan=counting.expiring)
    log = counting.log

    @api.post("/clicks", status_code=204)
    def click(
        request: Request,
        visit: Visit,
        photo: Annotated[str, Query(pattern=ID_PATTERN)],
        rank: Annotated[int, Query(ge=1, le=VISITOR_OFFSET + VISITOR_RESULTS)],
    ) -> None:
        """A result of the visit's latest search was opened. The first result has rank 1."""
        audience.require_shown(request, photo)
        index.path_of(photo)
        counting.click(request, visit, photo, rank)

    @api.get("/analytics", response_model=schemas.Analytics)
    def analytics(days: Annotated[int, Query(ge=1)] = 30) -> dict[str, Any]:
        """Searches, clicks and words, for that many days up to today."""
        return log.report(days) | {"drawings": settings.keep_drawings, "public": settings.public}

    @api.delete("/analytics", status_code=204)
    def clear_analytics() -> None:
        """Delete every search, click and drawing. Pairs that were accepted stay."""
        log.clear()

    @api.get("/analytics/pairs", response_model=schemas.PossiblePairs)
    def possible_pairs() -> dict[str, Any]:
        """The newest drawings that led to a click, and have not been reviewed."""
        return log.possible_pairs()

    @api.get("/analytics/pairs/{number}/sketch", response_class=Jpeg)
    def possible_pair_sketch(number: _Number, size: Side = 256) -> Jpeg:
        """Such a drawing, as a search sees it."""
        return Jpeg(sketch_thumbnail(index.lines(log.possible_pair(number)[0]), size))

    @api.post("/analytics/pairs/{number}", status_code=201, response_model=schemas.Pair)
    def accept_possible_pair(number: _Number) -> AsciiJSON:
        """Make it one of the collected pairs, which retraining learns from."""
        pair = index.add_pair(*log.possible_pair(number))
        retrainer.forget()
        log.dismiss(number)
        return AsciiJSON(asdict(pair), 201)

    @api.delete("/analytics/pairs/{number}", status_code=204)
    def dismiss_possible_pair(number: _Number) -> None:
        """Delete the drawing. Its click still counts."""
        log.dismiss(number)

    return api
