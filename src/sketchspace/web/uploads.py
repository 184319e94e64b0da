"""Reading the sketch and photos in a request. Large ones wait in a queue of their own."""

import io
import json
import os
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from typing import Annotated, Any

import anyio
from fastapi import Depends, HTTPException, Request
from python_multipart.exceptions import FormParserError
from starlette.datastructures import UploadFile

from sketchspace.errors import InputError, LimitError
from sketchspace.imaging.io.decoding import pixel_count, web_format
from sketchspace.imaging.io.limits import MAX_VECTOR_BYTES
from sketchspace.imaging.sources import kind_of
from sketchspace.options import MOST_OBJECTS
from sketchspace.web.access import is_owner
from sketchspace.web.settings import VISITOR_PIXELS

SLOW_AT_ONCE = max(1, (os.cpu_count() or 1) // 2)
NO_SKETCH = "Send a file in the multipart field sketch, or strokes as JSON."
_QUICK_BYTES, _QUICK_PIXELS = 2**18, 4_000_000
_LONGEST_WAIT = 8
_MOST_WAITING, _MOST_WAITING_VISITORS = 32, 4
_CONFINED = ("SVG", "PDF")  # These are drawn in a process of their own.

_STROKES = {
    "type": "array",
    "description": "Quick, Draw! layout: a stroke is [[x, ...], [y, ...]], with y downward.",
    "items": {"type": "array", "items": {"type": "array", "items": {"type": "number"}}},
}
_FILE = {"type": "string", "format": "binary", "description": "A picture, SVG, PDF or ndjson."}


def described_body(*files: str) -> dict[str, Any]:
    """For the OpenAPI document."""
    kinds = {"multipart/form-data": dict.fromkeys(files, _FILE)}
    content = kinds | ({"application/json": {"strokes": _STROKES}} if "sketch" in files else {})
    schemas = {kind: {"schema": {"type": "object", "properties": p}} for kind, p in content.items()}
    return {"requestBody": {"required": len(files) == 1, "content": schemas}}


@dataclass
class Sent:
    """The sketch and photos in a request, what to call them, and the parts that mean nothing."""

    name: str = ""
    sketch: bytes | Sequence[Any] | None = None
    photos: list[bytes] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)

    def only_sketch(self) -> bytes | Sequence[Any]:
        if self.sketch is None:
            raise InputError(NO_SKETCH)
        return self.sketch


async def _sent(request: Request) -> AsyncIterator[Sent]:
    async with AsyncExitStack() as stack:
        if request.headers.get("content-type", "").lower().startswith("application/json"):
            body = await request.body()
            if len(body) > MAX_VECTOR_BYTES:
                raise LimitError(f"The strokes are over the limit of {MAX_VECTOR_BYTES >> 20} MB.")
            if len(body) > _QUICK_BYTES:
                await stack.enter_async_context(_slow_lane(request))
            yield _from_json(body)
            return
        try:
            parsing = request.form(max_files=1 + MOST_OBJECTS, max_fields=10)
            form = await stack.enter_async_context(parsing)
        except FormParserError:  # Older releases of Starlette let it through.
            raise InputError("The multipart body is malformed.") from None
        files: list[tuple[str, UploadFile]] = []
        for part, most in (("sketch", 1), ("photo", None)):
            for file in form.getlist(part)[:most]:
                if not isinstance(file, UploadFile):
                    raise InputError(NO_SKETCH if part == "sketch" else "The photo must be a file.")
                files.append((part, file))
        starts = [await file.read(_QUICK_BYTES + 1) for _, file in files]
        if not (is_owner(request) or all(map(_is_safe, (part for part, _ in files), starts))):
            raise InputError("That is not a picture that can be used; send a JPEG, PNG or WebP.")
        if any(map(_is_slow, starts)):
            await stack.enter_async_context(_slow_lane(request))
        contents = [starts[n] + await file.read() for n, (_, file) in enumerate(files)]
        for content in () if is_owner(request) else contents:
            if web_format(io.BytesIO(content)) and (pixel_count(content) or 0) > VISITOR_PIXELS:
                limit = f"{VISITOR_PIXELS // 10**6} megapixels"
                raise LimitError(f"The picture is over the limit of {limit}.")
        name = next((file.filename or part for part, file in files), "")
        sketch = contents.pop(0) if "sketch" in form else None
        yield Sent(name, sketch, contents, [n for n in form if n not in ("sketch", "photo")])


def _from_json(body: bytes) -> Sent:
    try:
        given = json.loads(body or b"{}")
        strokes, unknown = given.get("strokes"), [name for name in given if name != "strokes"]
        # Any other type could be taken for a path on this machine.
        if not isinstance(strokes, list) and ("strokes" in given or unknown):
            raise ValueError
    except (ValueError, AttributeError, RecursionError):
        layout = '{"strokes": [[[x, ...], [y, ...]], ...]}'
        raise InputError(f"The body must be JSON like {layout}.") from None
    return Sent("" if strokes is None else "strokes", strokes, [], unknown)


def _is_safe(part: str, start: bytes) -> bool:
    """A stranger's file must reach no decoder in this process but the three best tried ones."""
    is_strokes = (kind := kind_of(start)) == "strokes" and part == "sketch"
    return kind in _CONFINED or is_strokes or bool(web_format(io.BytesIO(start)))


def _is_slow(start: bytes) -> bool:
    if (kind := kind_of(start)) in _CONFINED or len(start) > _QUICK_BYTES:
        return True
    return kind == "raster" and (pixel_count(start) or 0) > _QUICK_PIXELS


@asynccontextmanager
async def _slow_lane(request: Request) -> AsyncIterator[None]:
    lane: anyio.Semaphore = request.app.state.slow_lane
    room = _MOST_WAITING if is_owner(request) else _MOST_WAITING_VISITORS
    has_turn = False
    if lane.statistics().tasks_waiting < room:
        with anyio.move_on_after(_LONGEST_WAIT):
            await lane.acquire()
            has_turn = True
    if not has_turn:
        reason = "Too many large uploads are waiting; try again in a moment."
        raise HTTPException(503, reason, {"retry-after": "2"})
    try:
        yield
    finally:
        lane.release()


Upload = Annotated[Sent, Depends(_sent)]
