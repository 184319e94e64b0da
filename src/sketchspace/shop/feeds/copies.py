"""Telling the resized and converted copies that shop systems make from their originals."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from sketchspace.common.names import composed

_Folder = tuple[str, ...]

_SIZE = r"\d+x\d*|x\d+|thumb(?:nail)?s?|small|medium|large"
_ENDING = re.compile(
    rf"(?:[-_](?:{_SIZE}|scaled|rotated|e\d{{13}}|pico|icon|compact|grande|crop_[a-z]+"
    r"|[a-z]+_default(?:2x)?)|@\dx|\.(?:jpe?g|png|gif))$"
)
_FOLDER = re.compile(rf".*/(?:{_SIZE}|_?cache|resized?|styles|previews?)|cache/[0-9a-f]{{32}}")


def bare_stem(name: str) -> str:
    """A file's name without its suffix, and without what resizing and converting add."""
    stem = _stem(name)
    while (ending := _ENDING.search(stem)) and ending.start():
        stem = stem[: ending.start()]
    return stem


def is_bare(name: str) -> bool:
    return bare_stem(name) == _stem(name)


def copies_among(files: Iterable[Path], originals: Iterable[Path]) -> set[Path]:
    """The files with an original's bare stem that lie beside it or in a folder of copies."""
    homes: dict[str, set[_Folder]] = defaultdict(set)
    for original in (known := set(originals)):
        homes[bare_stem(original.name)].add(original.parts[:-1])

    @cache
    def above(stem: str) -> set[_Folder]:
        return {home[:depth] for home in homes[stem] for depth in range(len(home) + 1)}

    def is_copy(stem: str, folder: _Folder) -> bool:
        return (
            stem in homes
            and (
                folder in homes[stem]
                or any(
                    folder[:at] in above(stem) and folder[: at + 1] not in above(stem)
                    for at in _copy_folders(folder)
                )
                # A folder of any name holds copies if it repeats two levels of the originals' tree.
                or any(
                    folder[:start] + folder[end:] in homes[stem]
                    for end in range(len(folder) - 1)
                    for start in range(end)
                )
            )
        )

    return {f for f in files if f not in known and is_copy(bare_stem(f.name), f.parts[:-1])}


def original_among(files: Sequence[Path]) -> Path | None:
    """The one of which all the others are copies. Of copies alone, it is the largest."""
    best = max(files, key=_originality) if files[1:] else files[0]
    return best if len(copies_among(files, [best])) == len(files) - 1 else None


def source_folders(file: Path) -> Iterator[_Folder]:
    """Where its original may be, if it lies in a folder of copies or has a size in its name."""
    folder = file.parts[:-1]
    for at in _copy_folders(folder):
        yield from (folder[:at] + folder[end:] for end in range(at + 1, len(folder) + 1))
    if re.search(r"\dx|x\d", _stem(file.name).removeprefix(bare_stem(file.name))):
        yield folder


def _stem(name: str) -> str:
    return composed(name.rpartition(".")[0] or name).casefold()


def _copy_folders(folder: _Folder) -> list[int]:
    steps = ((at, "/".join(folder[at - 1 : at + 1]).lower()) for at in range(1, len(folder)))
    return [at for at, step in steps if _FOLDER.fullmatch(step)]


def _originality(file: Path) -> tuple[int, bool, int, int, Path]:
    size = 0
    with suppress(OSError):
        size = file.stat().st_size
    return -len(_copy_folders(file.parts[:-1])), is_bare(file.name), -len(file.parts), size, file
