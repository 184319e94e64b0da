"""A board as files: its originals in a zip or a folder, or a contact sheet."""

import os
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from sketchspace.common.files import write_folder
from sketchspace.common.names import composed
from sketchspace.common.outputs import Outputs
from sketchspace.common.work import batches
from sketchspace.errors import InputError, LimitError, NotFoundError
from sketchspace.imaging.display import sheets
from sketchspace.library.boards.pins import Pin, original

_TILE, _COLUMNS, _MOST_ON_A_SHEET = 320, 5, 500


def write(
    path: Path,
    pins: Sequence[Pin],
    thumbnail: Callable[[str], bytes],
    skip_missing: bool,
    force: bool,
) -> int:
    """Export the pins as `path`'s suffix asks, and return how many photos that wrote."""

    def is_indexed(photo: str) -> bool:
        with suppress(NotFoundError):
            return bool(thumbnail(photo))
        return False

    outputs = Outputs(force, is_indexed=is_indexed)
    if path.suffix.lower() in sheets.FORMATS:
        outputs.check(path)
        outputs.write(path, _sheet(pins, thumbnail, path.suffix))
        return len(pins)
    present, missing = [p for p in pins if not p.problem], [p for p in pins if p.problem]
    if missing and not (skip_missing and present):
        raise NotFoundError(
            f"{len(missing)} of the {len(pins)} originals cannot be had, so nothing was written: "
            f"{missing[0].path} is {missing[0].problem}."
        )
    if path.suffix.lower() == ".zip":
        with outputs.replacing(path) as draft, zipfile.ZipFile(draft, "w") as archive:
            for name, pin in _named(present):
                data = original(pin)
                entry = zipfile.ZipInfo.from_file(pin.file, name, strict_timestamps=False)
                archive.writestr(entry, data)
    else:
        write_folder(path, ((name, original(pin)) for name, pin in _named(present)))
        for name, pin in _named(present):
            with suppress(OSError):
                os.utime(path / name, ns=(pin.file.stat().st_mtime_ns,) * 2)
    return len(present)


def _named(pins: Sequence[Pin]) -> Iterator[tuple[str, Pin]]:
    """Its own name; with a number if an earlier one has it, even in another case."""
    names = [Path(re.sub("[\\\\\0-\x1f\ud800-\udfff]", "_", pin.file.name)) for pin in pins]
    own, used = {_key(name.name) for name in names}, set()
    for name, pin in zip(names, pins, strict=True):
        chosen, number = name.name, 1
        while _key(chosen) in used or (number > 1 and _key(chosen) in own):
            number += 1
            chosen = f"{name.stem} ({number}){name.suffix}"
        used.add(_key(chosen))
        yield chosen, pin


def _key(name: str) -> str:
    return composed(name).casefold()


def _sheet(pins: Sequence[Pin], thumbnail: Callable[[str], bytes], suffix: str) -> bytes:
    if len(pins) > _MOST_ON_A_SHEET:
        raise LimitError(f"The board is over the limit of {_MOST_ON_A_SHEET} photos on a sheet.")
    tiles = []
    for number, pin in enumerate(pins, start=1):
        pictures: list[Path | bytes] = [] if pin.problem else [pin.file]
        with suppress(InputError):
            pictures.append(thumbnail(pin.id))
        tiles.append(sheets.Tile(pictures, [f"{number}.  {pin.file.name}"]))
    return sheets.contact_sheet(list(batches(tiles, _COLUMNS)), _TILE, suffix)
