"""Downloading the pictures that a feed names by address, and keeping them up to date."""

import hashlib
import json
import logging
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from sketchspace.common.downloads import FetchError, download, session
from sketchspace.common.files import write_atomically
from sketchspace.common.work import Progress, ordered_map
from sketchspace.errors import InputError
from sketchspace.imaging.io.decoding import pixel_count
from sketchspace.imaging.sources import PHOTO_SUFFIXES, kind_of
from sketchspace.shop.feeds.pictures import path_parts

if TYPE_CHECKING:
    from requests import Session

MOST_BYTES = 32 * 2**20
_AT_ONCE = 6
_FAILURES_THAT_END_A_HOST = 12
_BUSY_COUNTS_AS = 4  # Each picture that a busy server refuses may have cost minutes of waiting.
_ASKS = {"etag": "if-none-match", "last-modified": "if-modified-since"}
_OURS = re.compile(r"\.?(.{0,40}-[0-9a-f]{16}\.\w+?)(\.json)?")

log = logging.getLogger("sketchspace")


def fetch(
    addresses: Sequence[str], folder: Path, progress: Progress
) -> tuple[dict[str, Path], dict[str, str]]:
    """The file of each address that could be had, and the reason for each other.

    A picture that is there already is asked for only if changed, and kept unless it is gone.
    """
    client, failures, working = session(), Counter[str](), set[str]()

    def one(address: str) -> InputError | None:
        if failures[host := _host(address)] >= _FAILURES_THAT_END_A_HOST:
            return InputError("its server does not answer, or is too busy")
        try:
            _refresh(client, address, folder / _file_name(address))
        except FetchError as error:
            is_down = error.status is None or error.status >= 500
            failures[host] += _BUSY_COUNTS_AS if error.status in (429, 503) else is_down
            return error
        except InputError as error:
            return error
        failures[host] = 0
        working.add(host)
        return None

    errors: dict[str, InputError | None] = {}
    with client, ThreadPoolExecutor(_AT_ONCE) as threads:
        for address, error in zip(addresses, ordered_map(one, addresses, threads), strict=True):
            errors[address] = error
            progress("Downloading pictures", len(errors), len(addresses))
    files, reasons = {}, {}
    for address, error in errors.items():
        status = error.status if isinstance(error, FetchError) else None
        # A server that finds none of its pictures is more likely broken than emptied.
        is_gone = status == 410 or (status == 404 and _host(address) in working)
        if (file := folder / _file_name(address)).exists() and not is_gone:
            files[address] = file
        else:
            reasons[address] = str(error)
    if stale := [address for address in files if errors[address]]:
        why = errors[stale[0]]
        log.warning("Kept the earlier download of %s: %s (%d such).", stale[0], why, len(stale))
    return files, reasons


def delete_unused(folder: Path, used: Iterable[Path]) -> None:
    """Delete the other downloads, with their notes, and nothing that we did not write."""
    wanted = {file.name for file in used}
    for file in folder.iterdir() if folder.is_dir() else ():
        if (ours := _OURS.fullmatch(file.name)) and ours[1] not in wanted:
            file.unlink()


def _refresh(client: "Session", address: str, file: Path) -> None:
    note, validators = file.with_name(f".{file.name}.json"), dict[str, str]()
    with suppress(OSError, ValueError):
        validators = json.loads(note.read_bytes()) if file.exists() else {}
    response, body = download(client, address, MOST_BYTES, validators)
    if response.status_code == 304 and validators:
        return
    if pixel_count(body) is None and not (kind_of(body) == "SVG" and file.suffix == ".svg"):
        raise InputError("it is not a picture")
    if not file.exists() or file.read_bytes() != body:
        write_atomically(file, body)
    given = {ask: response.headers[n] for n, ask in _ASKS.items() if n in response.headers}
    write_atomically(note, json.dumps(given).encode())


def _host(address: str) -> str:
    return address.split("/")[2]


def _file_name(address: str) -> str:
    name = PurePosixPath("".join(path_parts(address)[-1:]))
    stem = re.sub(r"[^a-z0-9]+", "-", name.stem)[:40].strip("-") or "picture"
    suffix = name.suffix if name.suffix in PHOTO_SUFFIXES else ".jpg"
    return f"{stem}-{hashlib.sha256(address.encode()).hexdigest()[:16]}{suffix}"
