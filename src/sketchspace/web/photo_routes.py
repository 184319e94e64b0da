"""Routes that show the catalogue, and what a search would see in an upload."""

import zlib
from contextlib import suppress
from functools import lru_cache
from typing import Any, Literal, NotRequired

import numpy as np
from fastapi import APIRouter, Response

from sketchspace.errors import InputError, NotFoundError
from sketchspace.imaging.display.thumbnails import jpeg, photo_thumbnail, sketch_thumbnail
from sketchspace.imaging.sketch.lines import normalise_sketch
from sketchspace.imaging.sketch.strokes import traced
from sketchspace.imaging.sources import Loaded, load_photo, naming, only_drawing
from sketchspace.imaging.synthetic.pseudo import pseudo_sketches
from sketchspace.index import Index
from sketchspace.web.audience import INFO, Viewer
from sketchspace.web.exchange import AsciiJSON, Count, Folder, Jpeg, PhotoId, Side, ignored, shape
from sketchspace.web.settings import VISITOR_RESULTS, Settings
from sketchspace.web.uploads import Upload, described_body

_LARGEST_KEPT, _MOST_KEPT = 480, 2048
_STROKES = shape("Strokes", strokes=list[list[list[float]]])
_TRACED = shape("Traced", _STROKES, kind=Literal["sketch", "photo"])
_PHOTO = shape("Photo", path=str, id=str, offline=NotRequired[bool])
_PHOTOS = shape("Photos", photos=[_PHOTO], warnings=NotRequired[list[str]])


def router(index: Index, settings: Settings) -> APIRouter:
    api = APIRouter(prefix="/api", tags=["photos"])

    @lru_cache(maxsize=_MOST_KEPT)
    def thumbnail(photo: str, size: int, look: int) -> bytes:
        return jpeg(photo_thumbnail(index.read_photo(photo), size))

    @api.get("/info", response_model=INFO)
    def info(viewer: Viewer) -> AsciiJSON:
        """What the index holds."""
        return AsciiJSON(viewer.info())

    @api.post("/trace", response_model=_TRACED, openapi_extra=described_body("sketch"))
    def trace(sent: Upload) -> AsciiJSON:
        """Whether it looks like a sketch or photo, and its lines as strokes on a square of 256."""
        sketch, strokes = sent.only_sketch(), []
        with naming(sketch):
            drawing = Loaded("the picture", only_drawing(sketch))
        looks_like_one = index.looks_like_photo(drawing)
        with suppress(*[InputError] * looks_like_one):
            strokes = traced(index.lines(drawing))
        return AsciiJSON({"strokes": strokes, "kind": "photo" if looks_like_one else "sketch"})

    @api.post("/preview", response_class=Jpeg, openapi_extra=described_body("photo"))
    def preview(sent: Upload, size: Side = 1024) -> Jpeg:
        """An uploaded photo, upright and in a format that any browser shows."""
        if not sent.photos:
            raise InputError("Send a file in the multipart field photo.")
        with naming(sent.photos[0]):
            return Jpeg(photo_thumbnail(sent.photos[0], size))

    @api.get("/example", response_model=_STROKES)
    def example(viewer: Viewer) -> AsciiJSON:
        """A pseudo-sketch of a random indexed photo, as strokes on a square of 256."""
        if not (found := viewer.random(1, None, False)):
            raise NotFoundError("There is no photo to make an example of.")
        photo = found[0][1]
        data = (index.thumbnail if index.details(photo)["offline"] else index.read_photo)(photo)
        (drawn,) = pseudo_sketches(load_photo(data), 1, np.random.default_rng())
        with naming(data):
            lines = normalise_sketch(sketch_thumbnail(drawn, 256), on_paper=False)
        return AsciiJSON({"strokes": traced(lines)})

    @api.get("/photos", response_model=_PHOTOS)
    def random_photos(
        viewer: Viewer, k: Count = 10, folder: Folder = None, unpaired_first: bool = False
    ) -> AsciiJSON:
        """Indexed photos, chosen at random."""
        count = k if viewer.is_owner else min(k, VISITOR_RESULTS)
        found = viewer.random(count, folder, unpaired_first)
        records: list[dict[str, Any]] = [
            {"path": viewer.path(path, photo), "id": photo} for path, photo in found
        ]
        for record in records if viewer.is_owner else ():
            record |= {"offline": True} if index.details(record["path"])["offline"] else {}
        unknown = viewer.request.query_params.keys() - {"k", "folder", "unpaired_first"}
        warnings = [notice.message for notice in ignored(unknown)]
        warnings += [f"No photo is in the folder {folder!r}."] if folder and not found else []
        answer = {"photos": records}
        return AsciiJSON(answer | {"warnings": warnings} if warnings else answer)

    @api.get("/photos/{photo}", response_class=Jpeg)
    def get_photo(viewer: Viewer, photo: PhotoId, size: Side = 320) -> Response:
        """An indexed photo. An id is a hash of the content, so only a sidecar can change it."""
        index.path_of(photo)  # One that has left the index is no longer shown.
        viewer.require_shown(photo)
        # A shared cache must not hand a visitor what only the owner may see.
        scope = "public" if settings.public and not viewer.is_owner else "private"
        look = zlib.crc32(index.thumbnail(photo))
        tag = f'"{photo}-{size}-{look}"'
        headers = {"etag": tag, "cache-control": f"{scope}, max-age=86400"}
        if tag in viewer.request.headers.get("if-none-match", ""):
            return Response(status_code=304, headers=headers)
        make = thumbnail if size <= _LARGEST_KEPT else thumbnail.__wrapped__
        try:
            return Jpeg(make(photo, size, look), headers=headers)
        except NotFoundError:
            if not index.details(photo)["offline"]:
                raise
        # It stands in for the photo only until the disk is back, so no browser may keep it.
        return Jpeg(photo_thumbnail(index.thumbnail(photo), size))

    return api
