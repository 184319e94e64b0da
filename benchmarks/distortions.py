"""Real sketches and photos, altered to look as people and cameras deliver them."""

import io

import cv2
import numpy as np
from PIL import Image


def saved(pixels, kind="PNG", **options):
    image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
    data = io.BytesIO()
    image.save(data, kind, **options)
    return data.getvalue()


def _smooth_noise(shape, knots, rng):
    grid = rng.random((knots, knots)).astype(np.float32)
    return cv2.resize(grid, shape[::-1], interpolation=cv2.INTER_CUBIC)


def _bytes(values):
    return np.clip(values + 0.5, 0, 255).astype(np.uint8)


def _inked(grey, ink, paper):
    cover = (1 - grey / 255)[..., None]
    return _bytes(cover * ink + (1 - cover) * paper)


def _transparent(grey, rng):
    return saved(np.dstack([np.zeros((*grey.shape, 3), np.uint8), 255 - grey]))


def _corner(grey, rng):
    return saved(np.pad(grey, ((20, 1700), (30, 2700)), constant_values=255), compress_level=1)


def _hairlines(grey, rng):
    from skimage.morphology import skeletonize

    centre = skeletonize(grey < 255 - 0.3 * (255 - int(grey.min())))
    canvas = np.full((4000, 4000), 255, np.uint8)
    paths = cv2.findContours(centre.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    cv2.polylines(canvas, [path * 15 for path in paths], True, 0)
    return saved(canvas, compress_level=1)


def _tilted(grey, degrees):
    image = Image.fromarray(grey).rotate(degrees, Image.BICUBIC, expand=True, fillcolor=255)
    return saved(image)


def _marker(grey, rng):
    large = cv2.resize(grey, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
    lines = np.where(large < 255 - 0.3 * (255 - int(grey.min())), 0, 255).astype(np.uint8)
    return saved(cv2.erode(lines, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (13, 13))))


def _phone(grey, rng):
    page = np.pad(cv2.resize(grey, (768, 768)), ((150, 280), (60, 70)), constant_values=255)
    light = 0.5 + 0.4 * _smooth_noise(page.shape, 3, rng)
    hand = cv2.GaussianBlur(np.float32(_smooth_noise(page.shape, 3, rng) > 0.7), (0, 0), 12)
    lit = _inked(page, (40, 40, 50), (250, 242, 225)) * (light * (1 - 0.3 * hand))[..., None]
    return saved(_bytes(lit + 3 * rng.standard_normal((*page.shape, 1))), "JPEG", quality=85)


SKETCHES = {
    "clean": lambda grey, rng: saved(grey),
    "black on transparent": _transparent,
    "light on dark": lambda grey, rng: saved(_inked(grey, (240, 240, 240), (25, 28, 35))),
    "yellow ink": lambda grey, rng: saved(_inked(grey, (250, 210, 20), 255)),
    "16-bit scan": lambda grey, rng: saved(300 + grey.astype(np.uint16) * 116),
    "palette GIF": lambda grey, rng: saved(grey, "GIF"),
    "CMYK JPEG": lambda grey, rng: saved(Image.fromarray(grey).convert("CMYK"), "JPEG"),
    "corner of a large canvas": _corner,
    "hairlines, 4000 pixels": _hairlines,
    "mirrored": lambda grey, rng: saved(grey[:, ::-1].copy()),
    "tilted 10°": lambda grey, rng: _tilted(grey, rng.choice([-10, 10])),
    "thick marker": _marker,
    "phone photo, shaded paper": _phone,
}


def _cut_out(rgb):
    """Coverage of an object photographed on white, by a rule that the product does not use."""
    solid = cv2.morphologyEx(np.uint8(rgb.min(axis=2) < 243), cv2.MORPH_CLOSE, np.ones((3, 3)))
    return cv2.GaussianBlur(solid.astype(np.float32), (0, 0), 0.6)[..., None]


def _staged(backdrop):
    """Put the object before `backdrop(shape, rng)`, with a soft shadow and some grain."""

    def stage(rgb, rng):
        rgb = np.pad(rgb, ((30, 30), (30, 30), (0, 0)), constant_values=255)
        cover = _cut_out(rgb)
        shadow = cv2.GaussianBlur(np.roll(cover, (9, 11), (0, 1)), (0, 0), 6)[..., None]
        behind = backdrop(rgb.shape[:2], rng) * (1 - 0.35 * shadow)
        scene = cover * rgb + (1 - cover) * behind + rng.normal(0, 1.5, cover.shape)
        return saved(_bytes(scene), "JPEG", quality=90)

    return stage


def _graded(shape, rng):
    ramp = np.linspace(0, 1, shape[0])[:, None, None] * np.ones((1, shape[1], 1))
    return ramp * rng.uniform(120, 180, 3) + (1 - ramp) * rng.uniform(200, 245, 3)


def _clutter(shape, rng):
    scene = _bytes(_graded(shape, rng))
    for _ in range(25):
        corner, size = rng.integers(0, shape[0], 2), rng.integers(-90, 90, 2)
        cv2.rectangle(scene, corner.tolist(), (corner + size).tolist(), rng.uniform(40, 240, 3), -1)
    return cv2.GaussianBlur(scene, (0, 0), 1.2)


def _with_alpha(rgb, rng):
    empty = rgb.min(axis=2, keepdims=True) > 250
    return saved(np.dstack([np.where(empty, 0, rgb), np.uint8(~empty) * 255]))


PHOTOS = {
    "photos with alpha": _with_alpha,
    "white products on white": lambda rgb, rng: saved(_bytes(255 - 0.12 * (255.0 - rgb))),
    "grey backdrop, shadow": _staged(lambda shape, rng: rng.uniform(150, 220)),
    "coloured backdrop, shadow": _staged(lambda shape, rng: rng.uniform(80, 240, 3)),
    "graded backdrop, shadow": _staged(_graded),
    "black bars": lambda rgb, rng: saved(np.pad(rgb, ((60, 60), (0, 0), (0, 0))), "JPEG"),
    "cluttered scene": _staged(_clutter),
}
