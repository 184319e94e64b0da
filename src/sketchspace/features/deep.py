"""`deep`: a frozen vision transformer's patch tokens, beside `shape`."""

import hashlib
import io
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np

from sketchspace.common.files import cache_folder, write_atomically
from sketchspace.common.types import Array
from sketchspace.errors import StorageError
from sketchspace.features.backbone import pooled_tokens
from sketchspace.features.poses import POSES_A_SIDE, mirrored
from sketchspace.features.shape import Shape, enclosed
from sketchspace.imaging.photo import Photo

DEFAULT_BACKBONE = "facebook/dinov2-small"
_SHAPE_WEIGHT = 0.25
_MARGIN = 16
_MOST_STRETCH = 3


class Deep:
    """Network features, cached on disk by the content of the picture that the network sees."""

    name = "deep"
    version = 1

    def __init__(self, backbone: str | None = None) -> None:
        local = backbone is not None and Path(backbone).is_dir()
        self.backbone = (
            str(Path(str(backbone)).resolve()) if local else backbone or DEFAULT_BACKBONE
        )

    def photos(self, photos: Sequence[Photo]) -> Array:
        return _fused(self._cached([_framed(photo) for photo in photos]), Shape().photos(photos))

    def sketches(self, sketches: Sequence[Array]) -> Array:
        return _fused(self._cached([_inked(s) for s in sketches]), Shape().sketches(sketches))

    def poses(self, lines: Array) -> Array:
        # The network hardly notices a small tilt, so one pass serves all the poses of a side.
        # Queries are rarely repeated, so they stay out of the cache.
        sides = pooled_tokens(self.backbone, [_inked(lines), _inked(mirrored(lines))])
        return _fused(np.repeat(sides, POSES_A_SIDE, axis=0), Shape().poses(lines))

    def _cached(self, pictures: Sequence[Array]) -> Array:
        folder = cache_folder() / "features" / self._fingerprint()
        files = [folder / f"{hashlib.sha256(p.tobytes()).hexdigest()[:32]}.npy" for p in pictures]
        rows = {}
        for position, file in enumerate(files):
            with suppress(OSError, ValueError, EOFError):
                rows[position] = np.load(file)
        if missing := [position for position in range(len(files)) if position not in rows]:
            fresh = pooled_tokens(self.backbone, [pictures[position] for position in missing])
            for position, row in zip(missing, fresh, strict=True):
                rows[position], saved = row, io.BytesIO()
                np.save(saved, row)
                with suppress(StorageError):  # Without a cache the work is only slower.
                    write_atomically(files[position], saved.getvalue())
        return np.array([rows[position] for position in range(len(files))])

    def _fingerprint(self) -> str:
        files = sorted(Path(self.backbone).glob("*.safetensors"))
        described = (self.version, self.backbone, [file.stat().st_mtime_ns for file in files])
        return hashlib.sha256(repr(described).encode()).hexdigest()[:16]


def _stretched(picture: Array, solid: Array, blank: int) -> Array:
    """Stretch the object to fill the frame: people draw its parts better than its proportions."""
    x, y, width, height = cv2.boundingRect(solid.view(np.uint8))
    if not width:
        return picture
    side = len(picture)
    size = [min(side - 2 * _MARGIN, _MOST_STRETCH * length) for length in (width, height)]
    left, top = ((side - length) // 2 for length in size)
    framed = np.full_like(picture, blank)
    content = cv2.resize(picture[y : y + height, x : x + width], size)
    framed[top : top + size[1], left : left + size[0]] = content
    return framed


def _framed(photo: Photo) -> Array:
    solid = photo.mask > 127
    picture, mask = _stretched(photo.on_white(), solid, 255), _stretched(photo.mask, solid, 0)
    return _with_inside(picture, mask > 127)


def _inked(lines: Array) -> Array:
    lines = _stretched(lines, lines > 0, 0)
    ink = cv2.convertScaleAbs(cv2.GaussianBlur(lines, (0, 0), 0.8), alpha=2.35)
    return _with_inside(cv2.cvtColor(255 - ink, cv2.COLOR_GRAY2RGB), lines > 0)


def _with_inside(rgb: Array, solid: Array) -> Array:
    return np.dstack([rgb, enclosed(solid) * np.uint8(255)])


def _fused(tokens: Array, shape: Array) -> Array:
    return np.hstack([tokens, _SHAPE_WEIGHT * shape], dtype=np.float32)
