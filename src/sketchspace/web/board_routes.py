"""Routes for boards. A public server has none of them."""

import tempfile
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Depends, Query
from fastapi.responses import FileResponse

from sketchspace.index import Boards
from sketchspace.web.exchange import AsciiJSON
from sketchspace.web.original_routes import attachment

Name = Annotated[str, Query(max_length=1000, description="The board's name.")]
# A model would refuse a path that is not UTF-8.
Photos = Annotated[dict[str, Any], Body(description='{"photos": [a path or id, ...]}')]


def _scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="sketchspace-") as folder:
        yield Path(folder)


def router(boards: Boards) -> APIRouter:
    """The routes for `boards`."""
    api = APIRouter(prefix="/api", tags=["boards"])

    @api.get("/boards")
    def every() -> AsciiJSON:
        """The boards, oldest first."""
        return AsciiJSON({"boards": [{"name": n, "count": c} for n, c in boards.counts().items()]})

    @api.get("/board")
    def photos(name: Name) -> AsciiJSON:
        """A board's photos, in order."""
        pins = [asdict(pin) | {"file": str(pin.file)} for pin in boards.photos(name)]
        return AsciiJSON({"photos": pins})

    @api.post("/board/add")
    def add(name: Name, body: Photos) -> AsciiJSON:
        """Append photos. The board is made if need be."""
        return AsciiJSON({"added": boards.add(name, body.get("photos", ()))})

    @api.post("/board/remove", status_code=204)
    def remove(name: Name, body: Photos) -> None:
        """Take photos off."""
        boards.remove(name, body.get("photos", ()))

    @api.post("/board/move", status_code=204)
    def move(name: Name, body: Photos, to: int) -> None:
        """Put photos at a position, counted from 0."""
        boards.move(name, body.get("photos", ()), to)

    @api.post("/board/rename", status_code=204)
    def rename(name: Name, to: Name) -> None:
        """Rename a board."""
        boards.rename(name, to)

    @api.delete("/board", status_code=204)
    def delete(name: Name) -> None:
        """Delete a board."""
        boards.delete(name)

    @api.get("/board/export", response_class=FileResponse)
    def export(
        name: Name,
        scratch: Annotated[Path, Depends(_scratch)],
        kind: Literal["zip", "jpg", "png"] = "zip",
        skip_missing: bool = False,
    ) -> FileResponse:
        """The originals as a zip, or a contact sheet."""
        boards.export(name, file := scratch / f"board.{kind}", skip_missing=skip_missing)
        return FileResponse(file, headers=attachment(f"{name}.{kind}"))

    return api
