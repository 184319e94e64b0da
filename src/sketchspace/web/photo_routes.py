"""Routes that search and show the catalogue."""

from dataclasses import asdict
from typing import Annotated

import numpy as np
from fastapi import APIRouter, Query
from fastapi import Path as InPath

from sketchspace.imaging.pseudo import pseudo_sketches
from sketchspace.imaging.sketch import normalise_sketch
from sketchspace.imaging.sources import load_photo, naming
from sketchspace.imaging.strokes import traced
from sketchspace.imaging.thumbnails import photo_thumbnail, sketch_thumbnail
from sketchspace.index import Index
from sketchspace.web import schemas
from sketchspace.web.exchange import SKETCH_BODY, AsciiJSON, Count, Folder, Jpeg, Side, Sketch

ID_PATTERN = "^[0-9a-f]{32}$"
PhotoId = Annotated[str, InPath(pattern=ID_PATTERN, description="The id of a result.")]
Tags = Annotated[str, Query(max_length=4096, description="Words, separated by spaces.")]


def router(index: Index) -> APIRouter:
    """The routes for `index`."""
    api = APIRouter(prefix="/api", tags=["photos"])

    @api.get("/info", response_model=schemas.Info)
    def info() -> AsciiJSON:
        """What the index holds."""
        facts = index.info()
        return AsciiJSON({**facts, "can_restore": any(m["previous"] for m in facts["models"])})

    @api.post("/search", response_model=schemas.Results, openapi_extra=SKETCH_BODY)
    def search(sent: Sketch, k: Count = 10, folder: Folder = None, tags: Tags = "") -> AsciiJSON:
        """Find the photos that a sketch depicts."""
        hits = index.search(sent.sketch, k, folder=folder, tags=tags)
        return AsciiJSON({"query": sent.name, "results": [hit.as_record() for hit in hits]})

    @api.post("/trace", response_model=schemas.Strokes, openapi_extra=SKETCH_BODY)
    def trace(sent: Sketch) -> AsciiJSON:
        """The lines that a search sees in a sketch, as strokes on a square of 256."""
        return AsciiJSON({"strokes": traced(index.lines(sent.sketch))})

    @api.get("/example", response_model=schemas.Strokes)
    def example() -> AsciiJSON:
        """A pseudo-sketch of a random indexed photo, as strokes on a square of 256."""
        data = index.read_photo(index.random_photos(1)[0][1])
        (drawn,) = pseudo_sketches(load_photo(data), 1, np.random.default_rng())
        with naming(data):
            return AsciiJSON({"strokes": traced(normalise_sketch(sketch_thumbnail(drawn, 256)))})

    @api.get("/photos", response_model=schemas.Photos)
    def photos(k: Count = 10) -> AsciiJSON:
        """Indexed photos, chosen at random."""
        found = [{"path": path, "id": photo} for path, photo in index.random_photos(k)]
        return AsciiJSON({"photos": found})

    @api.get("/photos/{photo}", response_class=Jpeg)
    def picture(photo: PhotoId, size: Side = 320) -> Jpeg:
        """An indexed photo. An id is a hash of the content, so the answer never changes."""
        thumbnail = photo_thumbnail(index.read_photo(photo), size)
        return Jpeg(thumbnail, headers={"cache-control": "private, max-age=86400"})

    @api.get("/photos/{photo}/similar", response_model=schemas.Results)
    def similar(photo: PhotoId, k: Count = 10, folder: Folder = None) -> AsciiJSON:
        """The photos most like this one."""
        hits = index.similar(photo, k, folder=folder)
        return AsciiJSON({"query": photo, "results": [hit.as_record() for hit in hits]})

    @api.get("/photos/{photo}/sketches", response_model=schemas.SketchResults)
    def sketches(photo: PhotoId, k: Count = 10) -> AsciiJSON:
        """The collected sketches most like this photo."""
        found = [
            {**asdict(pair), "score": score} for pair, score in index.search_sketches(photo, k)
        ]
        return AsciiJSON({"query": photo, "results": found})

    return api
