"""Checking an index's databases, and mending them as far as they can be."""

import logging
from collections.abc import Callable
from pathlib import Path

from sketchspace.errors import DamagedError
from sketchspace.store.caches.files import mapped
from sketchspace.store.catalog.catalog import Catalog, require_index
from sketchspace.store.database import access, damage
from sketchspace.store.database.connection import locked
from sketchspace.store.database.formats import BOARDS, CATALOG, PAIRS, SEARCHES, USERS_WORK, Format
from sketchspace.store.migrations.blocks import WIDE_TABLES
from sketchspace.store.work.boards import BoardTables
from sketchspace.store.work.pairs import Pairs

_FEATURES, _VECTORS = (
    {"blocks", "embedded", "details", *WIDE_TABLES},
    {"vectors", "regions", "segments"},
)
_PRODUCTS = {"products", "product_photos", "variants", "fields", "product_texts"}

log = logging.getLogger("sketchspace")


def check(folder: Path) -> list[str]:
    """A sentence for each kind of damage in the index."""
    require_index(folder)
    problems = _problems(folder, CATALOG)
    if not problems:
        with access.reading(folder, CATALOG) as db:
            catalog = Catalog(db, folder)
            if catalog.state["mending"]:
                problems.append(f"The index at {folder} is only half mended: {CATALOG.remedy}.")
            else:
                lost = (folder / name for name in _lost_caches(catalog))
                problems += [f"{f} is damaged or missing: run sketchspace index." for f in lost]
    for work in USERS_WORK:
        path = folder / work.file
        if not path.exists() and (backups := sorted(folder.glob(f"{path.stem}-backup-*.sqlite"))):
            problems.append(
                f"{path} is missing: copy {backups[-1].name} to that name, "
                "or delete the backup too."
            )
        problems += _problems(folder, work)
    return problems + _problems(folder, SEARCHES)


def mend_catalog(folder: Path, *, model_may_go: bool) -> bool:
    """Drop what is damaged, for an update to make again. Return whether that includes vectors.

    The caller holds the lock. If the model is lost, only `model_may_go` allows going on.
    """
    try:
        with access.writing(folder, CATALOG) as db:
            bad = damage.bad_rows(db, CATALOG)
            if bad.keys() <= _FEATURES | _VECTORS:
                for table in bad.keys() & _FEATURES:
                    damage.drop_bad_rows(db, table)
                if bad:
                    log.warning("Mending the catalogue, which has %s.", _described(bad))
                _require_model(catalog := Catalog(db, folder), model_may_go)
                if lost_files := _lost_caches(catalog):
                    with catalog.transaction():
                        catalog.vectors.drop_segments(catalog.vectors.segments())
                        if catalog.state["cache"] in lost_files:
                            catalog.state.update(cache=None)
                return bool(bad.keys() & _VECTORS or catalog.state["mending"])
    except DamagedError:
        pass
    with damage.salvaged(folder, CATALOG) as (db, lossy):
        damage.drop_orphans(db)
        catalog = Catalog(db, folder)
        known = catalog.models.entries()
        roles = {role: catalog.state[role] for role in ("model", "previous")}
        catalog.state.update(mending=1, **{r: n if n in known else None for r, n in roles.items()})
        _require_model(catalog, model_may_go)
        lost = {"its model": catalog.state["model"] is None, "some tags": "tags" in lossy}
        lost["some products"] = bool(lossy & _PRODUCTS)
    names = " and ".join(name for name, is_lost in lost.items() if is_lost)
    loss = f" It may have lost {names}; give --model, --tags or --products again." if names else ""
    log.warning("The catalogue was damaged, and is being made again from what was whole.%s", loss)
    return True


def mend_pairs(folder: Path, find_photo: Callable[[bytes], bytes | None]) -> None:
    """Save the pairs that are whole, fetching lost photos by digest. Never raise for damage."""
    if not (problems := _problems(folder, PAIRS)):
        return
    try:
        with locked(folder, PAIRS), damage.salvaged(folder, PAIRS) as (db, lossy):
            lost = "pairs" in lossy or "pairs" in damage.bad_rows(db, PAIRS)
            for table in ("pairs", "photos"):
                damage.drop_bad_rows(db, table)
            pairs = Pairs(db)
            for number, digest in pairs.without_photos():
                if (photo := find_photo(digest)) is None:
                    pairs.delete(number)
                    lost = True
                else:
                    pairs.add_photo(photo)
            if not (count := pairs.count()):
                raise DamagedError
    except DamagedError:
        log.warning(
            "%s is damaged, and no pair in it is whole: restore it from a backup, or delete it.",
            folder / PAIRS.file,
        )
        return
    outcome = f"Some were lost; {count} were saved" if lost else f"All {count} were saved"
    kept = "the damaged file is kept beside the new one"
    log.warning("%s. %s, and %s.", problems[0].rpartition(": ")[0], outcome, kept)


def mend_boards(folder: Path) -> None:
    """Save what is whole of the boards. Never raise for damage."""
    if not (problems := _problems(folder, BOARDS)):
        return
    try:
        with locked(folder, BOARDS), damage.salvaged(folder, BOARDS) as (db, lossy):
            (boards := BoardTables(db)).name_orphans()
            if not boards.names():
                raise DamagedError
    except DamagedError:
        log.warning(
            "%s is damaged, and no board in it is whole: restore it from a backup, or delete it.",
            folder / BOARDS.file,
        )
        return
    outcome = "Some photos may have left their boards" if "pins" in lossy else "No photo was lost"
    kept = "the damaged file is kept beside the new one"
    log.warning("%s. %s, and %s.", problems[0].rpartition(": ")[0], outcome, kept)


def _lost_caches(catalog: Catalog) -> list[str]:
    caches = catalog.state["cache"], catalog.state["word_cache"], *catalog.vectors.segments()
    return [name for name in caches if name and mapped(catalog.folder, name) is None]


def _problems(folder: Path, kind: Format) -> list[str]:
    try:
        with access.reading(folder, kind) as db:
            bad = damage.bad_rows(db, kind)
    except DamagedError as error:
        return [str(error)]
    return [f"{folder / kind.file} is damaged ({_described(bad)}): {kind.remedy}."] if bad else []


def _described(bad: dict[str, int]) -> str:
    rows = (f"{count} bad row{'s' * (count > 1)} in {table}" for table, count in bad.items())
    return ", ".join(rows)


def _require_model(catalog: Catalog, may_go: bool) -> None:
    if catalog.state["mending"] and catalog.state["model"] is None and not may_go:
        raise DamagedError(
            f"The index at {catalog.folder} is damaged, and its model is lost: give --model again, "
            "or --rebuild to start afresh. Collected pairs are kept."
        )
