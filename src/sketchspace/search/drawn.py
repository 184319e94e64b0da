"""A sketch as a part of a query: one thing, or the several that it shows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from sketchspace.common.arguments import as_many, as_text, wrong_type
from sketchspace.common.types import Array
from sketchspace.errors import InputError, LimitError
from sketchspace.features import kinds, words
from sketchspace.features.blocks import WORDS
from sketchspace.imaging.boxes import as_box, crop, rounded
from sketchspace.imaging.sketch.grouping import MOST_THINGS, place_of, things_in
from sketchspace.imaging.sketch.lines import enlarged, lines_and_wash
from sketchspace.imaging.sketch.strokes import in_frame, lines_through
from sketchspace.imaging.sources import Drawing, SketchSource, lines_of, naming, only_drawing
from sketchspace.model.scoring import Poses
from sketchspace.search import parts, said
from sketchspace.search.parts import Part
from sketchspace.search.several import Several
from sketchspace.search.snapshot import Snapshot
from sketchspace.store.catalog.catalog import Catalog

Wish = Mapping[str, Any]
"""A thing as the user has grouped it: by `strokes`, by a `box`, or else as all the rest."""

_WISHES = ("strokes", "box", "text", "color")


class Drawn(NamedTuple):
    """`things` are as `Hits` gives them, and `wash` is the colour that it is shaded with."""

    part: Part
    things: list[dict[str, Any]]
    wash: str | None
    is_photo: bool


class _Thing(NamedTuple):
    lines: Array
    strokes: list[int] | None


def drawn(
    catalog: Catalog,
    snapshot: Snapshot,
    sketch: SketchSource,
    mirror: bool,
    wishes: Sequence[Wish] | None,
) -> Drawn:
    wishes, extractor = _checked(wishes), snapshot.model.extractor
    with naming(sketch):
        drawing = only_drawing(sketch)
        if isinstance(drawing, list):
            lines, wash, strokes = lines_of(drawing), None, in_frame(drawing)
        else:
            (lines, wash), strokes = lines_and_wash(drawing), None
    framed = lines if strokes is None else lines_through(strokes)
    if wishes:
        things = _as_wished(framed, strokes, wishes)
    else:
        found = things_in(framed) if snapshot.has_regions else [framed]
        # Where no photo has several things, no reading but the whole can match.
        found = found if len(found) > 1 and snapshot.runs(catalog).are_busy.any() else [framed]
        things = [_Thing(own, _strokes_on(own, strokes)) for own in found]
    if len(things) > 1:
        rows = extractor.poses_of_things(framed, [thing.lines for thing in things])
    else:
        rows = extractor.poses([lines if things[0].lines is framed else enlarged(things[0].lines)])
    projection = snapshot.model.projection
    # Only the whole is tried mirrored, since every pose lengthens the scan.
    whole, *each = (
        parts.sketch(
            Poses.of(projection.sketches(poses), projection.pose_rule, mirror and poses is rows[0]),
            projection.has_hubs,
        )
        for poses in rows
    )
    own = [
        Part(shape, *_said_of(snapshot, wish), thing_count=1)
        for shape, wish in zip(
            [replace(term, by_row=True) for term in each] or [whole],
            wishes or [{}] * len(things),
            strict=True,
        )
    ]
    places = [place_of(thing.lines) for thing in things]
    told = [
        {"box": list(rounded(place))} | ({} if strokes is None else {"strokes": thing.strokes})
        for thing, place in zip(things, places, strict=True)
    ]
    # A user who has grouped the things knows that they are several.
    part = Several(own, places, None if wishes else Part(whole)) if each else own[0]
    return Drawn(part, told, wash, _is_photo(snapshot, drawing))


def is_photo(snapshot: Snapshot, pixels: Array) -> bool:
    has_network = WORDS in snapshot.spaces
    return kinds.is_photo(
        pixels, words.reader_for(snapshot.model.extractor) if has_network else None
    )


def _is_photo(snapshot: Snapshot, drawing: Drawing) -> bool:
    """The network is asked only to confirm it, since that takes as long as a search."""
    return not isinstance(drawing, list) and kinds.is_photo(drawing) and is_photo(snapshot, drawing)


def _said_of(snapshot: Snapshot, wish: Wish) -> list[parts.Term]:
    text, name = said.tidy(wish.get("text"), "text"), as_text(wish.get("color") or "", "color")
    terms = [said.shown(snapshot, text)] if text else []
    return terms + ([said.coloured(snapshot, name)] if name.strip() else [])


def _checked(wishes: Sequence[Wish] | None) -> list[Wish]:
    wishes = list(as_many(wishes or (), "things"))
    if len(wishes) > MOST_THINGS:
        raise LimitError(f"A search can have {MOST_THINGS} things at most.")
    for wish in wishes:
        if not isinstance(wish, Mapping):
            raise wrong_type("Each of things", "a mapping", wish)
        if wish.keys() - _WISHES:
            raise InputError(f"A thing can have only {', '.join(_WISHES[:-1])} and {_WISHES[-1]}.")
    return wishes


def _as_wished(framed: Array, strokes: list[Array] | None, wishes: list[Wish]) -> list[_Thing]:
    marked = {n: _marked(framed, strokes, wish) for n, wish in enumerate(wishes)}
    rest = framed
    for thing in filter(None, marked.values()):
        rest = rest & ~thing.lines
    things = [thing or _Thing(rest, _strokes_on(rest, strokes)) for thing in marked.values()]
    if not all(thing.lines.any() for thing in things):
        raise InputError("One of the things has no lines.")
    return things


def _marked(framed: Array, strokes: list[Array] | None, wish: Wish) -> _Thing | None:
    if wish.get("strokes") is not None:
        numbers = list(as_many(wish["strokes"], "A thing's strokes"))
        if not all(isinstance(n, Integral) and 0 <= int(n) < len(strokes or ()) for n in numbers):
            raise InputError("A thing's strokes are numbers from 0, in a sketch given as strokes.")
        own = sorted(set(map(int, numbers)))
        return _Thing(lines_through([(strokes or [])[n] for n in own]), own)
    if wish.get("box") is None:
        return None
    lines, box = np.zeros_like(framed), as_box(wish["box"])
    crop(lines, box)[:] = crop(framed, box)
    return _Thing(lines, _strokes_on(lines, strokes))


def _strokes_on(lines: Array, strokes: list[Array] | None) -> list[int] | None:
    if strokes is None:
        return None
    x, y = np.array([points[len(points) // 2] for points in strokes]).T
    return [int(number) for number in np.flatnonzero(lines[y, x])]
