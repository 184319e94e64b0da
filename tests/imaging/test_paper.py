"""Sketches on real paper, and pictures that viewers show although their files are flawed."""

import io
import os

import cv2
import numpy as np
import pytest
import tifffile
from helpers import encoded, paths, strokes_of
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageCms, PngImagePlugin

from benchmarks.papers import PAPERS, blank, drawn_on
from sketchspace.common.arrays import cosine
from sketchspace.errors import InputError
from sketchspace.features.shape import sketch_shape
from sketchspace.imaging.io import renderer
from sketchspace.imaging.sketch.strokes import draw_strokes, parse_strokes
from sketchspace.imaging.sources import load_sketch, photo_pixels


def alike(first, second):
    return cosine(*(sketch_shape(load_sketch(s))[None] for s in (first, second))).item()


@pytest.fixture
def grey(sketch):
    return draw_strokes(parse_strokes(strokes_of(sketch)))[..., 0]


@pytest.fixture
def photo(demo):
    return photo_pixels(demo / "photos/teapots/teapot-01.jpg")


@pytest.mark.parametrize("paper", PAPERS)
def test_the_page_is_not_ink(paper, grey):
    assert alike(PAPERS[paper](grey, np.random.default_rng(0)), grey) > 0.95


def test_the_edge_of_a_shadow_is_not_the_edge_of_the_page(grey):
    light = cv2.GaussianBlur(
        np.tile(np.where(np.arange(900) < 300, 0.5, 0.85), (1000, 1)).T, (0, 0), 14
    )
    page = np.full((900, 1000), 255.0)
    page[:300, 350:650] = cv2.resize(grey, (300, 300), interpolation=cv2.INTER_AREA)
    assert alike(np.uint8(page * light), grey) > 0.95


@pytest.mark.parametrize("thing", ["shelves", "window"])
def test_a_drawings_own_straight_and_repeated_lines_stay(thing):
    strokes = [[[40, 470], [y, y]] for y in range(40, 471, 43)]
    strokes += [[[x, x], [40, 470]] for x in range(40, 471, 430 if thing == "shelves" else 43)]
    assert alike(drawn_on(blank(), draw_strokes(parse_strokes(strokes))[..., 0]), strokes) > 0.98


@pytest.mark.parametrize("pen", [1, 3])
def test_a_drawn_frame_round_a_drawing_stays(pen):
    radio = cv2.rectangle(blank(), (30, 30), (570, 570), (0, 0, 0), pen, cv2.LINE_AA)
    for centre in ((200, 300), (420, 300)):
        cv2.circle(radio, centre, 90, (0, 0, 0), pen, cv2.LINE_AA)
    assert cv2.boundingRect(load_sketch(radio))[2:] == pytest.approx((224, 224), abs=3)


def with_text_resolution(photo):
    entry = (
        b"\x1a\x01\x02\x00\x03\x00\x00\x0072\x00\x00"
        + b"\x28\x01\x03\x00\x01\x00\x00\x00\x02\x00\x00\x00"
    )
    return encoded(photo, "JPEG", exif=b"Exif\0\0II*\0\x08\0\0\0\x02\0" + entry + bytes(4))


def with_much_xmp(photo):
    text = PngImagePlugin.PngInfo()
    text.add_itxt("XML:com.adobe.xmp", "x" * 2_000_000, zip=True)
    return encoded(photo, pnginfo=text)


def tiff(samples, **options):
    tifffile.imwrite(data := io.BytesIO(), samples, **options)
    return data.getvalue()


FLAWED = {
    "no end marker": lambda photo: encoded(photo, "JPEG")[:-2],
    "text for a resolution": with_text_resolution,
    "much XMP": with_much_xmp,
    "a large broken profile": lambda photo: encoded(photo, icc_profile=bytes(2_000_000)),
    "CMYK with alpha": lambda photo: tiff(
        np.dstack([255 - photo, 0 * photo[..., 0], 0 * photo[..., 0] + 255]),
        photometric="separated",
        extrasamples=[2],
    ),
    "16 bits in an array": lambda photo: photo.astype(np.uint16) * 257,
    "64 bits in an array": lambda photo: photo.astype(np.int64),
}


@pytest.mark.parametrize("flaw", FLAWED)
def test_flawed_files_are_pictures(flaw, photo):
    assert np.abs(photo_pixels(FLAWED[flaw](photo))[..., :3] - photo.astype(int)).mean() < 2


