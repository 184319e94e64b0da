"""A picture as people really save it gives the result of its clean twin."""

import io
import os
import resource
import struct
import zlib

import cv2
import numpy as np
import pytest
from helpers import cli, encoded, strokes_of
from PIL import Image, ImageOps
from skimage.feature import hog as skimage_hog

from sketchspace import Index
from sketchspace.common.arrays import cosine
from sketchspace.errors import InputError, LimitError
from sketchspace.features.hog import hog
from sketchspace.features.poses import POSES_A_SIDE
from sketchspace.features.shape import photo_shape, posed_shapes, sketch_shape
from sketchspace.imaging.sources import drawings, lines_of, load_photo, load_sketch, photo_pixels

FORMATS = ["JPEG", "PNG", "WEBP", "TIFF", "GIF", "BMP", "AVIF", "HEIF"]


def drawn(strokes, scale=1, width=2):
    canvas = np.full((480 * scale, 480 * scale), 255, np.uint8)
    lines = [np.int32(np.array(stroke).T * scale) for stroke in strokes]
    return cv2.polylines(canvas, lines, False, 0, width)


@pytest.fixture
def grey(sketch):
    return drawn(strokes_of(sketch))


@pytest.fixture
def photo(demo):
    return Image.open(demo / "photos" / "teapots" / "teapot-01.jpg")


def alike(first, second, load=load_sketch):
    describe = sketch_shape if load is load_sketch else photo_shape
    rows = np.array([describe(load(first)), describe(load(second))])
    return cosine(rows, rows)[0, 1]


def shaded(grey):
    light = np.linspace(0.45, 0.95, 480)[:, None] * np.linspace(1, 0.8, 480)
    grain = np.random.default_rng(0).normal(0, 3, grey.shape)
    return np.uint8(np.clip(np.maximum(grey, 50) * light + grain, 0, 255))


def under_fingers(grey):
    """Faint pencil, beside and under shadows as narrow as a broad marker."""
    fingers = np.zeros((700, 700), np.float32)
    for x in (30, 85, 140, 195):
        cv2.line(fingers, (x, 699), (x + 40, 420), 1, 32)
    light = 0.85 - 0.25 * cv2.GaussianBlur(fingers, (0, 0), 7)
    return np.uint8(np.pad(np.maximum(grey, 170), 110, constant_values=255) * light)


def with_dirt(grey):
    canvas = np.pad(grey, 300, constant_values=255)
    canvas[20:23, 30:33] = 0
    return canvas


TWINS = {
    "black on transparent": lambda g: np.dstack([g * 0] * 3 + [255 - g]),
    "white on transparent": lambda g: np.dstack([g * 0 + 255] * 3 + [255 - g]),
    "grey with alpha": lambda g: np.dstack([g * 0, 255 - g]),
    "light on dark": lambda g: np.maximum(255 - g, 30),
    "yellow ink": lambda g: np.dstack([g * 0 + 255, np.maximum(g, 220), g]),
    "faint pencil": lambda g: np.maximum(g, 215),
    "16 bits": lambda g: np.where(g, 30000, 300).astype(np.uint16),
    "1 bit": lambda g: g > 0,
    "palette": lambda g: Image.fromarray(g).convert("P"),
    "corner of a large canvas": lambda g: np.pad(g, ((0, 2000), (0, 3000)), constant_values=255),
    "thick marker": lambda g: cv2.erode(g, np.ones((7, 7))),
    "shaded paper": shaded,
    "shadows of fingers": under_fingers,
    "page on a dark table": lambda g: np.pad(shaded(g), 80, constant_values=35),
    "chalk on a board on a wall": lambda g: np.pad(
        np.maximum(255 - g, 40), 80, constant_values=230
    ),
    "a speck of dirt": with_dirt,
}


@pytest.mark.parametrize("kind", TWINS)
def test_sketch_twins(kind, grey):
    assert alike(encoded(TWINS[kind](grey)), grey) > 0.97


def test_another_drawing_is_no_twin(grey, demo):
    assert alike(demo / "sketches" / "teapot-02.ndjson", grey) < 0.9


def test_hairlines_on_a_large_canvas(sketch, grey):
    assert alike(encoded(drawn(strokes_of(sketch), 9, 1)), grey) > 0.97


@pytest.mark.parametrize("kind", FORMATS)
def test_every_format_whatever_its_name(kind, grey, photo, tmp_path):
    file = tmp_path / "wrong.JPG"
    file.write_bytes(encoded(np.dstack([grey] * 3), kind))
    assert alike(file, grey) > 0.98
    file.write_bytes(encoded(photo, kind))
    assert alike(file, photo, load_photo) > 0.97


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientations(orientation, kind, photo):
    def tagged(image, value, kind):
        exif = Image.Exif()
        exif[274] = value
        return encoded(image, kind, exif=exif)

    inverse = {6: 8, 8: 6}.get(orientation, orientation)
    stored = ImageOps.exif_transpose(Image.open(io.BytesIO(tagged(photo, inverse, "PNG"))))
    assert alike(tagged(stored, orientation, kind), photo, load_photo) > 0.97


def on_backdrop(pixels, backdrop):
    solid = (np.ptp(pixels, axis=2) > 12)[..., None]
    shadow = cv2.GaussianBlur(np.roll(np.float32(solid), (12, 14), (0, 1)), (0, 0), 9)[..., None]
    return np.uint8(np.where(solid, pixels, backdrop * (1 - 0.3 * shadow)))


