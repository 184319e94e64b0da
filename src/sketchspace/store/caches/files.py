"""Files that speed up the catalogue. Each can be made again, and is named by its checksum."""

import mmap
import re
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np

from sketchspace.common.files import DRAFT
from sketchspace.common.types import Array
from sketchspace.store.catalog.catalog import Catalog

# Its version, the generation of its vectors, the last region that it covers, and its CRC-32.
NAME = re.compile(r"v1-[0-9a-f]{16}-(\d{12})-([0-9a-f]{8})\.(faiss|vectors|words)")


def name_for(catalog: Catalog, last_id: int, checksum: int, suffix: str) -> str:
    return f"v1-{catalog.state.generation}-{last_id:012}-{checksum:08x}.{suffix}"


def last_id_of(name: str | None) -> int:
    return int(name.split("-")[2]) if name else 0


def mapped(folder: Path, name: str | None) -> Array | None:
    """A sound file's bytes, in memory that every process which reads it shares."""
    if not (parts := NAME.fullmatch(name or "")):
        return None
    with suppress(OSError, ValueError), (folder / parts[0]).open("rb") as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        # Reading it all also spares the first searches their page faults.
        if f"{zlib.crc32(data):08x}" == parts[2]:
            return np.frombuffer(data, np.uint8)
    return None


def in_use(catalog: Catalog) -> set[str]:
    names = catalog.state.cache, *catalog.state.text_files.values(), *catalog.vectors.segments()
    return set(filter(None, names))


def sweep(catalog: Catalog) -> None:
    """Delete the caches that we wrote and no longer use, and our unfinished files."""
    used = in_use(catalog)
    for file in catalog.home.iterdir():
        draft = DRAFT.fullmatch(file.name)
        ours = NAME.fullmatch(file.name) or (
            draft and draft[1] in (None, ".faiss", ".vectors", ".words")
        )
        if ours and file.name not in used:
            with suppress(OSError):
                file.unlink()
