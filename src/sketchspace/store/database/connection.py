"""Opening one SQLite file, with its faults turned into clear errors."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path, PurePath
from urllib.parse import quote

from sketchspace.common.disks import is_on_network
from sketchspace.common.files import make_private, mode_within, replacing
from sketchspace.common.names import caseless
from sketchspace.errors import BusyError, DamagedError, StorageError
from sketchspace.store.database.formats import OUR_FILES, Format
from sketchspace.store.database.rows import BadRowError, Database, checksum

PAGE_BYTES = 4096  # A change writes whole pages, in every table and index that it touches.
_SECONDS_IF_LOCKED = 15

_turns: dict[str, threading.RLock] = {}


def connect(uri: str, *, any_thread: bool = False) -> Database:
    """A connection that knows `checksum` and `caseless`, and starts no transaction unasked."""
    db = sqlite3.connect(
        uri,
        _SECONDS_IF_LOCKED,
        uri=True,
        isolation_level=None,
        check_same_thread=not any_thread,
        factory=Database,
    )
    db.create_function("checksum", -1, checksum, deterministic=True)
    db.create_function("caseless", 1, caseless, deterministic=True)
    return db


def uri_of(path: PurePath) -> str:
    """SQLite takes no host, so unlike `as_uri` this keeps a UNC path's server in the path."""
    name = (path.absolute() if isinstance(path, Path) else path).as_posix()
    return "file://" + quote(os.fsencode(name if name.startswith("/") else f"/{name}"), "/:")


@contextmanager
def opened(path: Path, kind: Format, *, write: bool = False) -> Iterator[Database]:
    """A database that exists, provided that this release can read its version."""
    with explaining(path, kind), closing(open_file(path, write=write)) as db:
        if db.value("PRAGMA application_id") != kind.application_id:
            raise BadRowError("it is not a sketchspace file")
        _require_whole_pages(path, db.value("PRAGMA page_size"))
        if db.version > kind.version:
            raise StorageError(
                f"{path} was made by a newer version of sketchspace; upgrade to use it."
            )
        yield db


def open_file(path: Path, *, write: bool) -> Database:
    _require_whole_pages(path, PAGE_BYTES)
    uri = uri_of(path)
    if os.access(path, os.W_OK):
        _reclaim_side_files(path)
    elif not (write or is_on_network(path.parent)):
        # Side files that this user made would be ones that the owner cannot write.
        is_live = all(file.exists() for file in side_files(path))
        return connect(f"{uri}?mode=ro&readonly_shm=1" if is_live else f"{uri}?immutable=1")
    db = connect(f"{uri}?mode=rw")
    try:
        db.execute("SELECT 1 FROM sqlite_master LIMIT 1")
    except sqlite3.DatabaseError as error:
        db.close()
        if write or logged_bytes(path) or not isinstance(error, sqlite3.OperationalError):
            raise
        if error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY:  # It is half written.
            raise
        # Readers normally create a side file, which a full or read-only disk does not allow.
        return connect(f"{uri}?immutable=1")
    return db


def copy_database(db: Database, path: Path) -> None:
    """All that `db` sees, with the changes that are still in its log."""
    with replacing(path, private=True) as draft, closing(connect(uri_of(draft))) as copy:
        copy.execute("PRAGMA journal_mode = OFF")
        db.backup(copy)


def choose_journal(db: Database, folder: Path) -> None:
    """A write-ahead log lets searches run during writes, but needs one machine's memory."""
    wanted = "delete" if is_on_network(folder) else "wal"
    if db.value("PRAGMA journal_mode") != wanted:
        db.execute(f"PRAGMA journal_mode = {wanted}")
    if wanted == "delete":  # Changes stay in memory, so that searches wait only for the commit.
        db.execute("PRAGMA cache_spill = OFF")


def side_files(path: Path) -> list[Path]:
    """The write-ahead log, and its index."""
    return [path.with_name(path.name + suffix) for suffix in ("-wal", "-shm")]


def logged_bytes(path: Path) -> int:
    """The size of the changes that may not have reached the file itself."""
    try:
        return side_files(path)[0].stat().st_size
    except FileNotFoundError:
        return 0


@contextmanager
def locked(home: Path, kind: Format, seconds: float | None = None) -> Iterator[None]:
    """Keep other writers out. Threads take turns; another process is waited for only so long.

    The system frees the lock if the process dies. Every write begins here, so this is also where
    the index's folder is made, or closed to other users.
    """
    from filelock import FileLock, Timeout

    with (
        _turns.setdefault(os.path.realpath(home / kind.lock), threading.RLock()),
        ExitStack() as stack,
    ):
        try:
            make_private(home, OUR_FILES)
            wait, mode = seconds or kind.lock_seconds, mode_within(home, private=True)
            stack.enter_context(FileLock(home / kind.lock, wait, mode))
        except Timeout:
            raise BusyError(
                f"Another process is updating the index at {home}; try again when it is done."
            ) from None
        except OSError as error:
            reason = str(error.strerror).lower()
            raise StorageError(f"Cannot write to {home}: {reason}.") from None
        yield


def is_locked(home: Path, kind: Format) -> bool:
    """Whether a writer is at work now."""
    from filelock import FileLock, Timeout

    with suppress(OSError):
        try:
            if (home / kind.file).exists():
                with FileLock(home / kind.lock, 0.05, mode_within(home, private=True)):
                    pass
        except Timeout:
            return True
    return False


@contextmanager
def explaining(path: Path, kind: Format) -> Iterator[None]:
    """Turn SQLite's errors into ours."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            message = f"Cannot write {path}: the disk is full or failing. Nothing was lost."
            raise StorageError(message) from error
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            message = f"Another process is writing {path}; try again when it has finished."
            raise BusyError(message) from error
        if code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM):
            raise StorageError(f"Cannot open {path}: {error}.") from error
        reason = str(error).splitlines()[0][:80]
        raise DamagedError(f"{path} is damaged ({reason}): {kind.remedy}.") from error


def _reclaim_side_files(path: Path) -> None:
    """Delete those that another user's search left behind, unless they hold changes."""
    foreign = [f for f in side_files(path) if not os.access(f, os.W_OK) and f.exists()]
    if foreign and logged_bytes(path):
        raise StorageError(
            f"{foreign[0]} belongs to another user, and may hold their changes: "
            "have them run sketchspace info on the index, or make the file yours."
        )
    for file in foreign:
        with suppress(OSError):
            file.unlink()


def _require_whole_pages(path: Path, page: int) -> None:
    """SQLite takes an empty file for a new database, and fills a cut page with zeros."""

    def is_cut() -> bool:
        return (size := path.stat().st_size) == 0 or size % page != 0

    if is_cut() and not logged_bytes(path) and is_cut():
        raise BadRowError("the file is cut short")
