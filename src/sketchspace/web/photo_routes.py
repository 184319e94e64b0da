"""Routes that search and show the catalogue."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import numpy as np
from fastapi import APIRouter, Query
from fastapi import Path as InPath

from sketchspace.catalog import browse, store
from sketchspace.catalog.index import Index
from sketchspace.catalog.ranking import as_record
from sketchspace.imaging.pseudo import pseudo_sketches
from sketchspace.imaging.sketch import normalise_sketch
from sketchspace.imaging.sources import load_photo, load_sketch, naming
from sketchspace.imaging.strokes import traced
from sketchspace.imaging.thumbnails import photo_thumbnail, sketch_thumbnail
from sketchspace.web import schemas
from sketchspace.web.exchange import SKETCH_BODY, AsciiJSON, Count, Folder, Jpeg, Side, Sketch

ID_PATTERN = "^[0-9a-f]{32}$"
PhotoId = Annotated[str, InPath(pattern=ID_PATTERN, description="The id of a result.")]
Tags = Annotated[str, Query(max_length=4096, description="Words, separated by spaces.")]


def router(index: Index, home: Path) -> APIRouter:
    """The routes for `index`, which is stored in `home`."""
    api = APIRouter(prefix="/api", tags=["photos"])

    @api.get("/info", response_model=schemas.Info)
    def info() -> AsciiJSON:
        """What the index holds."""
        with store.reading(home) as db:
            facts = {
                "photos": store.get(db, "photos"),
                "folders": browse.folders(db),
                "tags": browse.vocabulary(db),
                "can_restore": store.get(db, "previous") is not None,
            }
        return AsciiJSON({**facts, "pairs": len(index.pairs()), "model": index.model.info})

    @api.post("/search", response_model=schemas.Results, openapi_extra=SKETCH_BODY)
    def search(sent: Sketch, k: Count = 10, folder: Folder = None, tags: Tags = "") -> AsciiJSON:
        """Find the photos that a sketch depicts."""
        hits = index.search(sent.sketch, k, folder=folder, tags=tags)
        return AsciiJSON({"query": sent.name, "results": [as_record(hit) for hit in hits]})

    @api.post("/trace", response_model=schemas.Strokes, openapi_extra=SKETCH_BODY)
    def trace(sent: Sketch) -> AsciiJSON:
        """The lines that a search sees in a sketch, as strokes on a square of 256."""
        with naming(sent.sketch):
            return AsciiJSON({"strokes": traced(load_sketch(sent.sketch))})

    @api.get("/example", response_model=schemas.Strokes)
    def example() -> AsciiJSON:
        """A pseudo-sketch of a random indexed photo, as strokes on a square of 256."""
        with store.reading(home) as db:
            _, data = browse.read_photo(db, browse.random_photos(db, 1)[0].id)
        (drawn,) = pseudo_sketches(load_photo(data), 1, np.random.default_rng())
        with naming(data):
            return AsciiJSON({"strokes": traced(normalise_sketch(sketch_thumbnail(drawn, 256)))})

    @api.get("/photos", response_model=schemas.Photos)
    def photos(k: Count = 10) -> AsciiJSON:
        """Indexed photos, chosen at random."""
        with store.reading(home) as db:
            entries = browse.random_photos(db, k)
        return AsciiJSON({"photos": [{"path": entry.path, "id": entry.id} for entry in entries]})

    @api.get("/photos/{photo}", response_class=Jpeg)
    def picture(photo: PhotoId, size: Side = 320) -> Jpeg:
        """An indexed photo. An id is a hash of the content, so the answer never changes."""
        with store.reading(home) as db:
            _, data = browse.read_photo(db, photo)
        return Jpeg(
            photo_thumbnail(data, size), headers={"cache-control": "private, max-age=86400"}
        )

    @api.get("/photos/{photo}/similar", response_model=schemas.Results)
    def similar(photo: PhotoId, k: Count = 10, folder: Folder = None) -> AsciiJSON:
        """The photos most like this one."""
        hits = index.similar(photo, k, folder=folder)
        return AsciiJSON({"query": photo, "results": [as_record(hit) for hit in hits]})

    @api.get("/photos/{photo}/sketches", response_model=schemas.SketchResults)
    def sketches(photo: PhotoId, k: Count = 10) -> AsciiJSON:
        """The collected sketches most like this photo."""
        found = [
            {**asdict(pair), "score": score} for pair, score in index.search_sketches(photo, k)
        ]
        return AsciiJSON({"query": photo, "results": found})

    return api
