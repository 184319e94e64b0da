"""JSON and pictures out, and the parameters that several routes share."""

import json
import logging
from collections.abc import Iterable
from typing import Annotated, Any, get_type_hints

from fastapi import Path, Query, Response
from fastapi.encoders import jsonable_encoder
from fastapi.responses import JSONResponse
from typing_extensions import TypedDict

from sketchspace.common.types import Array
from sketchspace.imaging.display.thumbnails import jpeg
from sketchspace.index import Notice

ID_PATTERN = "^[0-9a-f]{32}$"
MOST_RESULTS = 10_000

log = logging.getLogger("sketchspace")


class AsciiJSON(JSONResponse):
    """Escapes everything but ASCII, which lets a file name that is not UTF-8 through."""

    def render(self, content: Any) -> bytes:
        return json.dumps(content, default=jsonable_encoder).encode()


class Jpeg(Response):
    """A picture, encoded afresh, so that it carries none of its file's metadata."""

    media_type = "image/jpeg"

    def render(self, content: Array | bytes) -> bytes:
        return content if isinstance(content, bytes) else jpeg(content)


def shape(title: str, base: type = object, /, **fields: Any) -> Any:
    """For the OpenAPI document: an object with these fields and `base`'s. `[X]` is a list of X."""
    types = {name: list[t[0]] if isinstance(t, list) else t for name, t in fields.items()}  # type: ignore[valid-type]
    return TypedDict(title, get_type_hints(base, include_extras=True) | types)  # type: ignore[operator]


def file_of(*media_types: str) -> dict[str, Any]:
    """The arguments of a route whose answer is a file."""
    file = {"schema": {"type": "string", "format": "binary"}}
    content = dict.fromkeys(media_types, file)
    return {"response_class": Response, "responses": {200: {"content": content}}}


def ignored(names: Iterable[str]) -> list[Notice]:
    """About parameters that a route does not take. They also go to the log."""
    wording = "The parameter {!r} is unknown where it was sent, and was ignored."
    messages = [wording.format(name[:80]) for name in names][:10]
    for message in messages:
        log.warning("%s", message)
    return [Notice("unknown_parameter", message) for message in messages]


PhotoId = Annotated[str, Path(pattern=ID_PATTERN, description="The id of a result.")]
Count = Annotated[int, Query(ge=1, le=MOST_RESULTS, description="How many results.")]
Folder = Annotated[str | None, Query(max_length=4096, description="Only this subfolder.")]
Side = Annotated[int, Query(ge=32, le=2048, description="The longer side, in pixels.")]
