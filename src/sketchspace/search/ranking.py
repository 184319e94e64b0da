"""Scoring photos that are in memory, as a search of an index of them would. For measurements."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from sketchspace.common.types import Array
from sketchspace.features.blocks import BOX, Rows, count_of
from sketchspace.features.views import FIRST_OBJECT_ROW
from sketchspace.model.projection import Projection
from sketchspace.model.scoring import region_scores
from sketchspace.search.parts import Part, Table
from sketchspace.search.runs import Runs


def any_busy(photos: Iterable[Rows]) -> bool:
    """Whether some photo has several objects, so that a sketch may be read as several too."""
    return any(count_of(photo) > FIRST_OBJECT_ROW for photo in photos)


def photo_scores(projection: Projection, sketches: Sequence[Part], photos: Iterable[Rows]) -> Array:
    """(sketches, photos) scores. The photos are read once, a few at a time."""
    boxes: list[Array] = []

    def noted() -> Iterator[Rows]:
        for photo in photos:
            boxes.append(photo[BOX.name])
            yield photo

    poses = [term.poses for part in sketches for term in part.terms if term.poses]
    table, counts = region_scores(projection, poses, noted())
    runs, rows, found = Runs.of(np.arange(len(counts)).repeat(counts)), iter(table), []
    allowed, every_box = np.ones(table.shape[1], bool), np.vstack(boxes)
    for part in sketches:
        scores = {
            t: runs.less_row_leads(next(rows)) if t.by_row else next(rows) for t in part.terms
        }
        if len(scores) > 1:
            scores = {term: term.standardised(own, own) for term, own in scores.items()}
        found.append(
            runs.best(part.scored(Table(scores, allowed, lambda: runs, every_box.__getitem__)))
        )
    return np.array(found)
