"""The demo catalogue: shaded objects turned on a lathe, and shaky drawings of them."""

import colorsys
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
from scipy.interpolate import PchipInterpolator

from sketchspace.common.outputs import Outputs
from sketchspace.common.tables import csv_bytes
from sketchspace.common.types import Array
from sketchspace.common.work import Progress, silent

_SIDE = 480
_LIGHT = np.array([-0.5, -0.45, 0.74], np.float32)
_HALFWAY = np.array([-0.27, -0.24, 0.93], np.float32)
_COLOURS = {"red": 0.99, "orange": 0.07, "yellow": 0.13, "green": 0.36, "teal": 0.49, "blue": 0.6}
_FEED_COLUMNS = ("id", "title", "image_link", "price", "availability", "product_type", "color")

Pick = Callable[[float, float], float]


@dataclass(frozen=True)
class _Turned:
    """A solid with these radii at evenly spaced heights, from `top` down to `bottom`."""

    top: float
    bottom: float
    radii: tuple[float, ...]
    accent: bool = False

    def radius(self, y: Array) -> Array:
        heights = np.linspace(self.top, self.bottom, len(self.radii))
        return np.asarray(PchipInterpolator(heights, self.radii)(np.clip(y, self.top, self.bottom)))


@dataclass
class _Object:
    """Solids, and tubes (centre line and radius) behind them, on a square from 0 to 1."""

    solids: list[_Turned]
    tubes: list[tuple[Array, float]] = field(default_factory=list)


def _handle(body: _Turned, start: float, end: float, reach: float, side: int = 1) -> Array:
    turn = np.linspace(0, np.pi, 40)
    y = body.top + (body.bottom - body.top) * (start + (end - start) * (1 - np.cos(turn)) / 2)
    anchor = np.interp(turn, (0, np.pi), body.radius(y[[0, -1]])) - 0.01
    x = np.maximum(anchor, body.radius(y) - 0.01) + reach * np.sin(turn) ** 0.8
    return np.column_stack([0.5 + side * np.nan_to_num(x), y])


def _vase(pick: Pick) -> _Object:
    radii = (pick(0.05, 0.17), pick(0.04, 0.12), pick(0.07, 0.26), pick(0.09, 0.28))
    body = _Turned(pick(0.1, 0.3), 0.88, (*radii, pick(0.07, 0.22), pick(0.06, 0.13)))
    lip = _Turned(body.top - 0.02, body.top + 0.005, (radii[0] + 0.012,) * 2, True)
    end, reach = pick(0.35, 0.5), pick(0.05, 0.09)
    handles = [(_handle(body, 0.1, end, reach, side), 0.012) for side in (-1, 1)]
    return _Object([body, lip], handles if pick(0, 1) < 0.35 else [])


def _bottle(pick: Pick) -> _Object:
    neck, width, shoulder = pick(0.028, 0.055), pick(0.1, 0.22), pick(0.25, 0.52)
    radii = (neck, width * pick(0.6, 1), width * pick(0.8, 1), width * pick(0.7, 1.1), width)
    body = _Turned(shoulder, 0.88, (*radii, width * pick(0.75, 1)))
    stopper = _Turned(0.1, pick(0.14, 0.2), (neck * pick(1, 1.8), neck * 1.5, neck * 1.1), True)
    top = shoulder + (0.88 - shoulder) * pick(0.35, 0.55)
    heights = np.linspace(top, top + pick(0.07, 0.16), 6)
    band = _Turned(top, heights[-1], tuple(body.radius(heights) + 0.002), True)
    return _Object([_Turned(0.13, shoulder + 0.02, (neck, neck)), body, stopper, band])


def _lamp(pick: Pick) -> _Object:
    hem, narrow, wide = pick(0.3, 0.52), pick(0.04, 0.19), pick(0.19, 0.32)
    shade = _Turned(0.1, hem, (narrow, narrow + (wide - narrow) * pick(0.3, 0.85), wide), True)
    swell = pick(0.03, 0.17)
    stem = _Turned(hem - 0.01, 0.86, (0.015, pick(0.015, swell), swell, pick(0.015, swell), 0.03))
    foot = pick(0.08, 0.17)
    return _Object([stem, _Turned(0.84, 0.88, (foot * 0.7, foot, foot)), shade])


