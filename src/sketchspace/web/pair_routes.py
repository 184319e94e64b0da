"""Routes that collect pairs and learn from them."""

import io
import zipfile
from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, Query, Response

from sketchspace.imaging.display.thumbnails import photo_thumbnail, sketch_thumbnail
from sketchspace.index import Index, Retraining
from sketchspace.web import schemas
from sketchspace.web.exchange import ID_PATTERN, AsciiJSON, Jpeg, Side, file_of
from sketchspace.web.retraining import Retrainer
from sketchspace.web.uploads import Upload, described_body


def router(index: Index, retrainer: Retrainer) -> APIRouter:
    """The routes for `index`."""
    api = APIRouter(prefix="/api", tags=["pairs"])

    @api.get("/pairs", response_model=schemas.Pairs)
    def list_pairs() -> AsciiJSON:
        """The collected pairs, oldest first."""
        return AsciiJSON({"pairs": [asdict(pair) for pair in index.pairs()]})

    @api.post(
        "/pairs",
        status_code=201,
        response_model=schemas.Pair,
        openapi_extra=described_body("sketch"),
    )
    def add_pair(sent: Upload, photo: Annotated[str, Query(pattern=ID_PATTERN)]) -> AsciiJSON:
        """Record that a sketch depicts the photo with this id."""
        pair = index.add_pair(sent.only_sketch(), photo)
        retrainer.forget()
        return AsciiJSON(asdict(pair), 201)

    @api.get("/pairs.zip", response_class=Response, responses=file_of("application/zip"))
    def export_pairs() -> Response:
        """The collected pairs, as a zipped PAIRS folder."""
        data = io.BytesIO()
        with zipfile.ZipFile(data, "w") as archive:
            for name, content in index.pair_files():
                archive.writestr(f"pairs/{name}", content)
        headers = {"content-disposition": 'attachment; filename="pairs.zip"'}
        return Response(data.getvalue(), headers=headers, media_type="application/zip")

    @api.delete("/pairs/{pair}", status_code=204)
    def delete_pair(pair: int) -> None:
        """Forget a pair."""
        index.delete_pair(pair)
        retrainer.forget()

    @api.get("/pairs/{pair}/sketch", response_class=Jpeg)
    def pair_sketch(pair: int, size: Side = 256) -> Jpeg:
        """A pair's sketch, as a search sees it."""
        return Jpeg(sketch_thumbnail(index.lines(index.pair_sketch(pair)), size))

    @api.get("/pairs/{pair}/photo", response_class=Jpeg)
    def pair_photo(pair: int, size: Side = 256) -> Jpeg:
        """A pair's photo, as it was when the pair was saved."""
        return Jpeg(photo_thumbnail(index.pair_photo(pair), size))

    @api.post("/retrain")
    def retrain() -> Retraining:
        """Learn from the pairs, and adopt the model if it is better. Answers when finished."""
        return retrainer.run()

    @api.get("/retrain", response_model=schemas.Activity)
    def retraining() -> AsciiJSON:
        """How far a retraining has come, or how the last one ended."""
        return AsciiJSON(retrainer.activity())

    @api.post("/restore", status_code=204)
    def restore(to: int | None = None) -> None:
        """Use the model of that number, or exchange the model with the previous one."""
        index.restore_model(to)
        retrainer.forget()

    return api