def test_half_a_picture_is_still_refused(photo):
    for data in (encoded(photo, "JPEG"), encoded(photo)):
        with pytest.raises(InputError, match="cut short"):
            photo_pixels(data[: len(data) // 2])


def test_white_is_zero_and_colour_profiles_are_obeyed(grey):
    inverted = tiff((255 - grey).astype(np.uint16) * 257, photometric="miniswhite")
    assert np.array_equal(photo_pixels(inverted, 512)[..., 0], grey)
    assert np.array_equal(photo_pixels(grey[..., None], 512)[..., 0], grey)
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = profile.replace(b"rXYZ", b"tXYZ").replace(b"bXYZ", b"rXYZ").replace(b"tXYZ", b"bXYZ")
    swapped = swapped.replace("sRGB".encode("utf-16-be"), "sBGR".encode("utf-16-be"))
    red = encoded(Image.new("RGB", (9, 9), "red"), icc_profile=swapped)
    assert photo_pixels(red)[0, 0].tolist() == pytest.approx([0, 0, 255], abs=3)


@pytest.mark.parametrize(
    "pen",
    [
        'stroke="var(--pen, #123)"',
        'style="stroke: light-dark(rgb(0, 0, 0), rgb(255, 255, 255))"',
        'stroke="rgb(0 0 0 / 80%)"',
        'stroke="hsl(200deg 50% 20%)"',
        'class="on-screens"',
        'stroke="#000" vector-effect="non-scaling-stroke" stroke-width="0.0001"',
    ],
)
def test_svg_as_drawing_tools_write_it(pen, sketch):
    lines = (" ".join(f"{x},{y}" for x, y in zip(*s, strict=True)) for s in strokes_of(sketch))
    body = "".join(f'<polyline points="{line}" fill="none" {pen}/>' for line in lines)
    body += "<style>@media screen { .on-screens { stroke: #000 } }</style>"
    assert alike(f'<svg viewBox="0 0 480 480">{body}</svg>'.encode(), sketch) > 0.97


@pytest.mark.parametrize(
    "css",
    [
        "svg { /* --ink: blue; */ --ink: red } rect { fill: var(--ink) }",
        "svg { --ink: 255 0 0 } rect { fill: rgb(var(--ink) / 100%) }",
        "svg { --ink: 255, 0, 0 } rect { fill: rgba(var(--ink), 1) }",
        "rect { fill: var(--none, light-dark(var(--nor, rgb(255, 0, 0)), blue)) }",
        "svg { color: red; --a: var(--b); --b: var(--a) } rect { fill: var(--a) }",
        "@media print, screen { rect { fill: red } } @media print { rect { fill: blue } }",
        "@media screen { /* } */ rect { fill: red } }",
    ],
)
def test_css_in_svg_is_read_as_browsers_read_it(css):
    svg = f'<svg viewBox="0 0 9 9"><style>{css}</style><rect width="9" height="9"/></svg>'
    assert photo_pixels(svg.encode())[5, 5, :3].tolist() == [255, 0, 0]


def test_css_in_svg_imports_nothing(tmp_path):
    (tmp_path / "other.css").write_text("rect { fill: red }")
    css = f'@import url("{tmp_path}/other.css"); @font-face {{ src: url({tmp_path}/other.ttf) }}'
    svg = f'<svg viewBox="0 0 9 9"><style>{css}</style><rect width="9" height="9"/></svg>'.encode()
    assert "other" not in renderer.prepared(svg, 4)
    assert photo_pixels(svg)[5, 5, :3].tolist() == [0, 0, 0]


def test_a_scanned_pdf_is_a_sketch(grey):
    assert alike(encoded(grey, "PDF"), grey) > 0.97


def test_svg_is_indexed_other_files_are_counted_and_bins_are_left(index, photos, sketch):
    (photos / "a.svg").write_text('<svg viewBox="0 0 9 9"><circle cx="4" cy="4" r="3"/></svg>')
    (photos / "a.pdf").write_bytes(b"%PDF-")
    for name in ("$Recycle.Bin", "@eaDir", "cafe\u0301"):
        (photos / name).mkdir()
        os.link(photos / "mugs/mug-01.jpg", photos / name / "x.jpg")
    changes = index.update(photos)
    assert (changes.added, changes.passed_over) == (2, {".pdf": 1})
    assert paths(index.search(sketch, folder="caf\xe9")) == ["cafe\u0301/x.jpg"]


PIECES = ["<g>", "</g>", '<g transform="scale(0)">', '<g transform="matrix(1e999 0 0)">', "&a;"]
PIECES += ['<path style="stroke:var(--a,var(--a));--a:var(--a)"/>', '<path fill="oklch()"/>']
PIECES += ["<style>*{vector-effect:non-scaling-stroke}</style>", '<image href="x.png"/>', "\0"]


@given(st.lists(st.sampled_from(PIECES), max_size=6), st.text("01 -e.", max_size=9))
def test_any_svg_is_prepared_or_refused(pieces, box):
    closed = "</g>" * sum(piece.startswith("<g") - (piece == "</g>") for piece in pieces)
    try:
        prepared = renderer.prepared(
            f'<svg viewBox="{box}">{"".join(pieces)}{closed}</svg>'.encode(), 4
        )
    except (SyntaxError, ValueError):
        return
    assert "x.png" not in prepared


@settings(max_examples=120)
@given(
    st.sampled_from(["JPEG", "PNG", "TIFF", "GIF", "WEBP"]),
    st.integers(0, 400),
    st.binary(max_size=4),
)
def test_any_mangled_picture_is_read_or_refused(kind, position, junk):
    data = encoded(cv2.circle(np.full((32, 32), 255, np.uint8), (16, 16), 9, 0), kind)
    try:
        assert photo_pixels(data[:position] + junk + data[position + 2 :]).dtype == np.uint8
    except InputError as error:
        assert str(error)
