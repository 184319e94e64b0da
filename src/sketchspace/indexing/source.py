"""What an update asks of a source of items."""

from collections.abc import Iterable
from typing import ClassVar

from sketchspace.imaging.io.facts import Facts
from sketchspace.store.catalog.catalog import Catalog
from sketchspace.store.catalog.folders import Folder
from sketchspace.store.catalog.photos import Difference
from sketchspace.store.catalog.scanned import File


class Source:
    """Turns the outside world into picture files and items. One is made for each update.

    The methods are called in the order in which they stand here. `name` marks its folders and its
    items. If it `switches_at_once`, searches see nothing of the update until they see all of it.
    """

    name: ClassVar[str]

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.folders: list[Folder] = []
        self.switches_at_once = False

    def list_files(self) -> None:
        """Enter its `folders`, and give `catalog.scanned` every picture file that is to be there.

        Files that cannot be looked at just now go to `scanned.keep`; all the others leave.
        """

    def files_read(self) -> None:
        """Every listed file's content is now known."""

    def stamp(self, path: bytes) -> str | None:
        """Text that changes with a photo's `metadata`; None if that cannot be told just now."""
        return ""

    def metadata(self, path: bytes) -> tuple[str, Facts]:
        """A photo's name for text search, and whatever overrules its file's own metadata."""
        return "", {}

    def publish_batch(self) -> bool:
        """Some new photos are being shown early. Return whether this changed anything more."""
        return False

    def publish(self, difference: Difference) -> bool:
        """Write its items, in the transaction that changed the photos. Return whether any changed.

        Raising an error leaves the index as it was.
        """
        return False

    def clean_up(self) -> None:
        """All is published."""

    def list_stored(self, paths: Iterable[bytes]) -> None:
        """For a source that knows its files: list these, and keep any that are missing."""
        files, missing = [], []
        for path in paths:
            try:
                files.append(File.of(path, self.catalog.folders.file(path).stat()))
            except OSError:
                missing.append(path)
        self.catalog.scanned.list(files)
        self.catalog.scanned.keep(missing)