def _mug(pick: Pick) -> _Object:
    rim = pick(0.15, 0.25)
    radii = (rim, rim * pick(0.85, 1.1), rim * pick(0.7, 1.15), rim * pick(0.45, 1))
    body = _Turned(pick(0.25, 0.55), 0.86, radii)
    base = radii[-1] * pick(0.9, 1.1) if pick(0, 1) < 0.65 else rim * 1.4
    ends = [_Turned(0.855, 0.88, (base, base * 0.9), True)]
    ends.append(_Turned(body.top - 0.012, body.top + 0.01, (rim + 0.005,) * 2, True))
    handle = _handle(body, pick(0.1, 0.25), pick(0.55, 0.85), pick(0.1, 0.18))
    return _Object([body, *ends], [(handle, pick(0.015, 0.024))])


def _teapot(pick: Pick) -> _Object:
    mouth = pick(0.07, 0.13)
    radii = (mouth, pick(0.12, 0.22), pick(0.16, 0.25), pick(0.17, 0.25), pick(0.11, 0.22))
    body = _Turned(pick(0.3, 0.56), 0.88, radii)
    crown = body.top - pick(0.03, 0.08)
    lid = _Turned(crown, body.top + 0.005, (0.02, mouth * 0.8, mouth + 0.01), True)
    knob = _Turned(crown - 0.04, crown + 0.005, (0.012, 0.026, 0.01), True)
    along = np.linspace(0, 1, 30)
    x = 0.53 - radii[3] - pick(0.14, 0.2) * (along + 0.12 * np.sin(2 * np.pi * along))
    spout = np.column_stack([x, 0.78 - (0.78 - body.top) * pick(0.7, 1.05) * along])
    handle = _handle(body, pick(0.12, 0.25), pick(0.65, 0.8), pick(0.1, 0.15))
    return _Object([body, lid, knob], [(spout, pick(0.02, 0.03)), (handle, 0.016)])


_KINDS = {"vases": _vase, "bottles": _bottle, "lamps": _lamp, "mugs": _mug, "teapots": _teapot}


def write_demo(
    folder: Path, per_kind: int = 48, progress: Progress = silent, force: bool = False
) -> Path:
    """Write `photos/`, `tags.csv`, `feed.csv` and `sketches/`; return a sketch to search with.

    No photo is replaced. Any other file of the user's is an InputError, unless `force`.
    """
    texts, to_render = dict[Path, bytes](), []
    tags, feed = [("photo", "tags")], [_FEED_COLUMNS]
    for number in range(per_kind):
        for position, (kind, design) in enumerate(_KINDS.items()):
            rng = np.random.default_rng([position, number])
            item, colour = design(rng.uniform), str(rng.choice(list(_COLOURS)))
            name = f"{kind[:-1]}-{number + 1:02}"
            photo = folder / "photos" / kind / f"{name}.jpg"
            if not photo.exists():
                to_render.append((photo, item, _COLOURS[colour], number))
            if number < 4:
                record = json.dumps({"drawing": _draw(item, rng)})
                texts[folder / "sketches" / f"{name}.ndjson"] = f"{record}\n".encode()
            tags.append((f"{kind}/{name}.jpg", f"{kind[:-1]} {colour}"))
            title = f"{colour.title()} {kind[:-1]} no. {number + 1}"
            price = f"{(position + 1) * 9 + number * 7 % 30}.90 EUR"
            stock = "in stock" if (number + position) % 6 < 5 else "out of stock"
            feed.append((name, title, f"{kind}/{name}.jpg", price, stock, kind.title(), colour))
    texts |= {folder / "tags.csv": csv_bytes(tags), folder / "feed.csv": csv_bytes(feed)}
    outputs = Outputs(force, folder)
    for file, data in texts.items():
        outputs.check(file, data)
    for done, (photo, item, hue, number) in enumerate(to_render, start=1):
        pixels = _render(item, hue, np.random.default_rng(number))
        outputs.write(photo, cv2.imencode(".jpg", pixels[..., ::-1])[1].tobytes())
        progress("Rendering the catalogue", done, len(to_render))
    for file, data in texts.items():
        outputs.write(file, data)
    return folder / "sketches" / "teapot-01.ndjson"


