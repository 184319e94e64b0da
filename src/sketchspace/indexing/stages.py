"""Blocks that photos may lack and still be searched: filling them in, and their spaces."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from sketchspace.common.bits import Code
from sketchspace.common.types import Array
from sketchspace.errors import InputError
from sketchspace.features import words
from sketchspace.features.blocks import BOX, SKETCH, Rows, count_of
from sketchspace.features.describe import Describer, PhotoRow, photo_rows
from sketchspace.features.extractor import Extractor, Reader
from sketchspace.indexing.files import to_describe
from sketchspace.store.catalog.blocks import Blocks, Content
from sketchspace.store.catalog.catalog import Catalog

_TASKS = {"colour": "Reading colours", "words": "Reading photos for words"}


def readers_of(catalog: Catalog, extractor: Extractor, add_words: bool = False) -> list[Reader]:
    """The extractor with all its stages, then any other. An index that has words keeps them."""
    others = [words.reader_for(extractor)] if add_words or catalog.state.words else []
    return list(dict.fromkeys([extractor.up_to(None), *others]))


def unreadable(catalog: Catalog, photo: Content) -> InputError:
    """For a photo that needs other blocks, whose file cannot be had."""
    return InputError(
        f"The photos in {catalog.folders.file(photo.path).parent} must be read again: connect its "
        "disk, or forget it, and run sketchspace index; with --fetch if they are in the cloud."
    )


def unrefined(catalog: Catalog, extractor: Extractor) -> int:
    """How many searchable photos a later stage has yet to reach."""
    later = [block for block in extractor.blocks if block.stage]
    return len(catalog.features.blocks(extractor).lacking("photos", later)) if later else 0


def fill(
    catalog: Catalog,
    stage: Blocks,
    contents: Sequence[Content],
    describer: Describer,
    after_each: Callable[[], object] = bool,
) -> int:
    """Commit each photo's blocks, unless its file has changed. Return how many were encoded."""
    made, encoded = stage.reader.made, 0
    had = stage.read(contents[0].id, made) if contents else {}
    missing = next((block for block in made if block.name not in had), BOX)
    task = _TASKS.get(missing.name, f"Refining photos, stage {missing.stage + 1}")
    files = ((to_describe(catalog, c), stage.read(c.id, made)) for c in contents)
    rows = describer.each(_with_more_blocks, files, task, len(contents))
    sampled = entry.digests if (entry := catalog.models.in_use()) else set()
    for row, content in zip(rows, contents, strict=True):
        if row.regions and row.digest == content.digest:
            is_encoded = any(block.name in row.regions for block in stage.reader.learned)
            with catalog.transaction():
                stage.add(content.id, row.regions)
                if is_encoded and content.digest in sampled:  # The model's means are out of date.
                    catalog.state.provisional = True
            encoded += is_encoded
            after_each()
    return encoded


def _with_more_blocks(
    reader: Reader, photos: Sequence[tuple[Path | bytes, Rows]]
) -> list[PhotoRow]:
    return photo_rows(reader, [file for file, _ in photos], [known for _, known in photos])


class Spaces:
    """The spaces that need no model, and in which some photo has a block."""

    def __init__(self, readers: Sequence[Blocks]) -> None:
        self._blocks = {
            space: (stored, block, shape)
            for stored in readers
            for block in stored.reader.blocks
            for space in block.spaces
            if space != SKETCH and (shape := stored.shape_of(block))
        }
        self.codes = {
            space: Code(block.bits[0], shape[0]) if block.bits else None
            for space, (_, block, shape) in self._blocks.items()
        }
        self.versions = {space: block.version for space, (_, block, _) in self._blocks.items()}

    def vectors(self, contents: Sequence[int], photos: Sequence[Rows]) -> dict[str, Array]:
        """A row a region. One row may stand for a whole photo, and zeros for a lack."""
        spaces = {}
        for space, (stored, block, shape) in self._blocks.items():
            found = (stored.read(content, [block]).get(block.name, 0) for content in contents)
            sizes = ((count_of(photo), *shape) for photo in photos)
            spaces[space] = np.vstack(list(map(np.broadcast_to, found, sizes)))
        return spaces