PHOTO_TWINS = {
    "cmyk": lambda p: encoded(Image.fromarray(p).convert("CMYK"), "JPEG"),
    "alpha over black": lambda p: encoded(
        np.dstack([p * (p < 250), np.uint8(p.min(2) < 250) * 255])
    ),
    "white on white": lambda p: np.uint8(255 - 0.1 * (255 - p)),
    "small in a large frame": lambda p: np.pad(
        p, ((0, 400), (400, 0), (0, 0)), constant_values=255
    ),
    "grey with shadow": lambda p: on_backdrop(p, np.full(3, 180)),
    "graded blue": lambda p: on_backdrop(p, np.linspace([120, 160, 230], [200, 220, 250], 480)),
}


@pytest.mark.parametrize("kind", PHOTO_TWINS)
def test_photo_twins(kind, photo):
    assert alike(PHOTO_TWINS[kind](np.asarray(photo)), photo, load_photo) > 0.94


@pytest.mark.parametrize("shape", [(1, 1), (1, 900), (900, 2), (9, 700), (40, 40)])
def test_degenerate_pictures_give_finite_features(shape):
    noise = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    for pixels in (noise, noise * 0, noise * 0 + 255):
        assert np.isfinite(photo_shape(load_photo(pixels))).all()


@pytest.mark.parametrize("level", [0, 128, 255])
def test_blank_sketches_are_refused(level):
    for blank in (np.full((50, 60), level, np.uint8), np.full((50, 60, 4), level, np.uint8)):
        with pytest.raises(InputError, match="blank"):
            load_sketch(blank)


def test_blank_paper_with_grain_is_refused():
    with pytest.raises(InputError, match="blank"):
        load_sketch(shaded(np.full((480, 480), 255)))


def svg(body, preamble=""):
    opening = '<svg xmlns="http://www.w3.org/2000/svg" xmlns:x="http://www.w3.org/1999/xlink"'
    return f'{preamble}{opening} viewBox="0 0 480 480">{body}</svg>'.encode()


def test_svg_equals_its_strokes(sketch):
    lines = (" ".join(f"{x},{y}" for x, y in zip(*s, strict=True)) for s in strokes_of(sketch))
    body = "".join(f'<polyline points="{line}" fill="none" stroke="black"/>' for line in lines)
    assert alike(svg(body), sketch) > 0.98


def test_svg_loads_nothing_that_it_refers_to(grey, tmp_path):
    file = tmp_path / "other.png"
    file.write_bytes(encoded(grey))
    size = 'width="480" height="480"'
    for body in (
        f'<image href="{file}" {size}/>',
        f'<g><image x:href="{file}" {size}/></g>',
        f'<filter id="f"><feImage href="{file}"/></filter><rect {size} filter="url(#f)"/>',
    ):
        with pytest.raises(InputError, match="blank"):
            load_sketch(svg(body))
    with pytest.raises(InputError, match="not a valid SVG"):
        load_sketch(svg("&e;", f'<!DOCTYPE svg [<!ENTITY e SYSTEM "{file.as_uri()}">]>'))


def test_hog_matches_scikit_image(photo):
    grey = np.asarray(photo.convert("L").resize((256, 256)))
    np.testing.assert_allclose(hog(grey), skimage_hog(grey / 255, 9, (16, 16), (2, 2)), atol=1e-4)


def test_mirrored_poses_equal_the_poses_of_the_mirror_image(grey):
    lines = load_sketch(grey)
    mirrored = sketch_shape(lines[:, ::-1].copy())[None]
    assert cosine(posed_shapes(lines)[[POSES_A_SIDE]], mirrored) > 0.995


def png_header(side):
    def chunk(data):
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    size = struct.pack(">IIBBBBB", side, side, 8, 6, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + size) + chunk(b"IDAT" + zlib.compress(b"\0" * 99))


def test_past_the_limits_nothing_is_decoded(demo, tmp_path):
    (tmp_path / "just.png").write_bytes(png_header(13_300))
    (tmp_path / "far.png").write_bytes(png_header(90_000))
    with (tmp_path / "huge.jpg").open("wb") as file:
        file.truncate(3 * 2**30)

    def cap_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (700 * 2**20,) * 2)

    one_thread = {**os.environ, "OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
    arguments = ("search", *tmp_path.iterdir(), "--index", demo / "index")
    done = cli(*arguments, status=1, preexec_fn=cap_memory, env=one_thread)
    assert done.stderr.count("over the limit") == 3
    with pytest.raises(LimitError, match="points"):
        load_sketch([[[0] * 200_001, [0] * 200_001]])


def test_a_100_megapixel_photo_works(photo, sketch, photos, tmp_path):
    photo.resize((10_000, 10_000), Image.NEAREST).save(photos / "teapots" / "teapot-01.jpg")
    index = Index(tmp_path / "index")
    assert index.update(photos).skipped == 0
    assert index.search(sketch)[0].path == "teapots/teapot-01.jpg"


def test_ordinary_files_from_the_wild(data):
    formats = data / "formats"
    files = [f for f in formats.rglob("*.*") if f.suffix not in (".txt", ".README", ".markdown")]
    assert len(files) > 200
    for file in files:
        if file.suffix in (".svg", ".ndjson"):
            assert {lines_of(drawing).any() for drawing in drawings(file)} == {True}, file
        else:
            assert np.isfinite(photo_shape(load_photo(file))).all(), file
    upright = np.float32(photo_pixels(formats / "exif" / "Landscape_1.jpg"))
    for file in (formats / f"exif/Landscape_{orientation}.jpg" for orientation in range(2, 9)):
        assert np.abs(photo_pixels(file) - upright).mean() < 5, file
