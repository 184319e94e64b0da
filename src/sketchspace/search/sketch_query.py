"""A sketch as a part of a query: one object, or the several that it shows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sketchspace.common.types import Array
from sketchspace.errors import InputError
from sketchspace.features import kinds, words
from sketchspace.features.blocks import WORDS, Rows
from sketchspace.features.extractor import Extractor
from sketchspace.features.own import Own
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
from sketchspace.model.projection import Projection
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


class Sketch(NamedTuple):
    """The `poses` of the whole and, if it shows several objects, of each one at its `places`."""

    poses: list[Rows]
    places: list[Box]

    def part(
        self,
        projection: Projection,
        mirror: bool = True,
        can_judge: bool = False,
        grouped: Sequence[Sequence[parts.Term]] = (),
    ) -> Part:
        """`grouped` are each object's further terms, if the user has said what the objects are."""
        # Only the whole is tried mirrored, since every pose lengthens the scan.
        whole, *each = (
            parts.sketch(
                Poses.of(projection.sketches(rows), projection.pose_rule, mirror and not number),
                can_judge,
            )
            for number, rows in enumerate(self.poses)
        )
        shapes = [replace(term, by_row=True) for term in each] or [whole]
        described = zip(shapes, grouped or [[]] * len(shapes), strict=True)
        own = [DrawnObject(shape, *more) for shape, more in described]
        # A user who has grouped the objects knows that they are several.
        return MultiObject(own, self.places, None if grouped else Part(whole)) if each else own[0]


class _Read(NamedTuple):
    """A drawing's `lines`, the same as its strokes have them `framed`, and its objects there."""

    lines: Array
    framed: Array
    wash: str | None
    objects: list[_Object]

    @property
    def alone(self) -> Array:
        """Its one object, filling the frame."""
        return self.lines if (own := self.objects[0].lines) is self.framed else enlarged(own)


def sketch_query(
    catalog: Catalog, snapshot: Snapshot, sketch: SketchSource, request: SearchRequest
) -> SketchQuery:
    groups, model = request.things, snapshot.model
    extractor = model.extractor.up_to(0) if request.draft else model.extractor
    is_draft = extractor != model.extractor
    with naming(sketch):
        drawing = only_drawing(sketch)
    # Where no photo has several objects, only the whole sketch can match.
    may_be_several = snapshot.has_regions and bool(snapshot.runs(catalog).are_busy.any())
    read = _read(sketch, drawing, may_be_several, groups)
    (described,) = _described(extractor, [read])
    is_calibrated = not (is_draft or isinstance(extractor, Own))
    # A small object in a busy photo scores too low for the bar, even if it is right.
    can_judge = is_calibrated and not may_be_several and weak_match.can_judge(model, read.lines)
    grouped = [_terms_of(snapshot, group) for group in groups]
    part = described.part(model.projection, request.mirror, can_judge, grouped)
    records = list(map(_record, read.objects, described.places))
    return SketchQuery(part, records, read.wash, _is_photo(snapshot, drawing), is_draft)


def described_sketches(
    extractor: Extractor, sources: Sequence[SketchSource], may_be_several: bool
) -> list[Sketch]:
    """A batch, read as a search with no options reads each."""
    read = []
    for source in sources:
        with naming(source):
            drawing = only_drawing(source)
        read.append(_read(source, drawing, may_be_several))
    return _described(extractor, read)


def _read(
    source: SketchSource, drawing: Drawing, may_be_several: bool, groups: Sequence[Thing] = ()
) -> _Read:
    with naming(source):
        if isinstance(drawing, list):
            lines, wash, strokes = lines_of(drawing), None, in_frame(drawing)
        else:
            (lines, wash), strokes = lines_and_wash(drawing), None
    framed = lines if strokes is None else lines_through(strokes)
    if groups:
        return _Read(lines, framed, wash, _as_grouped(framed, strokes, groups))
    found = objects_in(framed) if may_be_several else []
    found = found if len(found) > 1 else [framed]
    return _Read(lines, framed, wash, [_Object(own, _strokes_on(own, strokes)) for own in found])


def _described(extractor: Extractor, sketches: Sequence[_Read]) -> list[Sketch]:
    single = [sketch.alone for sketch in sketches if len(sketch.objects) == 1]
    poses, described = iter(extractor.poses(single) if single else ()), []
    for sketch in sketches:
        objects = [one.lines for one in sketch.objects]
        rows = extractor.poses_of_objects(sketch.framed, objects) if objects[1:] else [next(poses)]
        described.append(Sketch(rows, list(map(place_of, objects))))
    return described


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
