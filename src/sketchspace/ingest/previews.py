"""What is kept of a photo besides its features: a thumbnail, and what its file says."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from sketchspace.common.files import digest_of
from sketchspace.common.types import Array
from sketchspace.errors import InputError
from sketchspace.features.describe import Describer
from sketchspace.features.extractor import Reader
from sketchspace.imaging.display.thumbnails import STORED_QUALITY, STORED_SIDE, jpeg
from sketchspace.imaging.io.metadata import Facts, facts_of
from sketchspace.imaging.photo.likeness import signature
from sketchspace.imaging.raster import fit_within, flatten
from sketchspace.imaging.sources import file_bytes, photo_pixels, sharing_pixels
from sketchspace.store.catalog.catalog import Catalog
from sketchspace.store.thumbnails import Thumbnails


class Preview(NamedTuple):
    thumbnail: bytes
    signature: int
    facts: Facts


@contextmanager
def previewing() -> Iterator[dict[bytes, Preview]]:
    """By digest, a preview of each file that the block decodes. Decoding again would cost more."""
    previews: dict[bytes, Preview] = {}

    def make(data: bytes, pixels: Array) -> None:
        if (digest := digest_of(data)) not in previews:
            small = fit_within(flatten(pixels), STORED_SIDE)
            previews[digest] = Preview(
                jpeg(small, STORED_QUALITY), signature(small), facts_of(data)
            )

    with sharing_pixels(make):
        yield previews


def store(catalog: Catalog, thumbnails: Thumbnails, previews: dict[bytes, Preview]) -> None:
    """Within a transaction of the catalogue. Those of unknown photos are dropped."""
    known = {d: content for d in previews if (content := catalog.features.number_of(d))}
    thumbnails.add({digest: previews[digest].thumbnail for digest in known})
    for digest, content in known.items():
        catalog.details.add_embedded(content, previews[digest].signature, previews[digest].facts)


def fill(
    catalog: Catalog,
    thumbnails: Thumbnails,
    root: Path,
    describer: Describer,
    away: Collection[bytes],
) -> None:
    """Make those that are lacking: the index is older than previews, or has lost them."""
    files = {
        content.id: root / os.fsdecode(content.path)
        for content, is_read in catalog.details.scanned()
        if content.path not in away and not (is_read and content.digest in thumbnails.held)
    }
    for previews in describer.each(_previews_of, files.values(), "Making thumbnails"):
        with catalog.transaction():
            store(catalog, thumbnails, previews)


def _previews_of(reader: Reader, files: Sequence[Path]) -> list[dict[bytes, Preview]]:
    made = []
    for file in files:
        with previewing() as previews, suppress(InputError):
            photo_pixels(file_bytes(file), STORED_SIDE)
        made.append(previews)
    return made
