"""Colours that a file names by ITU-T H.273's numbers, such as HDR's, as sRGB."""

from contextlib import suppress
from typing import IO, NamedTuple

import numpy as np
import pillow_heif
from PIL import Image

from sketchspace.common.types import Array

LINEAR, PQ, HLG = 8, 16, 18
_WHITE_NITS, _HLG_NITS, _PQ_NITS = 203, 1000, 10_000  # As in ITU-R BT.2408 and BT.2100.
_LUMINANCE = np.array([0.2627, 0.678, 0.0593], np.float32)
_P3 = [[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0982]]
_BT_2020 = [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
_TO_SRGB = {9: _BT_2020, 11: _P3, 12: _P3}
_KNEE, _PEAK_PERCENTILE, _ROWS_AT_ONCE = 0.6, 99.5, 256


class Colours(NamedTuple):
    """The numbers of the primaries and of the transfer function."""

    primaries: int
    transfer: int


def coded_colours(image: Image.Image, file: IO[bytes] | None = None) -> Colours | None:
    """None if the picture is as good as sRGB, or its ICC profile is to be followed."""
    said = image.info.get("nclx_profile")
    if image.format == "AVIF" and file:  # Pillow does not tell, and libheif reads the same boxes.
        with suppress(Exception):
            file.seek(0)
            said = pillow_heif.open_heif(file).info.get("nclx_profile")
    if not said:
        return None
    colours = Colours(said["color_primaries"], said["transfer_characteristics"])
    is_wide = colours.primaries in _TO_SRGB or colours.transfer == LINEAR
    is_wanted = colours.transfer in (PQ, HLG) or (is_wide and not image.info.get("icc_profile"))
    return colours if is_wanted else None


def as_srgb(pixels: Array, colours: Colours) -> Array:
    """Of RGB or RGBA. Highlights brighter than white are compressed, and keep their hue."""
    step = max(1, max(pixels.shape) // 256)
    sample = _light(pixels[::step, ::step], colours).max(axis=2)
    peak = float(np.percentile(sample, _PEAK_PERCENTILE)) if colours.transfer in (PQ, HLG) else 1
    shown = pixels.copy()
    for top in range(0, len(shown), _ROWS_AT_ONCE):
        rows = shown[top : top + _ROWS_AT_ONCE]
        light = _light(rows, colours)
        rows[..., :3] = srgb_levels(_compressed(light, peak) if peak > 1 else light)
    return shown


def srgb_levels(light: Array) -> Array:
    """Linear light, with white at 1, in eight bits."""
    light = np.clip(light, 0, 1)
    coded = np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return np.asarray(np.rint(255 * coded), np.uint8)


def _light(pixels: Array, colours: Colours) -> Array:
    """Linear, in sRGB's primaries, and 1 for a sheet of white paper."""
    light = _curve(colours.transfer).astype(np.float32)[pixels[..., :3]]
    if colours.transfer == HLG:
        light *= (light @ _LUMINANCE)[..., None] ** 0.2 * (_HLG_NITS / _WHITE_NITS)
    matrix = np.array(_TO_SRGB.get(colours.primaries, np.eye(3)), np.float32)
    return np.asarray(np.maximum(light @ matrix.T, 0))


def _curve(transfer: int) -> Array:
    coded = np.linspace(0, 1, 256)
    if transfer == PQ:
        root = coded ** (32 / 2523)
        share = (np.maximum(128 * root - 107, 0) / (2413 - 2392 * root)) ** (8192 / 1305)
        return np.asarray(share * _PQ_NITS / _WHITE_NITS)
    if transfer == HLG:
        bright = (np.exp((coded - 0.55991073) / 0.17883277) + 0.28466892) / 12
        return np.where(coded <= 0.5, coded**2 / 3, bright)
    if transfer == LINEAR:
        return coded
    return np.where(coded < 0.04045, coded / 12.92, ((coded + 0.055) / 1.055) ** 2.4)


def _compressed(light: Array, peak: float) -> Array:
    """Reinhard's curve above a knee, so that `peak` becomes white."""
    brightest = np.maximum(light.max(axis=2, keepdims=True), _KNEE)
    over, most = ((value - _KNEE) / (1 - _KNEE) for value in (brightest, peak))
    wanted = _KNEE + (1 - _KNEE) * np.minimum(over * (1 + over / most**2) / (1 + over), 1)
    return np.asarray(light * (wanted / brightest))
