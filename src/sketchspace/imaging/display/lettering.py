"""Drawing captions in any script, with a fallback font for each character."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import groupby
from pathlib import Path

from PIL import ImageDraw, ImageFont

from sketchspace.common.names import composed

LINE_HEIGHT = 15
_SIZE = 11


def wrapped(text: str, width: int) -> list[str]:
    """Lines no wider than `width`. A character that no font has is written as its number."""
    lines, used = [], float(width)
    for character in composed(text):
        shown = character if _font_of(character) else f"\\u{ord(character):04x}"
        length = sum(font.getlength(run) for font, run in _runs(shown))
        if used + length > width:
            lines.append("")
            used = 0
        lines[-1] += shown
        used += length
    return lines


def write(draw: ImageDraw.ImageDraw, left: float, baseline: int, line: str) -> None:
    for font, run in _runs(line):
        draw.text((left, baseline), run, "#222", font, anchor="ls")
        left += font.getlength(run)


def _runs(text: str) -> Iterator[tuple[ImageFont.FreeTypeFont, str]]:
    return ((_font(file), "".join(run)) for file, run in groupby(text, _font_of) if file)


@cache
def _font_of(character: str) -> str | None:
    from matplotlib import get_data_path

    bundled = str(Path(get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"))
    if character.isascii() or ord(character) in _characters(bundled):
        return bundled
    return next((file for file in _system_fonts() if ord(character) in _characters(file)), None)


@cache
def _system_fonts() -> list[str]:
    from matplotlib.font_manager import findSystemFonts

    return sorted(file for file in findSystemFonts() if "lastresort" not in file.lower())


@cache
def _characters(file: str) -> frozenset[int]:
    from matplotlib.ft2font import FT2Font

    with suppress(OSError, RuntimeError):  # A broken font, or one of bitmaps at another size.
        _font(file)
        return frozenset(FT2Font(file).get_charmap())
    return frozenset()


@cache
def _font(file: str) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(file, _SIZE)
