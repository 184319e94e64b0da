"""Blocks that photos may lack and still be searched: filling them in, and their spaces."""

import json
import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from sketchspace.common.types import Array
from sketchspace.features import words
from sketchspace.features.blocks import SKETCH, Block, Rows, count_of
from sketchspace.features.describe import Describer, photo_rows
from sketchspace.features.extractor import Extractor
from sketchspace.store.blocks import Blocks, Content
from sketchspace.store.catalog import Catalog


def stages_of(catalog: Catalog, extractor: Extractor, add_words: bool = False) -> list[Blocks]:
    """The extractor's blocks, then any other reader's. An index that has words keeps them."""
    others = [words.reader_for(extractor)] if add_words or catalog.state["words"] else []
    return [catalog.features.of(reader) for reader in dict.fromkeys([extractor, *others])]


def lacking(stage: Blocks) -> dict[Content, set[Block]]:
    """What each scanned photo lacks, because it is new to the index, or has a new version."""
    found: dict[Content, set[Block]] = {}
    for block in stage.reader.blocks:
        for content in stage.lacking("scanned", block):
            found.setdefault(content, set()).add(block)
    return found


def fill(
    catalog: Catalog,
    stage: Blocks,
    wanted: dict[Content, set[Block]],
    root: Path,
    describer: Describer,
    after_each: Callable[[], None],
) -> int:
    """Commit each photo's blocks, unless its file has changed. Return how many were encoded."""
    names, encoded = sorted({block.name for blocks in wanted.values() for block in blocks}), 0
    task = "Reading colours" if names == ["colour"] else f"Reading photos for {', '.join(names)}"
    files = [root / os.fsdecode(content.path) for content in wanted]
    rows = describer.each(partial(photo_rows, wanted=names), files, task)
    for row, (content, blocks) in zip(rows, wanted.items(), strict=True):
        if row.regions and row.digest == content.digest:
            with catalog.transaction():
                stage.add(content.id, row.regions)
            encoded += any(block.space == SKETCH for block in blocks)
            after_each()
    return encoded


class Spaces:
    """The spaces that need no model, and in which some photo has a block."""

    def __init__(self, stages: Sequence[Blocks]) -> None:
        self._blocks = [
            (stage, block, shape)
            for stage in stages
            for block in stage.reader.blocks
            if block.space not in (None, SKETCH) and (shape := stage.shape_of(block))
        ]
        self.versions = json.dumps({b.space: b.version for _, b, _ in self._blocks}, sort_keys=True)

    def vectors(self, contents: Sequence[int], photos: Sequence[Rows]) -> dict[str, Array]:
        """A row a region. One row may stand for a whole photo, and zeros for a lack."""
        spaces = {}
        for stage, block, shape in self._blocks:
            found = (stage.read(content, [block]).get(block.name, 0) for content in contents)
            spaces[str(block.space)] = np.vstack(
                [
                    np.broadcast_to(f, (count_of(p), *shape))
                    for f, p in zip(found, photos, strict=True)
                ]
            )
        return spaces