def _surfaces(item: _Object) -> list[tuple[Array, Array, bool]]:
    """Each part's coverage, its normals' x and y, and whether it is an accent; back to front."""
    axis = (np.arange(_SIDE, dtype=np.float32) + 0.5) / _SIDE
    surfaces = []
    for line, radius in item.tubes:
        spine = np.full((_SIDE, _SIDE), 255, np.uint8)
        cv2.polylines(spine, [np.rint(line * _SIDE * 8).astype(np.int32)], False, (0,), shift=3)
        distance = cv2.distanceTransform(spine, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
        distance = cv2.GaussianBlur(distance, (0, 0), 2)
        dy, dx = np.gradient(distance**2 / (2 * radius * _SIDE))
        surfaces.append((np.clip(radius * _SIDE - distance, 0, 1), np.dstack([dx, dy]), False))
    for solid in item.solids:
        radii = solid.radius(axis).astype(np.float32)[:, None]
        inside = np.minimum(axis - solid.top, solid.bottom - axis)[:, None]
        cover = np.clip(np.minimum(radii - np.abs(axis - 0.5), inside) * _SIDE + 0.5, 0, 1)
        slope = np.gradient(radii, axis=0) * _SIDE
        normals = np.dstack(np.broadcast_arrays(np.clip((axis - 0.5) / radii, -1, 1), -slope))
        surfaces.append((cover, normals / np.sqrt(1 + slope**2)[..., None], solid.accent))
    return surfaces


def _render(item: _Object, hue: float, rng: np.random.Generator) -> Array:
    glaze = colorsys.hsv_to_rgb(hue, rng.uniform(0.45, 0.8), rng.uniform(0.6, 0.9))
    accent = colorsys.hsv_to_rgb(0.11, rng.uniform(0.15, 0.4), rng.uniform(0.8, 0.92))
    shadow = np.zeros((_SIDE, _SIDE), np.float32)
    width = max(solid.radii[-1] for solid in item.solids if solid.bottom > 0.85)
    cv2.ellipse(
        shadow, (_SIDE // 2, int(0.88 * _SIDE)), (int(width * _SIDE), 5), 0, 0, 360, (1,), -1
    )
    picture = np.dstack([1 - 0.3 * cv2.GaussianBlur(shadow, (0, 0), 7)] * 3)
    for cover, flat_normals, is_accent in _surfaces(item):
        seen = cover > 0
        xy = flat_normals[seen]
        normals = np.column_stack([xy, np.sqrt(np.clip(1 - (xy**2).sum(axis=1), 0, 1))])
        diffuse = 0.42 + 0.62 * np.clip(normals @ _LIGHT, 0, 1)
        gloss = 0.35 * np.clip(normals @ _HALFWAY, 0, 1) ** 40
        colour = diffuse[:, None] * (accent if is_accent else glaze) + gloss[:, None]
        picture[seen] += cover[seen, None] * (np.clip(colour, 0, 1) - picture[seen])
    return np.asarray(picture * 255 + 0.5, dtype=np.uint8)


def _draw(item: _Object, rng: np.random.Generator) -> list[list[list[float]]]:
    """The visible outline of each part, as an unsteady hand would trace it."""
    strokes = []
    hidden = np.zeros((_SIDE, _SIDE), bool)
    phase = rng.uniform(0, 2 * np.pi, 4)
    for cover, _, _ in reversed(_surfaces(item)):
        visible = ((cover > 0.5) & ~hidden).view(np.uint8)
        hidden |= cover > 0
        for contour in cv2.findContours(visible, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
            if len(contour) > 40:
                points = np.vstack([contour[::7, 0], contour[:1, 0]]).astype(float)
                points += 5 * np.sin(points[:, ::-1] / 60 + phase[:2])
                points += 1.5 * np.sin(points[:, ::-1] / 17 + phase[2:])
                strokes.append(points.T.round(1).tolist())
    return strokes[::-1]
