"""A drawing's things and its shading, and made-up drawings."""

import cv2
import numpy as np
import pytest
from helpers import strokes_of
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import shading
from sketchspace.errors import InputError
from sketchspace.imaging.sketch.grouping import MOST_OBJECTS, objects_in, place_of
from sketchspace.imaging.sketch.lines import lines_and_wash
from sketchspace.imaging.sketch.strokes import draw_strokes, parse_strokes
from sketchspace.imaging.sources import load_sketch, only_drawing
from sketchspace.imaging.synthetic.doodles import doodle


def ring(x, y, radius, start=0.0, end=1.0):
    turns = 2 * np.pi * np.linspace(start, end, 40)
    return [(x + radius * np.cos(turns)).tolist(), (y + radius * np.sin(turns)).tolist()]


def box(x, y, side):
    return [[x, x + side, x + side, x, x], [y, y, y + side, y + side, y]]


@pytest.mark.parametrize(
    ("strokes", "count"),
    [
        ([ring(0, 0, 50), box(90, -50, 100)], 2),
        ([ring(0, 0, 50), box(-40, 90, 80), ring(150, 40, 35)], 3),
        ([ring(0, 0, 50), ring(-20, -10, 9), ring(20, -10, 9), ring(0, 10, 25, 0.1, 0.4)], 1),
        ([ring(0, 0, 50, n / 4, n / 4 + 0.17) for n in range(4)], 1),
        ([box(0, 0, 100), [[10, 10], [115, 190]], [[90, 90], [115, 190]]], 1),
        ([ring(0, 0, 50), ring(125, 0, 50), [[54, 71], [0, 0]]], 1),
        ([box(0, 0, 100), ring(130, 0, 6)], 1),
        ([ring(130 * (n % 3), 130 * (n // 3), 40) for n in range(9)], MOST_OBJECTS),
    ],
    ids=["two", "three", "face", "broken ring", "loose legs", "glasses", "speck", "too many"],
)
def test_things_are_told_from_the_loose_pieces_of_one(strokes, count):
    found = len(objects_in(load_sketch(strokes)))
    assert found == count or 1 < found < count == MOST_OBJECTS


@given(st.lists(st.tuples(*[st.integers(0, 400)] * 2, st.integers(5, 90)), min_size=1, max_size=7))
def test_every_line_is_in_one_thing_and_things_go_from_left_to_right(rings):
    lines = load_sketch([ring(*one) for one in rings])
    things = objects_in(lines)
    assert (np.sum(things, axis=0) == lines).all()
    assert (lefts := [place_of(thing)[0] for thing in things]) == sorted(lefts)


def test_real_objects_stay_whole_and_two_of_them_are_two(data):
    files = sorted((data / "sketchy/train/sketches").rglob("*.png"))[::12]
    pictures = [cv2.resize(only_drawing(file), (256, 256)) for file in files]
    assert np.mean([len(objects_in(load_sketch(one))) == 1 for one in pictures]) > 0.96
    pairs = map(np.hstack, zip(pictures, pictures[7:], strict=False))
    assert np.mean([len(objects_in(load_sketch(two))) == 2 for two in pairs]) > 0.85


def agreement(first, second):
    near = [cv2.dilate(lines, np.ones((7, 7), np.uint8)) > 0 for lines in (first, second)]
    return min(near[0][second > 0].mean(), near[1][first > 0].mean())


@pytest.fixture
def grey(sketch):
    return draw_strokes(parse_strokes(strokes_of(sketch)))[..., 0]


@pytest.mark.parametrize("tool", [shading.marker, shading.pencil, shading.fill])
@pytest.mark.parametrize("name", ["yellow", "sky", "red", "blue", "brown"])
def test_shading_leaves_the_lines_and_gives_its_colour(grey, tool, name):
    rng, colour = np.random.default_rng(0), shading.COLOURS[name]
    plain, no_wash = lines_and_wash(shading.shaded(grey, None, colour, rng))
    lines, wash = lines_and_wash(shading.shaded(grey, tool, colour, rng))
    assert agreement(lines, plain) > 0.85
    both = np.uint8([[list(bytes.fromhex(wash[1:])), colour]])
    hues = cv2.cvtColor(both, cv2.COLOR_RGB2HSV)[0, :, 0].astype(int)
    assert (no_wash, abs(hues[0] - hues[1]) <= 4) == (None, True)


@pytest.mark.parametrize("width", [1, 9, 22])
def test_a_coloured_pen_of_any_width_is_lines(grey, width):
    thick = cv2.erode(grey, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, width)))
    black, red = (
        lines_and_wash(shading.shaded(thick, None, (0, 0, 0), None, ink))[0]
        for ink in ((0, 0, 0), (220, 20, 20))
    )
    assert agreement(black, red) > 0.9


def test_a_doodle_follows_its_seed_and_fills_the_frame():
    drawn = [doodle(np.random.default_rng(seed)) for seed in (*range(30), 0)]
    assert len({lines.tobytes() for lines in drawn}) == 30
    assert all(0.8 < max(place_of(lines)[2:]) < 0.9 for lines in drawn)


@given(st.integers(0, 10**6), *[st.sampled_from([1, 2, 5, 40, 300, 1500])] * 2)
def test_any_coloured_picture_gives_lines_or_is_called_blank(seed, height, width):
    rng = np.random.default_rng(seed)
    picture = np.full((height, width, 3), rng.choice([0, 255]), np.uint8)
    for _ in range(4):
        start, end = np.sort(rng.integers(0, (width + 1, height + 1), (2, 2)), axis=0)
        cv2.rectangle(picture, start, end, rng.integers(0, 256, 3).tolist(), rng.choice([-1, 2]))
    try:
        lines, wash = lines_and_wash(picture)
    except InputError as error:
        assert "blank" in str(error)
    else:
        assert (lines.shape, len(wash or "#rrggbb")) == ((256, 256), 7)
