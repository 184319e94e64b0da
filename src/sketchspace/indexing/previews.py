"""Each photo's thumbnail and metadata, in step with its sidecars and with how files are read."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from sketchspace.common.files import digest_of
from sketchspace.errors import InputError
from sketchspace.features.describe import Describer, PhotoRow, photo_rows
from sketchspace.features.extractor import Reader
from sketchspace.imaging.display.thumbnails import STORED_QUALITY, STORED_SIDE, jpeg
from sketchspace.imaging.io import metadata
from sketchspace.imaging.io.facts import Facts
from sketchspace.imaging.photo.likeness import signature
from sketchspace.imaging.raster import fit_within, flatten
from sketchspace.imaging.sources import PhotoFile, Reoriented, file_bytes, photo_pixels
from sketchspace.indexing.source import Source
from sketchspace.store.catalog.catalog import Catalog
from sketchspace.store.catalog.folders import number_of
from sketchspace.store.thumbnails import Thumbnails


class Preview(NamedTuple):
    """What is kept of a photo besides its blocks."""

    digest: bytes
    thumbnail: bytes
    signature: int
    facts: Facts


class _Stale(NamedTuple):
    """A photo to look at again: its facts as they are stored, and its sidecars as they are now."""

    content: int
    digest: bytes
    file: Path
    facts: Facts
    sidecars: str
    wanted: int | None


def preview_of(file: PhotoFile) -> Preview:
    """From the pixels that were decoded for its features, if any were."""
    pixels = photo_pixels(file, STORED_SIDE) if file.pixels is None else file.pixels
    small = fit_within(flatten(pixels), STORED_SIDE)
    facts = metadata.facts_of(file.data) | {"version": metadata.VERSION}
    facts |= {"turned": file.data.wanted} if isinstance(file.data, Reoriented) else {}
    return Preview(digest_of(file.data), jpeg(small, STORED_QUALITY), signature(small), facts)


class Previews:
    def __init__(self, catalog: Catalog, thumbnails: Thumbnails) -> None:
        self._catalog, self._thumbnails = catalog, thumbnails

    def store(self, previews: Sequence[Preview]) -> None:
        """Those of files that have changed meanwhile are dropped."""
        known = {n: p for p in previews if (n := self._catalog.features.number_of(p.digest))}
        self._thumbnails.add({preview.digest: preview.thumbnail for preview in known.values()})
        for content, preview in known.items():
            self._catalog.details.add_embedded(content, preview.signature, preview.facts)

    def catch_up(
        self, describer: Describer, sources: Sequence[Source], can_read: Callable[[bytes], bool]
    ) -> set[int]:
        """Make those that are lost or out of date. Return the photos that were encoded again.

        They are those whose upright pixels have changed.
        """
        catalog, encoded = self._catalog, set()
        owners = {folder.number: source for source in sources for folder in source.folders}
        stale, blocks = [], catalog.features.blocks(describer.reader)
        with catalog.transaction():
            for photo in list(self._stale(owners, can_read)):
                is_turned_so = _turn(photo.facts, photo.wanted) == photo.facts.get("turned")
                if is_turned_so and self._is_whole(photo.digest, photo.facts.get("version")):
                    catalog.details.note_sidecars(photo.content, photo.sidecars)
                else:
                    stale.append(photo)
        for row, photo in zip(
            describer.each(_again, stale, "Making thumbnails"), stale, strict=True
        ):
            if row.preview and row.preview.digest == photo.digest:
                row.preview.facts["sidecars"] = photo.sidecars
                with catalog.transaction():
                    if row.regions:
                        catalog.features.forget_blocks(photo.content)
                        blocks.add(photo.content, row.regions)
                        encoded.add(photo.content)
                    self.store([row.preview])
        return encoded

    def _stale(
        self, owners: Mapping[int, Source], can_read: Callable[[bytes], bool]
    ) -> Iterator[_Stale]:
        """Copies share their blocks, so the first sidecar that gives an orientation turns all."""
        catalog = self._catalog
        for content, rows in groupby(catalog.details.scanned(), itemgetter(0)):
            _, digest, _, version, before = (copies := list(rows))[0]
            stamps = {
                path: owners[number_of(path)].stamp(path) if can_read(path) else None
                for _, _, path, _, _ in copies
            }
            now = before if None in stamps.values() else ";".join(filter(None, stamps.values()))
            if now == before and self._is_whole(digest, version):
                continue
            for path in list(filter(can_read, stamps))[:1]:
                facts = catalog.details.embedded(content)
                said = (owners[number_of(p)].metadata(p)[1] for p in stamps if stamps[p])
                wanted = next(filter(None, (one.get("orientation") for one in said)), None)
                wanted = facts.get("turned") if None in stamps.values() else wanted
                yield _Stale(content, digest, catalog.folders.file(path), facts, now, wanted)

    def _is_whole(self, digest: bytes, version: int | None) -> bool:
        return version == metadata.VERSION and digest in self._thumbnails.held


def _turn(facts: Facts, wanted: int | None) -> int | None:
    """None where a sidecar only repeats the file's own orientation."""
    return None if wanted == facts.get("orientation", 1) else wanted


def _again(reader: Reader, photos: Sequence[_Stale]) -> list[PhotoRow]:
    rows = [PhotoRow()] * len(photos)
    for position, photo in enumerate(photos):
        with suppress(InputError):
            facts = metadata.facts_of(data := file_bytes(photo.file))
            if turn := _turn(facts, photo.wanted):
                data = Reoriented.of(data, facts.get("orientation", 1), turn)
            was_dull = facts.get("converted") and photo.facts.get("version", 1) < 2
            if was_dull or turn != photo.facts.get("turned"):
                (rows[position],) = photo_rows(reader, [data], preview_of=preview_of)
            else:
                rows[position] = PhotoRow(preview=preview_of(PhotoFile(data)))
    return rows
