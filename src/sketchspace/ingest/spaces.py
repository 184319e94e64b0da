"""The spaces that need no model: colours for every index, and words where they are wanted."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sketchspace.common.types import Array
from sketchspace.common.work import batches
from sketchspace.features import colour, words
from sketchspace.features.describe import Describer
from sketchspace.features.extractor import COLOUR, WORDS, Extractor
from sketchspace.store.catalog import Catalog
from sketchspace.store.features import WHOLE_PHOTO, Among, Content

_VERSIONS = {COLOUR: colour.VERSION, WORDS: words.VERSION}
_TASKS = {COLOUR: "Reading colours", WORDS: "Reading photos for words"}


class Spaces:
    """An index that was once given words keeps them, whatever features it takes later."""

    def __init__(self, catalog: Catalog, extractor: Extractor, add_words: bool = False) -> None:
        self._catalog, self._extractor = catalog, extractor
        self._words_asked = bool(add_words or catalog.state["words"])
        self._filled: set[str] = set()

    @property
    def _keys(self) -> dict[str, int]:
        """For each space, the extractor under which its vectors are kept."""
        own = dict.fromkeys(
            self._extractor.spaces, self._catalog.features.register(self._extractor)
        )
        return ({WORDS: WHOLE_PHOTO} if self._words_asked else {}) | own

    @property
    def need_a_network(self) -> bool:
        return self._words_asked and WORDS not in self._extractor.spaces

    def lacking(self, among: Among) -> dict[str, list[Content]]:
        found = {s: self._catalog.features.lacking(among, key, s) for s, key in self._keys.items()}
        return {space: contents for space, contents in found.items() if contents}

    def fill(self, space: str, contents: list[Content], root: Path, describer: Describer) -> None:
        """Read the photos for a space that they lack, committing each so that a run resumes."""
        files, key = [(root / os.fsdecode(c.path), c.digest) for c in contents], self._keys[space]
        made = zip(contents, describer.traits(files, space), strict=True)
        with self._catalog.unsynced():
            for done, (content, vectors) in enumerate(made, start=1):
                if vectors is not None:
                    self._catalog.features.add_trait(content.id, key, space, vectors)
                    if self._catalog.vectors.has_regions(content.id):
                        self._catalog.state.update(refilled=1)
                describer.progress(_TASKS[space], done, len(contents))

    def publish(self) -> bool:
        """Give the regions that are there any space that they lack. Return whether they did."""
        catalog = self._catalog
        self._filled = {s for s, key in self._keys.items() if catalog.features.has_trait(key, s)}
        had = catalog.vectors.spaces().keys() & _VERSIONS.keys()
        redone = had | self._filled if catalog.state["refilled"] else had ^ self._filled
        for space in redone:
            catalog.vectors.drop_space(space)
        for space in redone & self._filled:
            for photos in batches(list(catalog.vectors.by_photo().items()), 1024):
                vectors = self._vectors(space, [(content, len(ids)) for content, ids in photos])
                catalog.vectors.add_space(space, [n for _, ids in photos for n in ids], vectors)
        versions = json.dumps({space: _VERSIONS[space] for space in sorted(self._filled)})
        catalog.state.update(spaces=versions, words=int(self._words_asked), refilled=None)
        return bool(redone)

    def of(self, photos: Sequence[tuple[int, int]]) -> dict[str, Array]:
        """The vectors of photos, each given as its number and how many regions it has."""
        return {space: self._vectors(space, photos) for space in self._filled}

    def _vectors(self, space: str, photos: Sequence[tuple[int, int]]) -> Array:
        """A photo that could not be read again has zeros, and so matches nothing there."""
        features, key = self._catalog.features, self._keys[space]
        found = [features.trait(content, key, space, count) for content, count in photos]
        width = colour.SIZE if space == COLOUR else words.SIZE
        width = next((rows.shape[1] for rows in found if rows is not None), width)
        blanks = (np.zeros((count, width), np.float32) for _, count in photos)
        return np.vstack(
            [b if rows is None else rows for rows, b in zip(found, blanks, strict=True)]
        )
