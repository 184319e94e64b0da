"""Finding a feed's pictures: among the local files by name, or else by downloading them."""

import hashlib
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from sketchspace.common.downloads import download, session
from sketchspace.common.files import write_atomically
from sketchspace.common.names import composed
from sketchspace.common.work import Progress, ordered_map
from sketchspace.errors import InputError
from sketchspace.imaging.decoding import pixel_count
from sketchspace.imaging.sources import PHOTO_SUFFIXES, kind_of

MOST_BYTES = 32 * 2**20
_AT_ONCE = 6
_FAILURES_THAT_END_A_HOST = 12
_SIZE_IN_NAME = re.compile(r"[-_](\d+x\d*|x\d+|scaled)$")
# Unlike 120x180, which may be a rug's own size, these only ask for another copy of one picture.
_COPY_IN_NAME = re.compile(r"[-_](\d+x|x\d+|scaled)$")
_COPY_IN_QUERY = {"v", "ver", "w", "h", "width", "height", "crop", "fit", "format", "quality"}
_ASKS = {"etag": "if-none-match", "last-modified": "if-modified-since"}
_OURS = re.compile(r"\.?(.{0,40}-[0-9a-f]{16}\.\w+?)(\.json)?")


class _Picture(NamedTuple):
    """What tells a feed's pictures apart."""

    folders: tuple[str, ...]
    stem: str
    query: tuple[tuple[str, str], ...]


def is_address(name: str) -> bool:
    return name.lower().startswith(("http://", "https://"))


def match_by_name(names: Iterable[str], files: Iterable[Path]) -> dict[str, Path]:
    """Each name's file: the one whose path ends most like it, unless that leaves a choice."""
    by_name, by_stem = defaultdict(list), defaultdict(list)
    for file in files:
        parts = tuple(composed(part).casefold() for part in file.parts)
        by_name[parts[-1]].append((parts, file))
        by_stem[_stem(parts[-1])].append((parts, file))
    tails: dict[tuple[str, ...], list[Path]] = defaultdict(list)
    for table, kind in ((by_name, "name"), (by_stem, "stem")):
        for last, entries in table.items():
            for parts, file in entries:
                for depth in range(len(parts) if len(entries) > 1 else 1):
                    tails[kind, last, *parts[len(parts) - 1 - depth : -1]].append(file)
    claims: dict[Path, dict[_Picture, list[str]]] = defaultdict(lambda: defaultdict(list))
    for name in names:
        if not (wanted := _parts(name)):
            continue
        key = ("name", wanted[-1]) if wanted[-1] in by_name else ("stem", _stem(wanted[-1]))
        endings = (tails.get((*key, *wanted[start:-1])) for start in range(len(wanted)))
        if len(candidates := next(filter(None, endings), [])) == 1:
            claims[candidates[0]][_picture(name)].append(name)
    found: dict[str, Path] = {}
    for file, rivals in claims.items():
        # Two products' main.jpg are two pictures, of which one file can be only one.
        own = _picture(file.as_posix())
        likeness = {p: (p.stem == own.stem, _shared_ending(p.folders, own.folders)) for p in rivals}
        best = [picture for picture, fit in likeness.items() if fit == max(likeness.values())]
        kept = best if len(best) == 1 else [b for b in best if not is_address(rivals[b][0])]
        found |= {name: file for picture in kept for name in rivals[picture]}
    return found


def fetch(
    addresses: Sequence[str], folder: Path, progress: Progress
) -> tuple[dict[str, Path], dict[str, str]]:
    """The file of each address that could be had, and the reason for each other.

    A picture that is there already is asked for only if changed, and kept if its server fails.
    """
    client, failures, files, reasons = session(), Counter[str](), {}, {}

    def one(address: str) -> tuple[Path, str]:
        file, host = folder / _file_name(address), address.split("/")[2]
        note, validators = file.with_name(f".{file.name}.json"), dict[str, str]()
        if failures[host] >= _FAILURES_THAT_END_A_HOST:
            return file, "its server does not answer"
        with suppress(OSError, ValueError):
            validators = json.loads(note.read_bytes()) if file.exists() else {}
        try:
            response, body = download(client, address, MOST_BYTES, validators)
        except InputError as error:
            failures[host] += "could not be fetched" in str(error) or "answered 5" in str(error)
            return file, str(error)
        failures[host] = 0
        if response.status_code != 304:
            if pixel_count(body) is None and not (kind_of(body) == "SVG" and file.suffix == ".svg"):
                return file, "it is not a picture"
            if not file.exists() or file.read_bytes() != body:
                write_atomically(file, body)
            given = {ask: response.headers[n] for n, ask in _ASKS.items() if n in response.headers}
            write_atomically(note, json.dumps(given).encode())
        return file, ""

    with client, ThreadPoolExecutor(_AT_ONCE) as threads:
        answers = zip(addresses, ordered_map(one, addresses, threads), strict=True)
        for done, (address, (file, reason)) in enumerate(answers, start=1):
            if file.exists():
                files[address] = file
            else:
                reasons[address] = reason
            progress("Downloading pictures", done, len(addresses))
    wanted = {file.name for file in files.values()}
    for file in folder.iterdir() if folder.is_dir() else ():
        if (ours := _OURS.fullmatch(file.name)) and ours[1] not in wanted:
            file.unlink()
    return files, reasons


def _parts(name: str) -> tuple[str, ...]:
    try:
        path = unquote(urlsplit(name).path) if is_address(name) else name.replace("\\", "/")
    except ValueError:
        return ()
    return tuple(p for p in composed(path).casefold().split("/") if p not in ("", ".", ".."))[-16:]


def _picture(name: str) -> _Picture:
    *folders, last = _parts(name)
    query = parse_qsl(urlsplit(name).query) if is_address(name) else []
    stem = _COPY_IN_NAME.sub("", last.rpartition(".")[0] or last)
    return _Picture(tuple(folders), stem, tuple(p for p in query if p[0] not in _COPY_IN_QUERY))


def _stem(name: str) -> str:
    """Shops' servers convert their pictures, and add the size to the name."""
    return _SIZE_IN_NAME.sub("", name.rpartition(".")[0] or name)


def _shared_ending(first: Sequence[str], second: Sequence[str]) -> int:
    pairs = zip(reversed(first), reversed(second), strict=False)
    return next((n for n, (a, b) in enumerate(pairs) if a != b), min(len(first), len(second)))


def _file_name(address: str) -> str:
    name = PurePosixPath("".join(_parts(address)[-1:]))
    stem = re.sub(r"[^a-z0-9]+", "-", name.stem)[:40].strip("-") or "picture"
    suffix = name.suffix if name.suffix in PHOTO_SUFFIXES else ".jpg"
    return f"{stem}-{hashlib.sha256(address.encode()).hexdigest()[:16]}{suffix}"
