"""Refusing a feed that would empty the shop, and keeping the last one for an undo."""

import logging
import os
from collections.abc import Set
from contextlib import suppress
from pathlib import Path

from sketchspace.common.files import make_folder, write_atomically
from sketchspace.errors import InputError, StorageError
from sketchspace.store.database.formats import FEEDS

_USUAL_MAX_LOSS, _A_FEW = 20, 3

log = logging.getLogger("sketchspace")


def check_products(feed: Path, before: Set[str], after: Set[str], max_loss: float | None) -> None:
    """From the ids of the products that can be found, which are those with a photo.

    By default new products make up for those that go. With `max_loss`, every one counts.
    """
    if max_loss is None:
        lost, limit = len(before) - len(after), max(_USUAL_MAX_LOSS * len(before) / 100, _A_FEW)
    else:
        lost, limit = len(before - after), max_loss * len(before) / 100
    if lost > limit:
        raise InputError(
            f"{feed} drops {lost:,} of the index's {len(before):,} products, or their pictures, "
            f"which is over the limit of {_USUAL_MAX_LOSS if max_loss is None else max_loss:g}%; "
            "nothing was changed. If the export is whole, raise --max-loss."
        )


def keep_feed(home: Path, feed: bytes, exported: int, lost: int) -> None:
    """The feed in use becomes `current`, and the one before it `previous`, if they differ."""
    current, previous = home / FEEDS / "current", home / FEEDS / "previous"
    try:
        make_folder(current.parent, private=True)
        with suppress(FileNotFoundError):
            if current.read_bytes() == feed:
                return
            current.replace(previous)
        write_atomically(current, feed)
        os.utime(current, (exported, exported))
    except (OSError, StorageError) as error:
        log.warning("No copy of the feed could be kept: %s", error)
    if lost and previous.exists():
        log.info("Products that have left: %d. To undo this, give --products %s.", lost, previous)
