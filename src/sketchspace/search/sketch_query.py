"""A sketch as a part of a query: one object, or the several that it shows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sketchspace.common.types import Array
from sketchspace.errors import InputError
from sketchspace.features import kinds, words
from sketchspace.features.blocks import WORDS
from sketchspace.imaging.boxes import Box, crop, rounded
from sketchspace.imaging.sketch.grouping import objects_in, place_of
from sketchspace.imaging.sketch.lines import enlarged, lines_and_wash
from sketchspace.imaging.sketch.strokes import in_frame, lines_through
from sketchspace.imaging.sources import (
    Drawing,
    Loaded,
    SketchSource,
    lines_of,
    naming,
    only_drawing,
)
from sketchspace.model.scoring import Poses
from sketchspace.options import SearchRequest, Thing
from sketchspace.search import parts, terms, weak_match
from sketchspace.search.multi_object import MultiObject
from sketchspace.search.parts import DrawnObject, Part
from sketchspace.search.results import ObjectRecord
from sketchspace.search.snapshot import Snapshot
from sketchspace.store.catalog.catalog import Catalog


class SketchQuery(NamedTuple):
    """`wash` is the colour that the sketch is shaded with."""

    part: Part
    objects: list[ObjectRecord]
    wash: str | None
    is_photo: bool
    is_draft: bool


class _Object(NamedTuple):
    lines: Array
    strokes: list[int] | None


def sketch_query(
    catalog: Catalog, snapshot: Snapshot, sketch: SketchSource, request: SearchRequest
) -> SketchQuery:
    groups, model = request.things, snapshot.model
    extractor = model.extractor.up_to(0) if request.draft else model.extractor
    is_draft = extractor != model.extractor
    with naming(sketch):
        drawing = only_drawing(sketch)
        if isinstance(drawing, list):
            lines, wash, strokes = lines_of(drawing), None, in_frame(drawing)
        else:
            (lines, wash), strokes = lines_and_wash(drawing), None
    framed = lines if strokes is None else lines_through(strokes)
    if groups:
        objects = _as_grouped(framed, strokes, groups)
    else:
        found = objects_in(framed) if snapshot.has_regions else [framed]
        # Where no photo has several objects, only the whole sketch can match.
        found = found if len(found) > 1 and snapshot.runs(catalog).are_busy.any() else [framed]
        objects = [_Object(own, _strokes_on(own, strokes)) for own in found]
    if len(objects) > 1:
        rows = extractor.poses_of_objects(framed, [one.lines for one in objects])
    else:
        rows = extractor.poses(
            [lines if objects[0].lines is framed else enlarged(objects[0].lines)]
        )
    projection, can_judge = model.projection, not is_draft and weak_match.can_judge(model, lines)
    # Only the whole is tried mirrored, since every pose lengthens the scan.
    whole, *each = (
        parts.sketch(
            Poses.of(
                projection.sketches(poses),
                projection.pose_rule,
                request.mirror and poses is rows[0],
            ),
            can_judge,
        )
        for poses in rows
    )
    shapes = [replace(term, by_row=True) for term in each] or [whole]
    described = [_terms_of(snapshot, group) for group in groups] or [[]] * len(objects)
    own = [DrawnObject(shape, *more) for shape, more in zip(shapes, described, strict=True)]
    places = [place_of(one.lines) for one in objects]
    records = list(map(_record, objects, places))
    # A user who has grouped the objects knows that they are several.
    part = MultiObject(own, places, None if groups else Part(whole)) if each else own[0]
    return SketchQuery(part, records, wash, _is_photo(snapshot, drawing), is_draft)


def looks_like_photo(snapshot: Snapshot, picture: SketchSource) -> bool:
    with naming(picture):
        drawing = only_drawing(picture)
    network = words.reader_for(snapshot.extractor) if WORDS in snapshot.spaces else None
    return not isinstance(drawing, list) and kinds.is_photo(drawing, network)


def _is_photo(snapshot: Snapshot, drawing: Drawing) -> bool:
    """The network is asked only to confirm it, since that takes as long as a search."""
    may_be = not isinstance(drawing, list) and kinds.is_photo(drawing)
    return may_be and looks_like_photo(snapshot, Loaded("the sketch", drawing))


def _terms_of(snapshot: Snapshot, group: Thing) -> list[parts.Term]:
    own = [terms.of_text(snapshot, group.text)] if group.text else []
    return own + ([terms.of_colour(snapshot, group.color)] if group.color else [])


def _record(one: _Object, place: Box) -> ObjectRecord:
    record = ObjectRecord(box=list(rounded(place)))
    if one.strokes is not None:
        record["strokes"] = one.strokes
    return record


def _as_grouped(
    framed: Array, strokes: list[Array] | None, groups: Sequence[Thing]
) -> list[_Object]:
    placed, rest = [_placed(framed, strokes, group) for group in groups], framed
    for one in filter(None, placed):
        rest = rest & ~one.lines
    objects = [one or _Object(rest, _strokes_on(rest, strokes)) for one in placed]
    if not all(one.lines.any() for one in objects):
        raise InputError("One of the things has no lines.")
    return objects


def _placed(framed: Array, strokes: list[Array] | None, group: Thing) -> _Object | None:
    if group.strokes is not None:
        if any(number >= len(strokes or ()) for number in group.strokes):
            raise InputError("A thing's strokes are numbers from 0, in a sketch given as strokes.")
        own = sorted(set(group.strokes))
        return _Object(lines_through([(strokes or [])[number] for number in own]), own)
    if group.box is None:
        return None
    lines = np.zeros_like(framed)
    crop(lines, group.box)[:] = crop(framed, group.box)
    return _Object(lines, _strokes_on(lines, strokes))


def _strokes_on(lines: Array, strokes: list[Array] | None) -> list[int] | None:
    if strokes is None:
        return None
    x, y = np.array([points[len(points) // 2] for points in strokes]).T
    return [int(number) for number in np.flatnonzero(lines[y, x])]
