"""Routes that give the owner a photo's own file and details. A public server has none of them."""

import re
from contextlib import suppress
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Body, Query, Response

from sketchspace.common.arguments import as_texts
from sketchspace.errors import LimitError, NotFoundError
from sketchspace.imaging.display.thumbnails import photo_thumbnail
from sketchspace.imaging.io.limits import MAX_SHOWN_SIDE
from sketchspace.index import Index
from sketchspace.web import schemas
from sketchspace.web.exchange import AsciiJSON, Jpeg, PhotoId, file_of

_MOST_AT_ONCE = 1000
_SHOWN_BY_BROWSERS = {kind: f"image/{kind}" for kind in ("jpeg", "png", "webp", "gif", "avif")} | {
    "jpg": "image/jpeg"
}
_KEEP = {"cache-control": "private, max-age=86400"}


def attachment(name: str) -> dict[str, str]:
    """Headers that have a browser save the answer under that name, and never run it."""
    safe = re.sub("[/\\\\\0-\x1f\ud800-\udfff]", "_", name)
    plain = re.sub(r'[^ -~]|["%;]', "_", safe)
    return {
        "content-disposition": f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(safe)}",
        "content-security-policy": "sandbox; default-src 'none'",
    }


def router(index: Index) -> APIRouter:
    """The routes for `index`."""
    api = APIRouter(prefix="/api", tags=["library"])

    @api.post("/details", response_model=schemas.PhotoDetails)
    def photo_details(body: Annotated[dict[str, Any], Body()]) -> AsciiJSON:
        """For each of `photos` that is in the index: its file, size, date, keywords and so on."""
        if len(photos := as_texts(body.get("photos"), "photos")) > _MOST_AT_ONCE:
            raise LimitError(f"That is over the limit of {_MOST_AT_ONCE:,} photos at once.")
        found = []
        for photo in photos:
            with suppress(NotFoundError):
                found.append(index.details(photo))
        return AsciiJSON({"photos": found})

    @api.get(
        "/photos/{photo}/original",
        response_class=Response,
        responses=file_of("application/octet-stream"),
    )
    def photo_original(
        photo: PhotoId, path: Annotated[str, Query(max_length=4096)] = ""
    ) -> Response:
        """The untouched file, under its own name. `path` chooses among copies."""
        chosen = index.path_of(photo)
        with suppress(NotFoundError):
            chosen = facts["path"] if (facts := index.details(path))["id"] == photo else chosen
        headers = attachment(chosen.rpartition("/")[2])
        kind = _SHOWN_BY_BROWSERS.get(chosen.rpartition(".")[2].lower(), "application/octet-stream")
        return Response(index.read_photo(chosen), 200, headers | _KEEP, kind)

    @api.get("/photos/{photo}/full", response_class=Jpeg)
    def photo_full(photo: PhotoId) -> Jpeg:
        """The photo at its full size, in a format that any browser shows."""
        facts = index.details(photo)
        side = min(max(facts["width"] or 0, facts["height"] or 0) or MAX_SHOWN_SIDE, MAX_SHOWN_SIDE)
        return Jpeg(photo_thumbnail(index.read_photo(photo), side), headers=_KEEP)

    @api.get("/photos/{photo}/thumbnail", response_class=Jpeg)
    def stored_thumbnail(photo: PhotoId) -> Jpeg:
        """The stored thumbnail of a photo in the index or on a board. It needs no disk."""
        return Jpeg(index.boards.thumbnail(photo), headers=_KEEP)

    return api
