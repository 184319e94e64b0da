"""Routes for boards. A public server has none of them."""

import tempfile
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Depends, Query, Response
from fastapi.responses import FileResponse

from sketchspace.index import Boards
from sketchspace.web import schemas
from sketchspace.web.exchange import AsciiJSON, file_of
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

    @api.get("/boards", response_model=schemas.Boards)
    def list_boards() -> AsciiJSON:
        """The boards, oldest first."""
        return AsciiJSON({"boards": [{"name": n, "count": c} for n, c in boards.counts().items()]})

    @api.get("/board", response_model=schemas.Pins)
    def get_board(name: Name) -> AsciiJSON:
        """A board's photos, in order."""
        pins = [asdict(pin) | {"file": str(pin.file)} for pin in boards.photos(name)]
        return AsciiJSON({"photos": pins})

    @api.post("/board/add", response_model=schemas.Added)
    def add_to_board(name: Name, body: Photos) -> AsciiJSON:
        """Append photos. The board is made if need be."""
        return AsciiJSON({"added": boards.add(name, body.get("photos", ()))})

    @api.post("/board/remove", status_code=204)
    def remove_from_board(name: Name, body: Photos) -> None:
        """Take photos off."""
        boards.remove(name, body.get("photos", ()))

    @api.post("/board/move", status_code=204)
    def move_on_board(name: Name, body: Photos, to: int) -> None:
        """Put photos at a position, counted from 0."""
        boards.move(name, body.get("photos", ()), to)

    @api.post("/board/rename", status_code=204)
    def rename_board(name: Name, to: Name) -> None:
        """Rename a board."""
        boards.rename(name, to)

    @api.delete("/board", status_code=204)
    def delete_board(name: Name) -> None:
        """Delete a board."""
        boards.delete(name)

    @api.get(
        "/board/export",
        response_class=Response,
        responses=file_of("application/zip", "image/jpeg", "image/png"),
    )
    def export_board(
        name: Name,
        scratch: Annotated[Path, Depends(_scratch)],
        kind: Literal["zip", "jpg", "png"] = "zip",
        skip_missing: bool = False,
    ) -> FileResponse:
        """The originals as a zip, or a contact sheet."""
        boards.export(name, file := scratch / f"board.{kind}", skip_missing=skip_missing)
        return FileResponse(file, headers=attachment(f"{name}.{kind}"))

    return api
