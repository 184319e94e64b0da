"""Routes that collect pairs and learn from them."""

import io
import json
import zipfile
from contextlib import nullcontext, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from filelock import FileLock, Timeout

from sketchspace.common.files import write_atomically
from sketchspace.common.jobs import Job
from sketchspace.errors import BusyError, SketchspaceError
from sketchspace.imaging.display.thumbnails import photo_thumbnail, sketch_thumbnail
from sketchspace.index import CollectedPair, Index, Retraining
from sketchspace.index.background import BackgroundIndexer
from sketchspace.web.exchange import ID_PATTERN, AsciiJSON, Jpeg, Side, file_of, shape
from sketchspace.web.settings import stopping
from sketchspace.web.uploads import Upload, described_body

_IDLE: dict[str, Any] = {"task": None, "done": 0, "total": 0, "seconds_left": None}
_NO_VERDICT = {"outcome": None, "error": None}
_PROGRESS = shape("Progress", task=str | None, done=int, total=int, seconds_left=float | None)
_ACTIVITY = shape("Activity", _PROGRESS, running=bool, outcome=Retraining | None, error=str | None)


class Retrainer:
    """Keeps its progress and verdict where any worker, and a reloaded page, can find them."""

    def __init__(self, index: Index, shared: Path, indexer: BackgroundIndexer | None) -> None:
        self.going_first = indexer.giving_way if indexer else nullcontext
        self._index, self._note, self._lock = index, shared / "retraining.json", shared / "lock"

    def run(self) -> Retraining:
        job: Job = Job(lambda *_: self._report(job))
        try:
            with FileLock(self._lock, timeout=0.3):
                self._write()
                try:
                    with self.going_first():
                        outcome = self._index.retrain(progress=job)
                except SketchspaceError as error:
                    self._write(error=str(error))
                    raise
                self._write(outcome=asdict(outcome))
                return outcome
        except Timeout:
            raise BusyError("A retraining is under way already.") from None

    def activity(self) -> dict[str, Any]:
        try:
            with FileLock(self._lock, timeout=0.1):
                return self._read() | _IDLE | {"running": False}
        except Timeout:
            return self._read() | {"running": True}

    def forget(self) -> None:
        """After a change of the model or the pairs, the last verdict would mislead."""
        with suppress(Timeout), FileLock(self._lock, timeout=0.1):
            self._note.unlink(missing_ok=True)

    def _report(self, job: Job) -> None:
        if stopping.is_set():
            raise BusyError("The server is stopping, so nothing changed.")
        self._write(**{name: job.status()[name] for name in _IDLE})

    def _read(self) -> dict[str, Any]:
        with suppress(OSError):
            return dict(json.loads(self._note.read_bytes()))
        return _IDLE | _NO_VERDICT

    def _write(self, **facts: Any) -> None:
        with suppress(SketchspaceError):
            write_atomically(self._note, json.dumps(_IDLE | _NO_VERDICT | facts).encode())


def router(index: Index, retrainer: Retrainer) -> APIRouter:
    api = APIRouter(prefix="/api", tags=["pairs"])

    @api.get("/pairs", response_model=shape("Pairs", pairs=[CollectedPair]))
    def list_pairs() -> AsciiJSON:
        """The collected pairs, oldest first."""
        return AsciiJSON({"pairs": index.pairs()})

    @api.post(
        "/pairs",
        status_code=201,
        response_model=CollectedPair,
        openapi_extra=described_body("sketch"),
    )
    def add_pair(sent: Upload, photo: Annotated[str, Query(pattern=ID_PATTERN)]) -> AsciiJSON:
        """Record that a sketch depicts the photo with this id."""
        pair = index.add_pair(sent.only_sketch(), photo)
        retrainer.forget()
        return AsciiJSON(pair, 201)

    @api.get("/pairs.zip", **file_of("application/zip"))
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

    @api.get("/retrain", response_model=_ACTIVITY)
    def retraining() -> AsciiJSON:
        """How far a retraining has come, or how the last one ended."""
        return AsciiJSON(retrainer.activity())

    @api.post("/restore", status_code=204)
    def restore(to: int | None = None) -> None:
        """Use the model of that number, or exchange the model with the previous one."""
        with retrainer.going_first():
            index.restore_model(to)
        retrainer.forget()

    return api
