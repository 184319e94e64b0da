"""Giving each thing a region of its own, against trying every way by hand."""

from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sketchspace.imaging.boxes import overlap
from sketchspace.search.multi_object import MultiObject
from sketchspace.search.parts import Part, Table, Term
from sketchspace.search.runs import Runs

LEFT, RIGHT = (0.0, 0.3, 0.4, 0.4), (0.6, 0.3, 0.4, 0.4)
FRAME = (0.0, 0.0, 1.0, 1.0)


def asked(scores, boxes, counts, places=(), whole=None):
    """Each photo's score, and the region that each thing takes in the first photo."""
    rows = [*scores, *([] if whole is None else [whole])]
    held = {Term("sketch", np.zeros(1)): np.float32(row) for row in rows}
    each, boxes = [Part(term) for term in held], np.float32(boxes)
    part = MultiObject(each[: len(scores)], places, None if whole is None else each[-1])
    runs = Runs.of(np.repeat(range(len(counts)), counts))
    table = Table(held, np.ones(len(boxes), bool), lambda: runs, lambda rows: boxes[rows])
    first = {term: row[: counts[0]] for term, row in held.items()}
    return runs.best(part.scored(table)), part.matched(first, boxes[: counts[0]]).tolist()


@given(st.integers(0, 10**6), st.integers(2, 3))
def test_photos_take_the_best_regions_that_do_not_overlap(seed, things):
    rng = np.random.default_rng(seed)
    counts = rng.integers(1, 7, 4)
    scores, boxes = rng.normal(0, 0.1, (things, counts.sum())), rng.random((counts.sum(), 4)) / 2
    expected = []
    for start, count in zip(np.cumsum([0, *counts]), counts, strict=False):
        regions = [start + row for row in (range(2, count) if count > 2 else [0])]
        expected.append(
            max(
                scores[range(things), way].mean()
                - 0.1 * np.mean([overlap(boxes[a], boxes[b]) for a, b in combinations(way, 2)])
                for way in product(regions, repeat=things)
            )
        )
    assert asked(scores, boxes, counts)[0] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("first", "second"),
    [(LEFT, RIGHT), ((0.3, 0, 0.4, 0.4), (0.3, 0.6, 0.4, 0.4)), ((0.4, 0.4, 0.2, 0.2), FRAME)],
    ids=["left of", "above", "smaller"],
)
def test_the_layout_decides_between_photos_with_the_same_things(first, second):
    scores = [[0, 0, 0.3, 0] * 2, [0, 0, 0, 0.3] * 2]
    boxes = [FRAME, FRAME, first, second, FRAME, FRAME, second, first]
    (right, wrong), regions = asked(scores, boxes, [4, 4], [first, second])
    (turned_right, turned_wrong), _ = asked(scores, boxes, [4, 4], [second, first])
    assert (right > wrong + 0.01, turned_right < turned_wrong - 0.01) == (True, True)
    assert regions == [2, 3]


def test_all_things_must_match_and_two_of_a_kind_need_two_regions():
    boxes, places = [FRAME, FRAME, LEFT, RIGHT] * 2, [LEFT, RIGHT]
    lopsided = [[0, 0, 0.2, 0, 0, 0, 0.5, 0], [0, 0, 0, 0.2, 0, 0, 0, 0]]
    twins = [[0, 0, 0.25, 0.25, 0, 0, 0.3, 0]] * 2
    for scores in (lopsided, twins):
        (both, one), regions = asked(scores, boxes, [4, 4], places)
        assert (both > one, regions) == (True, [2, 3])


def test_the_whole_is_a_reading_too():
    boxes, scores = [FRAME, FRAME, LEFT, RIGHT] * 2, [[-0.3] * 4 + [0.2] * 4] * 2
    for whole, best in (([0, 0.3, *[0] * 6], 0), ([0, 0.1, *[0] * 6], 1), ([0, 0, 9, *[0] * 5], 1)):
        assert asked(scores, boxes, [4, 4], [LEFT, RIGHT], whole)[0].argmax() == best
