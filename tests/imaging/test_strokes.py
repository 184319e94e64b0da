import json

import numpy as np
import pytest
from helpers import strokes_of
from hypothesis import given
from hypothesis import strategies as st

from sketchspace.errors import InputError
from sketchspace.imaging import sources
from sketchspace.imaging.sketch.strokes import parse_strokes
from sketchspace.imaging.sources import load_sketch

points = st.lists(st.tuples(st.integers(-999, 999), st.integers(-999, 999)), min_size=1, max_size=8)
drawings = st.lists(points.map(lambda p: np.array(p).T.tolist()), min_size=1, max_size=4)
any_json = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("drawing"), inner),
)


@given(drawings, st.integers(-5000, 5000))
def test_position_size_and_timing_do_not_matter(drawing, shift):
    raw = [
        [*(np.array(stroke) * 4 + shift).tolist(), list(range(len(stroke[0])))]
        for stroke in drawing
    ]
    lines = load_sketch(drawing)
    assert lines.any()
    assert np.array_equal(load_sketch(json.dumps({"drawing": raw}).encode()), lines)


@given(any_json)
def test_any_json_is_a_drawing_or_a_clear_error(value):
    try:
        strokes = parse_strokes([value])
    except InputError as error:
        assert "stroke" in str(error) or "blank" in str(error)
    else:
        assert all(stroke.shape[1] == 2 and np.isfinite(stroke).all() for stroke in strokes)


@given(
    st.sampled_from([b"", b"{", b"[[", b"<svg", b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff"]), st.binary()
)
def test_any_bytes_give_a_clear_error(start, rest):
    with pytest.raises(InputError):
        load_sketch(start + rest)


def test_many_drawings_with_a_mark_windows_line_ends_and_gaps(sketch):
    line = json.dumps({"word": "teapot", "drawing": strokes_of(sketch)})
    text = f"\ufeff{line}\r\n\r\n{line}\r\n".encode()
    first, second = map(sources.lines_of, sources.drawings(text))
    assert np.array_equal(first, load_sketch(sketch)) and np.array_equal(second, first)
    with pytest.raises(InputError, match="several drawings"):
        load_sketch(text)
    with pytest.raises(InputError, match="line 4 is not valid JSON"):
        list(sources.drawings(text + b'{"drawing": [['))
