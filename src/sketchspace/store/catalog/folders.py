"""What an index remembers of its folders, besides the roots."""

import json
from collections.abc import Iterable
from pathlib import Path

from sketchspace.imaging.disks import Disks
from sketchspace.store.catalog.photos import Photos
from sketchspace.store.catalog.state import State, Tables


class Folders(Tables):
    def excluded(self) -> list[str]:
        """The patterns of what is left out."""
        return self._list("excluded")

    def anchors(self) -> list[Path]:
        """The links and mount points that photos were found under."""
        return list(map(Path, self._list("anchors")))

    def offline(self) -> list[Path]:
        """The folders that the last update did not find connected."""
        return list(map(Path, self._list("offline")))

    def disks(self) -> Disks:
        return Disks(Photos(self._db).roots(), self.anchors())

    def remember(self, **lists: Iterable[str | Path]) -> bool:
        """Return whether any list is other than before."""
        texts = {name: sorted(map(str, values)) for name, values in lists.items()}
        changed = {name: json.dumps(t) for name, t in texts.items() if t != self._list(name)}
        State(self._db).update(**changed)
        return bool(changed)

    def _list(self, name: str) -> list[str]:
        return list(json.loads(State(self._db)[name] or "[]"))
