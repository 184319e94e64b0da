"""Fusing a query's parts, on photos whose regions are made up."""

import numpy as np
import pytest

from sketchspace.features.blocks import COLOUR, SKETCH, WORDS
from sketchspace.model.projection import PoseRule
from sketchspace.model.scoring import Poses
from sketchspace.search import parts, snapshot
from sketchspace.search.parts import Part
from sketchspace.search.pipeline import search
from sketchspace.search.query import Query
from sketchspace.store.caches import shortlist
from sketchspace.store.catalog.catalog import changing, reading

RNG = np.random.default_rng(0)
VECTORS = {
    space: RNG.random((20, 3, 16)).astype(np.float16).astype(np.float32)
    for space in (SKETCH, WORDS, COLOUR)
}
VECTORS[WORDS][:5] = 0  # These photos are not read for words yet.
ASKED = RNG.random((3, 16)).astype(np.float32)


@pytest.fixture(params=[False, True], ids=["scanned", "shortlisted"])
def found(request, home, monkeypatch):
    """Each photo's score and best region, in the order of `VECTORS`."""
    if request.param:
        monkeypatch.setattr(shortlist, "LARGE", 10)
        monkeypatch.setattr(snapshot, "_MOST_READ_WHOLE", 1)
    with changing(home) as catalog, catalog.transaction():
        catalog.vectors.clear({})
        contents, boxes = catalog.vectors.unembedded(), np.zeros((60, 4))
        boxes[:, 0] = np.tile([0, 0.1, 0.2], 20)
        flat = {space: rows.reshape(60, 16) for space, rows in VECTORS.items()}
        catalog.vectors.add(np.repeat(contents, 3).tolist(), boxes, flat)
        catalog.state.regions = 60
        shortlist.refresh(catalog, lambda *_: None)

    def ask(*asked):
        with reading(home) as catalog:
            (seen := snapshot.Snapshot(catalog)).has_regions = True
            hits = search(catalog, seen, Query(asked, 20))
        hits.sort(key=lambda hit: hit.path)
        return [hit.score for hit in hits], [round(10 * hit.box[0]) for hit in hits]

    return ask


def standard(scores, weight):
    return 0.1 * weight * (scores - np.nanmean(scores)) / np.nanstd(scores)


def on_a_thing(scores):
    """The second region is the whole frame, which can give the score but not the box."""
    assert 1 in scores.argmax(1)
    return np.where(scores[:, 0] > scores[:, 2], 0, 2).tolist()


DRAWN = standard(VECTORS[SKETCH] @ np.append(ASKED[0, :-1], -1), 1)
SAID = np.nan_to_num(
    standard(np.where(VECTORS[WORDS].any(2), VECTORS[WORDS] @ ASKED[1], np.nan), 0.6)
)
SHAPE, TEXT = parts.shape(Poses.of(ASKED[:1, :-1], PoseRule())), parts.text(ASKED[1])


def test_each_part_takes_its_own_best_region_and_the_first_gives_the_box(found):
    scores, regions = found(Part(SHAPE), Part(TEXT), Part(parts.colour(ASKED[2])))
    coloured = 0.3 * np.sqrt(VECTORS[COLOUR] @ ASKED[2])
    assert scores == pytest.approx(DRAWN.max(1) + SAID.max(1) + coloured.max(1), abs=1e-4)
    assert regions == on_a_thing(DRAWN) != on_a_thing(SAID)


def test_a_drawn_objects_colour_is_read_where_the_sketch_matches(found):
    scores, regions = found(parts.DrawnObject(SHAPE, parts.colour(ASKED[2])))
    coloured = 0.3 * np.sqrt(VECTORS[COLOUR] @ ASKED[2])
    assert regions == on_a_thing(DRAWN) != on_a_thing(DRAWN + coloured)
    assert scores == pytest.approx(DRAWN.max(1) + coloured[np.arange(20), regions], abs=1e-4)


def test_a_photo_is_matched_by_a_region_and_by_all_that_is_round_it(found):
    alone = VECTORS[WORDS] @ (ASKED[1] - 0.6 * ASKED[2])
    scores, _ = found(Part(parts.appearance(ASKED[1], ASKED[2])))
    expected = alone.max(1) + 0.8 * (alone[:, 0] - alone[:, 0].mean())
    assert scores[5:] == pytest.approx(expected[5:], abs=1e-4)


def test_the_terms_of_one_part_meet_in_one_region(found):
    scores, regions = found(Part(SHAPE, TEXT))
    assert scores == pytest.approx((DRAWN + SAID).max(1), abs=1e-4)
    assert regions == on_a_thing(DRAWN + SAID)
