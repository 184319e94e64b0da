"""Routes for the owner's originals, their details, and boards. A public server has none of them."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import quote

from fastapi import APIRouter, Body, Depends, Query, Response
from fastapi.responses import FileResponse

from sketchspace.common.arguments import as_texts
from sketchspace.errors import LimitError, NotFoundError
from sketchspace.imaging.display.thumbnails import photo_thumbnail
from sketchspace.imaging.io.limits import MAX_SHOWN_SIDE
from sketchspace.index import Details, Index, Pin
from sketchspace.web.exchange import AsciiJSON, Jpeg, PhotoId, file_of, shape

_MOST_AT_ONCE = 1000
_SHOWN_BY_BROWSERS = {kind: f"image/{kind}" for kind in ("jpeg", "png", "webp", "gif", "avif")}
_SHOWN_BY_BROWSERS["jpg"] = "image/jpeg"
_KEEP = {"cache-control": "private, max-age=86400"}
_BOARDS = shape("Boards", boards=[shape("Board", name=str, count=int)])

_Name = Annotated[str, Query(max_length=1000, description="The board's name.")]
_Copy = Annotated[str, Query(max_length=4096, description="The path of one among copies.")]
# A model would refuse a path that is not UTF-8.
_Photos = Annotated[dict[str, Any], Body(description='{"photos": [a path or id, ...]}')]


def _scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="sketchspace-") as folder:
        yield Path(folder)


def _attachment(name: str) -> dict[str, str]:
    """Headers that have a browser save the answer under that name, and never run it."""
    safe = re.sub("[/\\\\\0-\x1f\ud800-\udfff]", "_", name)
    plain = re.sub(r'[^ -~]|["%;]', "_", safe)
    return {
        "content-disposition": f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(safe)}",
        "content-security-policy": "sandbox; default-src 'none'",
    }


def router(index: Index) -> APIRouter:
    api, boards = APIRouter(prefix="/api", tags=["library"]), index.boards

    @api.post("/details", response_model=shape("PhotoDetails", photos=[Details]))
    def photo_details(body: _Photos) -> AsciiJSON:
        """For each of `photos` that is in the index: its file, size, date, keywords and so on."""
        if len(photos := as_texts(body.get("photos"), "photos")) > _MOST_AT_ONCE:
            raise LimitError(f"That is over the limit of {_MOST_AT_ONCE:,} photos at once.")
        found = []
        for photo in photos:
            with suppress(NotFoundError):
                found.append(index.details(photo))
        return AsciiJSON({"photos": found})

    @api.get("/photos/{photo}/original", **file_of("application/octet-stream"))
    def photo_original(photo: PhotoId, path: _Copy = "") -> Response:
        """The untouched file, under its own name."""
        chosen = index.path_of(photo)
        with suppress(NotFoundError):
            chosen = facts["path"] if (facts := index.details(path))["id"] == photo else chosen
        headers = _attachment(chosen.rpartition("/")[2])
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
        return Jpeg(boards.thumbnail(photo), headers=_KEEP)

    @api.get("/boards", response_model=_BOARDS)
    def list_boards() -> AsciiJSON:
        """The boards, oldest first."""
        return AsciiJSON({"boards": [{"name": n, "count": c} for n, c in boards.counts().items()]})

    @api.get("/board", response_model=shape("Pins", photos=[Pin]))
    def get_board(name: _Name) -> AsciiJSON:
        """A board's photos, in order."""
        return AsciiJSON({"photos": boards.photos(name)})

    @api.post("/board/add", response_model=shape("Added", added=int))
    def add_to_board(name: _Name, body: _Photos) -> AsciiJSON:
        """Append photos. The board is made if need be."""
        return AsciiJSON({"added": boards.add(name, body.get("photos", ()))})

    @api.post("/board/remove", status_code=204)
    def remove_from_board(name: _Name, body: _Photos) -> None:
        """Take photos off."""
        boards.remove(name, body.get("photos", ()))

    @api.post("/board/move", status_code=204)
    def move_on_board(name: _Name, body: _Photos, to: int) -> None:
        """Put photos at a position, counted from 0."""
        boards.move(name, body.get("photos", ()), to)

    @api.post("/board/rename", status_code=204)
    def rename_board(name: _Name, to: _Name) -> None:
        """Rename a board."""
        boards.rename(name, to)

    @api.delete("/board", status_code=204)
    def delete_board(name: _Name) -> None:
        """Delete a board."""
        boards.delete(name)

    @api.get("/board/export", **file_of("application/zip", "image/jpeg", "image/png"))
    def export_board(
        name: _Name,
        scratch: Annotated[Path, Depends(_scratch)],
        kind: Literal["zip", "jpg", "png"] = "zip",
        skip_missing: bool = False,
    ) -> FileResponse:
        """The originals as a zip, or a contact sheet."""
        boards.export(name, file := scratch / f"board.{kind}", skip_missing=skip_missing)
        return FileResponse(file, headers=_attachment(f"{name}.{kind}"))

    return api
