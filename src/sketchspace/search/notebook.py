"""Hits as a notebook shows them: pictures with their boxes."""

import base64
from collections.abc import Callable, Sequence
from contextlib import suppress
from html import escape
from typing import TYPE_CHECKING

from sketchspace.errors import SketchspaceError
from sketchspace.imaging.display.sheets import Tile, contact_sheet

if TYPE_CHECKING:
    from sketchspace.search.results import Hit

_MOST, _SIDE = 60, 160
_FIGURE = f'<figure style="display:inline-block;vertical-align:top;margin:4px;width:{_SIDE}px">'


def as_html(hits: Sequence["Hit"], notes: Sequence[str], thumbnail: Callable[[str], bytes]) -> str:
    """The boxes are drawn into the pictures, since a shared notebook loses its styles."""
    parts = []
    for rank, hit in enumerate(hits[:_MOST], start=1):
        pictures = []
        with suppress(SketchspaceError):  # It may have left the index since.
            pictures.append(thumbnail(hit.id))
        tile = Tile(pictures, [], hit.boxes or (hit.box,))
        data = base64.b64encode(contact_sheet([[tile]], _SIDE, ".jpg")).decode()
        parts.append(
            f'{_FIGURE}<img alt="" src="data:image/jpeg;base64,{data}"><figcaption '
            f'style="overflow-wrap:anywhere">{rank}. {escape(hit.key)}</figcaption></figure>'
        )
    more = [f"And {len(hits) - _MOST} more."] * (len(hits) > _MOST) + ["No results."] * (not hits)
    text = "".join(f"<p>{escape(note)}</p>" for note in (*more, *notes))
    return f"<div>{''.join(parts)}{text}</div>".encode(errors="backslashreplace").decode()
