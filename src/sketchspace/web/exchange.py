"""Sketches in, and JSON and pictures out."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Query, Request, Response
from fastapi.responses import JSONResponse
from starlette.datastructures import UploadFile

from sketchspace.common.types import Array
from sketchspace.errors import InputError, LimitError
from sketchspace.imaging.limits import MAX_VECTOR_BYTES
from sketchspace.imaging.thumbnails import jpeg

_STROKES = {
    "type": "array",
    "description": "Quick, Draw! layout: a stroke is [[x, ...], [y, ...]], with y downward.",
    "items": {"type": "array", "items": {"type": "array", "items": {"type": "number"}}},
}
_FILE = {"type": "string", "format": "binary", "description": "A picture, SVG or ndjson."}
SKETCH_BODY = {
    "requestBody": {
        "required": True,
        "content": {
            kind: {"schema": {"type": "object", "required": [name], "properties": {name: schema}}}
            for kind, name, schema in (
                ("multipart/form-data", "sketch", _FILE),
                ("application/json", "strokes", _STROKES),
            )
        },
    }
}


class AsciiJSON(JSONResponse):
    """Escapes everything but ASCII, which lets a file name that is not UTF-8 through."""

    def render(self, content: Any) -> bytes:
        return json.dumps(content).encode()


class Jpeg(Response):
    """A picture, encoded afresh: no file's own bytes are ever served as a picture."""

    media_type = "image/jpeg"

    def render(self, content: Array) -> bytes:
        return jpeg(content)


@dataclass(frozen=True)
class Sent:
    """The sketch in a request, and what to call it."""

    name: str
    sketch: bytes | Sequence[Any]


async def _sent(request: Request) -> Sent:
    if request.headers.get("content-type", "").lower().startswith("application/json"):
        body = await request.body()
        if len(body) > MAX_VECTOR_BYTES:
            raise LimitError(f"The strokes are over the limit of {MAX_VECTOR_BYTES >> 20} MB.")
        try:
            strokes = json.loads(body)["strokes"]
        except (ValueError, LookupError, TypeError, RecursionError):
            strokes = None
        # Any other type could be taken for a path on this machine.
        if not isinstance(strokes, list):
            raise InputError('The body must be JSON like {"strokes": [[[x, ...], [y, ...]], ...]}.')
        return Sent("strokes", strokes)
    async with request.form(max_files=1, max_fields=10) as form:
        upload = form.get("sketch")
        if not isinstance(upload, UploadFile):
            raise InputError("Send a file in the multipart field sketch, or strokes as JSON.")
        return Sent(upload.filename or "sketch", await upload.read())


Sketch = Annotated[Sent, Depends(_sent)]
Count = Annotated[int, Query(ge=1, le=10_000, description="How many results.")]
Folder = Annotated[str | None, Query(max_length=4096, description="Only this subfolder.")]
Side = Annotated[int, Query(ge=32, le=2048, description="The longer side, in pixels.")]
