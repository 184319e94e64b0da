"""The figure of some queries beside their first ten results, with each one's own photo marked."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from sketchspace.common.types import Array
from sketchspace.errors import InputError
from sketchspace.imaging.display.thumbnails import photo_thumbnail, sketch_thumbnail
from sketchspace.imaging.raster import centre_on_square, resize
from sketchspace.imaging.sources import load_sketch
from sketchspace.model.protocol import Protocol, Scores
from sketchspace.study.drawing import STYLE, Drawn, saved

_QUERIES, _RESULTS, _SIDE = 6, 10, 160
_INCHES, _GAP, _MARK = 0.62, 0.1, "#007a59"


def checked(file: Path) -> Path:
    if file.suffix.lower() not in (".pdf", ".png"):
        raise InputError(f"The figure is a .pdf or a .png file, unlike {file}.")
    return file


def sample_queries(count: int) -> list[int]:
    """Evenly spaced queries to show, chosen without regard to how they fare."""
    return sorted({position * count // _QUERIES for position in range(_QUERIES)})


def samples(protocol: Protocol, scores: Scores) -> list[list[int]]:
    """The first results of the `sample_queries`."""
    return protocol.first_results(scores, sample_queries(protocol.partners.shape[0]), _RESULTS)


@rc_context(STYLE)
def figure(
    sketches: Sequence[Any],
    photos: Sequence[Any],
    protocol: Protocol,
    methods: Mapping[str, list[list[int]]],
) -> Drawn:
    """The `samples` of each method, side by side. A tile is one unit wide, with its gap."""
    queries, left = sample_queries(len(sketches)), 1.3
    widths = [max(map(len, found)) + 0.3 for found in methods.values()]
    width, top = left + sum(widths) - 0.3, -0.75 if any(methods) else -0.35
    drawn = Figure(figsize=(_INCHES * (width + _GAP), _INCHES * (len(queries) - top)))
    axes = drawn.add_axes((0, 0, 1, 1))

    def tile(pixels: Array, x: float, y: int, is_own: bool = False) -> None:
        square, size = centre_on_square(resize(pixels, _SIDE), _SIDE, 255), 1 - _GAP
        axes.imshow(square, extent=(x, x + size, y + size, y), interpolation="none")
        colour, line = (_MARK, 3) if is_own else ("#cccccc", 0.5)
        axes.add_patch(Rectangle((x, y), size, size, fill=False, edgecolor=colour, linewidth=line))
        if is_own:  # It must show in grey too.
            label = {"boxstyle": "square,pad=0.1", "color": _MARK}
            axes.text(x + 0.04, y + 0.05, "✓", color="white", size=9, va="top", bbox=label)

    axes.text(0.45, -0.1, "Query", ha="center", size=8)
    for y, query in enumerate(queries):
        tile(sketch_thumbnail(load_sketch(sketches[query]), _SIDE), 0, y)
    for (name, found), span in zip(methods.items(), widths, strict=True):
        axes.text(left + span / 2 - 0.2, -0.42, name, ha="center", size=11)
        for x in range(int(span)):
            axes.text(left + x + 0.45, -0.1, str(x + 1), ha="center", size=8)
        for y, (query, places) in enumerate(zip(queries, found, strict=True)):
            own = np.ravel(protocol.partners[[query]].toarray())
            for x, place in enumerate(places):
                tile(photo_thumbnail(photos[place], _SIDE), left + x, y, own[place])
        left += span
    axes.set(xlim=(-_GAP, width), ylim=(len(queries), top))
    axes.set_axis_off()
    caption = "Evenly spaced queries and their first results; a tick marks the query's own photo."
    return saved("retrievals", caption, drawn, dpi=200)
