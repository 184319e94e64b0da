"""The user's tags. They belong to a photo's content, and pass to an edit of it."""

import logging
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sketchspace.common.tables import read_records, split_tags
from sketchspace.datasets.pairs import listing
from sketchspace.errors import DamagedError, InputError
from sketchspace.imaging.photo.edits import is_edit
from sketchspace.indexing.update import check_loss
from sketchspace.library.folders import LibraryState
from sketchspace.store.catalog.catalog import Catalog
from sketchspace.store.thumbnails import read_thumbnails
from sketchspace.store.work.boards import BoardTables
from sketchspace.store.work.library import Library

log = logging.getLogger("sketchspace")


class TagRow(NamedTuple):
    """A photo's name as the table gives it, the file that this means beside the table, and tags."""

    name: str
    file: Path | None
    tags: tuple[str, ...]


def read_table(table: Path) -> list[TagRow]:
    rows = []
    for record in read_records(table, ("photo", "tags")):
        name, file = record.cells.get("photo", "").replace("\\", "/"), None
        with suppress(ValueError):  # It holds a NUL.
            file = (table.parent / name).parent.resolve() / Path(name).name
        rows.append(TagRow(name, file, split_tags(record.cells.get("tags", ""))))
    return rows


def apply_table(
    catalog: Catalog, library: Library, rows: Sequence[TagRow], max_loss: float | None
) -> None:
    """Set the tags of the photos that it names, and of no others."""
    words, unknown = dict[bytes, dict[str, None]](), []
    for name, file, tags in rows:
        beside = file and catalog.photos.at_file(file)
        found = [beside] if beside else catalog.photos.named(name)
        if len({entry.digest for entry in found}) > 1:
            both = " or ".join(catalog.folders.shown(entry.path) for entry in found[:2])
            raise InputError(f"In the tags file, {name} could be {both}; write which.")
        if found:
            words.setdefault(found[0].digest, {}).update(dict.fromkeys(tags))
        else:
            unknown.append(name)
    if unknown and not words:
        raise InputError(f"No photo in the tags file is in the index: {listing(unknown[:3])}.")
    if unknown:
        log.warning(
            "%d tagged photos are not in the index: %s.", len(unknown), listing(unknown[:3])
        )
    if not rows:
        log.warning("The tags file names no photo, so no tag has changed.")
    old = library.tags()
    lost = sum(digest in old and not tags for digest, tags in words.items())
    check_loss("tagged photos' tags", lost, len(old), max_loss)
    library.set_tags({digest: " ".join(tags) for digest, tags in words.items()})


def follow_edits(
    catalog: Catalog, library: Library, replaced: Sequence[tuple[bytes, bytes]]
) -> None:
    """Where a tagged or pinned photo's file now holds an edit of it, the user's work goes along.

    `replaced` has the old and the new digest of each file that has changed.
    """
    if not replaced:
        return
    tags, edits = library.tags(), {}
    wanted = {*tags, *library.edits().values()}
    with suppress(DamagedError), BoardTables.reading(catalog.home) as boards:
        wanted.update(pin.digest for board in boards.names() for pin in boards.pins(board))
    for old, new in (digests for digests in replaced if digests[0] in wanted):
        pictures = read_thumbnails(catalog.home, [old, new])
        # An index from before thumbnails cannot tell, and took every such file for an edit.
        if len(pictures) < 2 or is_edit(pictures[old], pictures[new]):
            edits[old] = new
    library.add_edits(edits)
    library.set_tags(
        {new: tags[old] for old, new in edits.items() if old in tags and new not in tags}
    )


def tie_untied(catalog: Catalog, library: Library) -> None:
    """An upgrade keeps the tags of files that could not be read by path, until they can."""
    state = LibraryState.of(catalog)
    entries = {path: catalog.photos.at(os.fsencode(path)) for path in state.untied_tags}
    if found := {path: entry.digest for path, entry in entries.items() if entry}:
        untied = state.untied_tags
        library.set_tags(
            {digest: untied.pop(path) for path, digest in found.items()} | library.tags()
        )
        state.untied_tags = untied
