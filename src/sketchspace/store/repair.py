"""Checking an index's databases, and repairing them as far as they can be."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from sketchspace.errors import DamagedError
from sketchspace.store.caches import files
from sketchspace.store.catalog.catalog import Catalog, require_index
from sketchspace.store.catalog.conditions import InFolder
from sketchspace.store.catalog.texts import CORPORA
from sketchspace.store.database import access, damage, formats
from sketchspace.store.database.connection import locked
from sketchspace.store.database.formats import CATALOG, USERS_WORK, Format
from sketchspace.store.database.rows import Database
from sketchspace.store.work.boards import BoardTables
from sketchspace.store.work.library import Library
from sketchspace.store.work.pairs import Pairs

_FEATURES, _VECTORS = {"blocks", "embedded", "details"}, {"vectors", "regions", "segments"}
_OF_ITEMS = ("item", "product", "variants", "fields", "scopes")  # How their tables' names begin.

log = logging.getLogger("sketchspace")


def check(home: Path) -> list[str]:
    """A sentence for each kind of damage in the index."""
    require_index(home)
    problems = _problems(home, CATALOG)
    if not problems:
        with access.reading(home, CATALOG) as db:
            catalog = Catalog(db, home)
            if catalog.state.repairing:
                problems.append(f"The index at {home} is only half repaired: {CATALOG.remedy}.")
            else:
                lost = (home / name for name in _lost_caches(catalog))
                problems += [f"{f} is damaged or missing: run sketchspace index." for f in lost]
                problems += _lost_pictures(catalog)
    for work in USERS_WORK:
        path = home / work.file
        if not path.exists() and (backups := sorted(home.glob(f"{path.stem}-backup-*.sqlite"))):
            problems.append(
                f"{path} is missing: copy {backups[-1].name} to that name, "
                "or delete the backup too."
            )
        problems += _problems(home, work)
    return problems + _problems(home, formats.SEARCHES)


def repair_catalog(home: Path, *, model_may_go: bool) -> bool:
    """Drop what is damaged, for an update to make again. Return whether that includes vectors.

    The caller holds the lock. If the model is lost, only `model_may_go` allows going on.
    """
    with suppress(DamagedError), access.writing(home, CATALOG) as db:
        bad, catalog = damage.bad_rows(db, CATALOG), Catalog(db, home)
        if bad.keys() <= _FEATURES | _VECTORS:
            for table in bad.keys() & _FEATURES:
                damage.drop_bad_rows(db, table)
            if bad:
                log.warning("Repairing the catalogue, which has %s.", _described(bad))
            _require_model(catalog, model_may_go)
            if (lost_files := _lost_caches(catalog)) or "details" in bad:
                with catalog.transaction():
                    _forget_caches(catalog, lost_files)
            return bool(bad.keys() & _VECTORS or catalog.state.repairing)
    with damage.salvaged(home, CATALOG) as (db, lossy):
        damage.drop_orphans(db)
        catalog = Catalog(db, home)
        state, known = catalog.state, catalog.models.entries()
        state.model = state.model if state.model in known else None
        state.previous = state.previous if state.previous in known else None
        state.repairing = True
        _require_model(catalog, model_may_go)
        lost = {
            "its model": state.model is None,
            "some products": any(table.startswith(_OF_ITEMS) for table in lossy),
            "some tags": "tags" in lossy and not (home / formats.LIBRARY.file).exists(),
        }
    names = " and ".join(name for name, is_lost in lost.items() if is_lost)
    loss = f" It may have lost {names}; give --model, --tags or --products again." if names else ""
    log.warning("The catalogue was damaged, and is being made again from what was whole.%s", loss)
    return True


def repair_lists(home: Path) -> None:
    """Save what is whole of the tags, folders and added items. The catalogue has the rest."""
    _salvage(home, formats.LIBRARY, _save_library)
    _salvage(home, formats.ITEMS, lambda db, lossy: "The items that were whole were saved")


def repair_collections(home: Path, find_photo: Callable[[bytes], bytes | None]) -> None:
    """Save what is whole of the pairs and boards, fetching lost photos by digest."""
    _salvage(home, formats.PAIRS, partial(_save_pairs, find_photo))
    _salvage(home, formats.BOARDS, _save_boards)


def _salvage(home: Path, kind: Format, save: Callable[[Database, set[str]], str]) -> None:
    """`save` gets the sound rows and the tables that lost some, and says how that ended."""
    if not (problems := _problems(home, kind)):
        return
    try:
        with locked(home, kind), damage.salvaged(home, kind) as (db, lossy):
            outcome = save(db, lossy)
    except DamagedError:
        log.warning(
            "%s is damaged, and nothing in it is whole: restore it from a backup, or delete it.",
            home / kind.file,
        )
        return
    kept = "the damaged file is kept beside the new one"
    log.warning("%s. %s, and %s.", problems[0].rpartition(": ")[0], outcome, kept)


def _save_library(db: Database, lossy: set[str]) -> str:
    (library := Library(db)).remove("adopted", library.listed("adopted"))
    return "The folders, and the tags of the indexed photos, were saved"


def _save_pairs(find_photo: Callable[[bytes], bytes | None], db: Database, lossy: set[str]) -> str:
    lost, pairs = "pairs" in lossy or "pairs" in damage.bad_rows(db, formats.PAIRS), Pairs(db)
    for table in ("pairs", "photos"):
        damage.drop_bad_rows(db, table)
    for number, digest in pairs.without_photos():
        if (photo := find_photo(digest)) is None:
            pairs.delete(number)
            lost = True
        else:
            pairs.add_photo(photo)
    if not (count := pairs.count()):
        raise DamagedError
    return f"Some were lost; {count} were saved" if lost else f"All {count} were saved"


def _save_boards(db: Database, lossy: set[str]) -> str:
    (boards := BoardTables(db)).name_orphans()
    if not boards.names():
        raise DamagedError
    return "Some photos may have left their boards" if "pins" in lossy else "No photo was lost"


def _lost_caches(catalog: Catalog) -> list[str]:
    return sorted(n for n in files.in_use(catalog) if files.mapped(catalog.home, n) is None)


def _forget_caches(catalog: Catalog, lost: list[str]) -> None:
    catalog.vectors.drop_segments(catalog.vectors.segments())
    for corpus in CORPORA:
        catalog.documents.name_file(corpus, None)
    if catalog.state.cache in lost:
        catalog.state.cache = None


def _lost_pictures(catalog: Catalog) -> list[str]:
    """Those that the index holds itself are part of it."""
    problems = []
    for folder in (folder for folder in catalog.folders.all.values() if folder.is_own):
        entries = catalog.photos.meeting([InFolder((folder.prefix,))])
        if lost := sum(not catalog.folders.file(entry.path).is_file() for entry in entries):
            remedy = "restore them from a backup, or give the feed or the items again"
            problems.append(f"{folder.path} lacks {lost:,} of its pictures: {remedy}.")
    return problems


def _problems(home: Path, kind: Format) -> list[str]:
    try:
        with access.reading(home, kind) as db:
            bad = damage.bad_rows(db, kind)
    except DamagedError as error:
        return [str(error)]
    return [f"{home / kind.file} is damaged ({_described(bad)}): {kind.remedy}."] if bad else []


def _described(bad: dict[str, int]) -> str:
    rows = (f"{count} bad row{'s' * (count > 1)} in {table}" for table, count in bad.items())
    return ", ".join(rows)


def _require_model(catalog: Catalog, may_go: bool) -> None:
    if catalog.state.repairing and catalog.state.model is None and not may_go:
        raise DamagedError(
            f"The index at {catalog.home} is damaged, and its model is lost: give --model again, "
            "or --rebuild to start afresh. Pairs, tags, boards and added items are kept."
        )
