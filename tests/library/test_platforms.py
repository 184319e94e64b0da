"""Windows, macOS, WSL and network disks, as far as Linux can simulate them."""

import os
import shutil
import sqlite3
import sys
import threading
from contextlib import closing, contextmanager
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
import typer
from helpers import paths, sql, wait_until, xmp

from sketchspace import Index, Item, cli
from sketchspace.common import disks
from sketchspace.errors import BusyError, NotFoundError
from sketchspace.index.background import BackgroundIndexer
from sketchspace.library import watching
from sketchspace.store.catalog.catalog import changing
from sketchspace.store.database import connection


@pytest.fixture(params=[{"st_file_attributes": 0x400020}, {"st_flags": 0x40000000}], ids=str)
def cloud(request, monkeypatch):
    """The names of the placeholders. Opening one downloads it, which takes it out of the set."""
    names, stat, scandir, path_open = set(), os.stat, os.scandir, Path.open

    class Status:
        def __init__(self, status):
            self.status = status

        def __getattr__(self, name):
            return request.param[name] if name in request.param else getattr(self.status, name)

    def marked(path, **options):
        is_marked = not isinstance(path, int) and Path(os.fsdecode(path)).name in names
        return (Status if is_marked else lambda status: status)(stat(path, **options))

    @contextmanager
    def listing(folder):
        with scandir(folder) as entries:
            yield [
                SimpleNamespace(name=e.name, is_dir=e.is_dir, stat=lambda e=e: marked(e.path))
                if e.name in names
                else e
                for e in entries
            ]

    def downloading(path, *arguments, **options):
        names.discard(path.name)
        return path_open(path, *arguments, **options)

    monkeypatch.setattr(os, "stat", marked)
    monkeypatch.setattr(os, "scandir", listing)
    monkeypatch.setattr(Path, "open", downloading)
    return names


def test_files_in_the_cloud_are_counted_and_read_only_when_fetched(cloud, photos, tmp_path):
    mugs, index = photos / "mugs", Index(tmp_path / "index")
    (mugs / "mug-01.xmp").write_bytes(xmp(5, "gift"))
    cloud |= (everything := {file.name for file in mugs.iterdir()})
    assert (index.update(mugs).in_cloud, len(index), cloud) == (4, 0, everything)
    cloud -= {"mug-01.jpg", "mug-02.jpg"}
    changes = index.update()
    assert (changes.photos, changes.in_cloud, changes.skipped, len(cloud)) == (2, 2, 0, 3)
    assert BackgroundIndexer(tmp_path / "index").status()["in_cloud"] == 2
    changes = index.update(fetch=True)
    assert (changes.photos, changes.in_cloud, cloud) == (4, 0, set())

    cloud |= (evicted := {"mug-01.jpg", "mug-01.xmp"})
    changes = index.update(rebuild=True)
    (hit,) = index.search(where="tag=gift")
    assert (changes.photos, changes.in_cloud, hit.offline) == (4, 0, True)
    assert index.thumbnail(hit.id)[:2] == b"\xff\xd8"
    with pytest.raises(NotFoundError, match=r"mug-01\.jpg is only in the cloud"):
        index.read_photo(hit.id)
    assert (cloud, len(index.folders()["folders"])) == (evicted, 1)


def test_the_background_indexer_fetches_once_even_if_it_is_interrupted(home, monkeypatch):
    outcomes, asked = iter(["cancelled", "done", "done"]), []

    def update(self, line, theirs, options):
        asked.append(options["fetch"])
        return next(outcomes), None

    monkeypatch.setattr(BackgroundIndexer, "_update", update)
    monkeypatch.setattr(BackgroundIndexer, "_watch", lambda _: None)
    (indexer := BackgroundIndexer(home)).fetch()
    with indexer:
        wait_until(lambda: len(asked) == 2)
        indexer.catch_up()
        wait_until(lambda: len(asked) == 3)
    assert asked == [True, True, False]


def test_windows_expands_files_and_leaves_options_alone(tmp_path, monkeypatch):
    for name in ("Drafts 1", "a.png", "b.png", "[ab].png"):
        (tmp_path / name).touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cli, "IS_WINDOWS", True)
    calls = []
    monkeypatch.setattr(typer.Typer, "__call__", lambda _, **given: calls.append(given))
    monkeypatch.setattr("logging.Logger.setLevel", lambda *_: None)
    monkeypatch.setattr(cli.logging.getLogger("sketchspace"), "handlers", [])
    typed = [
        "index",
        "--exclude",
        "Drafts*",
        "--quick",
        "?.png",
        "[ab].png",
        "--index",
        "~/i",
        "z*",
    ]
    monkeypatch.setattr(sys, "argv", ["sketchspace", *typed])
    cli.main()
    meant = [*typed[:4], "a.png", "b.png", *typed[5:7], f"{Path.home()}/i", "z*"]
    assert (calls[0]["args"], calls[0]["windows_expand_args"]) == (meant, False)


