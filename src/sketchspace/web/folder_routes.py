"""Routes that steer `open`: only for the owner, at this very machine."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Depends, HTTPException, Request
from platformdirs import user_pictures_path

from sketchspace.common.arguments import as_path, as_text
from sketchspace.errors import InputError
from sketchspace.imaging.io.folders import is_passed_over
from sketchspace.index.background import BackgroundIndexer, Status
from sketchspace.web.access import is_local
from sketchspace.web.exchange import AsciiJSON, shape

_MOST_LISTED, _LONGEST_PATH = 2000, 1000
_DISKS = ("Volumes/*", "media/*/*", "run/media/*/*", "mnt/*")
_PLACES = [shape("Place", name=str, path=str)]
_LISTING = shape("Listing", path=str, parent=str | None, folders=_PLACES, places=_PLACES)

# A model would refuse a path that is not UTF-8.
Given = Annotated[dict[str, Any], Body(description='{"path": "..."}')]


async def _require_this_machine(request: Request) -> None:
    if not is_local(request):
        raise HTTPException(403, "Folders can be changed only at the machine that holds them.")


def router(indexer: BackgroundIndexer) -> APIRouter:
    only_here = [Depends(_require_this_machine)]
    api = APIRouter(prefix="/api/library", tags=["library"], dependencies=only_here)

    @api.get("", response_model=Status)
    def library_status() -> AsciiJSON:
        """The folders, what is excluded, and how indexing stands."""
        return AsciiJSON(indexer.status())

    @api.post("/pause", status_code=204)
    def pause_indexing() -> None:
        """Hold indexing."""
        indexer.pause(True)

    @api.post("/resume", status_code=204)
    def resume_indexing() -> None:
        """Go on, or try again."""
        indexer.pause(False)
        indexer.catch_up()

    @api.post("/fetch", status_code=204)
    def fetch_from_cloud() -> None:
        """Download and index the photos that are only in the cloud."""
        indexer.fetch()

    @api.post("/browse", response_model=_LISTING)
    def browse_folder(body: Given) -> AsciiJSON:
        """A folder's subfolders, and the usual places. A page cannot ask the system for a path."""
        folder = _folder(body) if body.get("path") else Path.home()
        try:
            with os.scandir(folder) as entries:
                names = [e.name for e in entries if os.path.isdir(e)]  # noqa: PTH112 (it never raises)
        except OSError as error:
            raise InputError(f"Cannot open {folder}: {str(error.strerror).lower()}.") from None
        shown = sorted((n for n in names if not is_passed_over(str(folder), n)), key=str.casefold)
        folders = [_named(folder / name) for name in shown[:_MOST_LISTED]]
        here = {"path": folder, "parent": folder.parent if folder.parents else None}
        return AsciiJSON(here | {"folders": folders, "places": list(map(_named, _places()))})

    @api.post("/{change}", status_code=204)
    def change_folders(change: Literal["add", "forget", "exclude", "include"], body: Given) -> None:
        """Add or forget a folder; or leave out what matches a pattern, or take that back."""
        indexer.change_folders(**{change: _folder(body) if change == "add" else _text(body)})

    return api


def _text(body: dict[str, Any]) -> str:
    text = as_text(body.get("path"), "path")
    with suppress(UnicodeError):
        if text.strip() and len(os.fsencode(text)) <= _LONGEST_PATH:
            return text
    raise InputError(f"Give a folder's path, in up to {_LONGEST_PATH:,} bytes.")


def _folder(body: dict[str, Any]) -> Path:
    folder = as_path(os.path.expanduser(_text(body)), "path")  # noqa: PTH111 (it never raises)
    if not folder.is_absolute():
        raise InputError(f"Give the folder's whole path, unlike {folder}.")
    return folder


def _named(folder: Path) -> dict[str, str]:
    return {"name": folder.name or str(folder), "path": str(folder)}


def _places() -> list[Path]:
    places = [Path.home(), user_pictures_path()]
    if os.name == "nt":
        places += [Path(f"{letter}:/") for letter in "CDEFGHIJKLMNOPQRSTUVWXYZ"]
    for pattern in _DISKS:
        with suppress(OSError):
            places += sorted(filter(os.path.ismount, Path("/").glob(pattern)))
    return list(filter(os.path.isdir, places))
