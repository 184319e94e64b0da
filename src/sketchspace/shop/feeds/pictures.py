"""Finding a feed's pictures among the local files, by name."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from sketchspace.common.names import composed
from sketchspace.shop.feeds.copies import bare_stem, is_bare, original_among, source_folders

# Unlike 120x180, which may be a rug's own size, these only ask for another copy of one picture.
_COPY_IN_NAME = re.compile(r"[-_](\d+x|x\d+|scaled)$")
_COPY_IN_QUERY = {"v", "ver", "w", "h", "width", "height", "crop", "fit", "format", "quality"}


class _Picture(NamedTuple):
    """What tells a feed's pictures apart."""

    folders: tuple[str, ...]
    stem: str
    query: tuple[tuple[str, str], ...]


class Files:
    """Local files, looked up by how their paths end."""

    def __init__(self, files: Iterable[Path]) -> None:
        groups = defaultdict(list)
        self._beside: dict[tuple[str, ...], list[Path]] = defaultdict(list)
        for file in files:
            parts, stem = [composed(part).casefold() for part in file.parts], bare_stem(file.name)
            groups["name", parts[-1]].append((parts, file))
            groups["stem", stem].append((parts, file))
            self._beside[*file.parts[:-1], stem].append(file)
        self._tails: dict[tuple[str, ...], list[Path]] = defaultdict(list)
        for key, entries in groups.items():
            for parts, file in entries:
                for depth in range(len(parts) if len(entries) > 1 else 1):
                    self._tails[*key, *parts[len(parts) - 1 - depth : -1]].append(file)

    def match(self, names: Iterable[str]) -> dict[str, Path]:
        """Each name's original: the one whose path ends most like it, unless several do."""
        claims: dict[Path, dict[_Picture, list[str]]] = defaultdict(lambda: defaultdict(list))
        originals: dict[tuple[str, ...], Path | None] = {}
        for name in names:
            if not (tail := self._tail(name)):
                continue
            if tail not in originals:
                originals[tail] = original_among(self._tails[tail])
            if (file := originals[tail]) is None:
                continue
            # Of several sizes, none need be the size that the name asks for.
            is_clear = tail[0] == "name" or not self._tails[tail][1:] or is_bare(file.name)
            if is_clear or is_bare(_picture(name).stem):
                claims[file][_picture(name)].append(name)
        sources, names_for = {file: self._source(file) for file in claims}, defaultdict(set)
        for file, source in sources.items():
            names_for[source].add(file.name)
        found: dict[str, Path] = {}
        for file, rivals in claims.items():
            # What the feed itself tells apart, such as a rug's two sizes, stays apart.
            is_free = sources[file] not in claims and len(names_for[sources[file]]) == 1
            found |= dict.fromkeys(_entitled(file, rivals), sources[file] if is_free else file)
        return found

    def meant_by(self, names: Iterable[str]) -> set[Path]:
        """Every file that one of the names could mean."""
        tails = filter(None, set(map(self._tail, names)))
        files = {file for tail in tails for file in self._tails[tail]}
        return files | set(map(self._source, files))

    def _tail(self, name: str) -> tuple[str, ...] | None:
        if not (wanted := path_parts(name)):
            return None
        if (key := ("name", wanted[-1])) not in self._tails:
            key = ("stem", bare_stem(wanted[-1]))
        endings = ((*key, *wanted[start:-1]) for start in range(len(wanted)))
        return next((ending for ending in endings if ending in self._tails), None)

    def _source(self, file: Path) -> Path:
        """Feeds may name a copy, which is smaller and can go at any time."""
        places = ((*folder, bare_stem(file.name)) for folder in source_folders(file))
        beside = next(filter(None, map(self._beside.get, places)), None)
        source = beside and original_among(beside)
        return source if source and is_bare(source.name) else file


def is_address(name: str) -> bool:
    return name.lower().startswith(("http://", "https://", "//"))


def path_parts(name: str) -> tuple[str, ...]:
    """The folders and the file that a path or an address names, in lower case."""
    try:
        path = unquote(urlsplit(name).path) if is_address(name) else name.replace("\\", "/")
    except ValueError:
        return ()
    return tuple(p for p in composed(path).casefold().split("/") if p not in ("", ".", ".."))[-16:]


def _entitled(file: Path, rivals: dict[_Picture, list[str]]) -> list[str]:
    """Two products' main.jpg are two pictures, of which one file can be only one."""
    own = _picture(file.as_posix())
    likeness = {p: (p.stem == own.stem, _shared_ending(p.folders, own.folders)) for p in rivals}
    most = max(likeness.values())
    best = [picture for picture, fit in likeness.items() if fit == most]
    kept = best if len(best) == 1 else [b for b in best if not is_address(rivals[b][0])]
    return [name for picture in kept for name in rivals[picture]]


def _picture(name: str) -> _Picture:
    *folders, last = path_parts(name)
    query = parse_qsl(urlsplit(name).query) if is_address(name) else []
    stem = _COPY_IN_NAME.sub("", last.rpartition(".")[0] or last)
    return _Picture(tuple(folders), stem, tuple(p for p in query if p[0] not in _COPY_IN_QUERY))


def _shared_ending(first: Sequence[str], second: Sequence[str]) -> int:
    pairs = zip(reversed(first), reversed(second), strict=False)
    return next((n for n, (a, b) in enumerate(pairs) if a != b), min(len(first), len(second)))