def test_two_spellings_are_one_folder_only_where_the_disk_says_so(photos, tmp_path, monkeypatch):
    """A link that is neither listed nor resolved is what macOS makes of another spelling."""
    listdir, index = os.listdir, Index(tmp_path / "index")
    (photos / "MUGS").symlink_to("mugs")
    (tmp_path / "PHOTOS").symlink_to("photos")
    monkeypatch.setattr(os.path, "realpath", lambda path, **_: os.fspath(path))
    monkeypatch.setattr(
        os, "listdir", lambda f: [n for n in listdir(f) if n not in ("MUGS", "PHOTOS")]
    )
    assert index.update([photos / "MUGS", photos / "mugs"]).photos == 4
    (photos / "lamps").rename(photos / "Mugs")
    assert index.update([tmp_path / "PHOTOS/mugs", photos / "Mugs"]).photos == 8
    index.change_folders(forget=tmp_path / "PHOTOS/MUGS")
    assert [folder["path"] for folder in index.folders()["folders"]] == [str(photos / "Mugs")]


@pytest.mark.parametrize("error", [OSError("OS file watch limit reached"), PermissionError()])
def test_a_watch_that_fails_in_part_falls_back_on_scans(error, home, monkeypatch, caplog):
    """watchfiles drops every error in setting a watch when told to ignore permissions."""
    stop, calls = threading.Event(), []

    def watch(*places, ignore_permission_denied=False, poll_delay_ms=300, **options):
        calls.append(ignore_permission_denied)
        assert poll_delay_ms >= 30_000
        if not ignore_permission_denied:
            raise error
        for _ in range(1000):
            yield set()
        stop.set()

    monkeypatch.setattr("watchfiles.watch", watch)
    monkeypatch.setattr(watching, "_SECONDS_IF_UNWATCHED", 0)
    monkeypatch.setattr(watching, "_LOOK_SECONDS", 0)
    scans = list(zip(range(3), watching.changes(home, stop), strict=False))
    assert (len(scans), caplog.text.count("every 5 minutes")) == (3, 1)
    assert (True in calls) == isinstance(error, PermissionError)


@pytest.mark.parametrize(
    ("system", "options", "expected"),
    [
        ("nfs4", "rw", True),
        ("smbfs", "rw", True),
        ("fuse.sshfs", "rw", True),
        ("NTFS", "rw,remote", True),
        ("9p", "rw,aname=drvfs;path=C:\\", True),
        ("NTFS", "rw,fixed", False),
        ("fuseblk", "rw", False),
    ],
)
def test_which_disks_are_on_a_network(system, options, expected, tmp_path, monkeypatch):
    mount(monkeypatch, tmp_path / "disk", system, options)
    (tmp_path / "disk/index").mkdir(parents=True)
    (tmp_path / "disk2").mkdir()
    assert disks.is_on_network(tmp_path / "disk/index") == expected
    assert not disks.is_on_network(tmp_path / "disk2")


def mount(monkeypatch, folder, system, options="rw"):
    mounts = [(str(folder), system, options), ("/", "ext4", "rw")]
    found = [SimpleNamespace(mountpoint=at, fstype=kind, opts=opts) for at, kind, opts in mounts]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: found)


def test_an_index_on_a_network_disk_keeps_no_write_ahead_log(
    home, photos, sketch, tmp_path, monkeypatch
):
    def journals(folder):
        return {sql(file, "PRAGMA journal_mode")[0][0] for file in folder.glob("*.sqlite")}

    mount(monkeypatch, nas := tmp_path / "nas", "cifs")
    monkeypatch.setattr(connection, "_SECONDS_IF_LOCKED", 0.1)
    index, seen = Index(shutil.copytree(home, nas / "index")), []
    shutil.copy(photos / "mugs/mug-01.jpg", photos / "new.jpg")
    index.update(progress=lambda *_: seen.append(len(index.search(sketch))))
    index.add_pair(sketch, "new.jpg")
    index.boards.add("Finds", ["new.jpg"])
    index.add([Item("a", [photos / "mugs/mug-02.jpg"])])
    assert (journals(nas / "index"), set(seen), index.check()) == ({"delete"}, {10}, [])
    assert paths(index.search(text="new")) == ["new.jpg"]
    with changing(nas / "index") as catalog, catalog.transaction():
        catalog.state.root = bytes(9_000_000)  # More than SQLite's cache holds.
        assert len(index) == 22
        catalog.state.root = None
    with closing(sqlite3.connect(nas / "index/catalog.sqlite")) as committing:
        committing.execute("BEGIN EXCLUSIVE")
        with pytest.raises(BusyError):
            len(index)
    Index(back := (nas / "index").rename(tmp_path / "back")).update()
    assert sql(back / "catalog.sqlite", "PRAGMA journal_mode") == [("wal",)]
