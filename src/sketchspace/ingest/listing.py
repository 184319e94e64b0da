"""Listing the files in the photo folders, and keeping those whose disk is not connected."""

import logging
import os
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath

from sketchspace.errors import InputError
from sketchspace.imaging.disks import OFFLINE, Disks
from sketchspace.imaging.io.folders import walk
from sketchspace.imaging.sources import PHOTO_SUFFIXES
from sketchspace.ingest.folders import Wanted
from sketchspace.store.catalog.catalog import Catalog
from sketchspace.store.catalog.paths import common_root, prefix_of
from sketchspace.store.catalog.scanned import File

SIDECAR = ".xmp"

log = logging.getLogger("sketchspace")


@dataclass
class Listing:
    """`kept` are the paths that could not be looked at, and are taken to be as they were.

    `sidecars` gives each XMP file's path and stamp, under its lower-case path less the suffix.
    `others` counts the files that are no photos, by suffix.
    """

    wanted: Wanted
    others: Counter[str] = field(default_factory=Counter)
    sidecars: dict[str, tuple[str, str]] = field(default_factory=dict)
    anchors: set[Path] = field(default_factory=set)
    offline: dict[Path, list[bytes]] = field(default_factory=dict)
    kept: set[bytes] = field(default_factory=set)

    @property
    def roots(self) -> Sequence[Path]:
        return self.wanted.roots


def list_files(
    catalog: Catalog, wanted: Wanted, withheld: Collection[str] = (), *, may_be_empty: bool = False
) -> Listing:
    """Note every picture in the folders. `withheld` are the absolute paths of files to leave out.

    A folder without any picture is offline if it had some, and otherwise an error.
    """
    listing, root, known = Listing(wanted), common_root(wanted.roots), catalog.photos.roots()
    failures, bare = list[tuple[str, OSError]](), dict[Path, Counter[str]]()

    def files() -> Iterator[File]:
        for folder in wanted.roots:
            prefix, others, parents = prefix_of(folder, root), Counter[str](), set[str]()
            left_out = partial(wanted.excludes, folder) if wanted.excluded else None
            failed = partial(_note, failures, prefix)
            suffixes = PHOTO_SUFFIXES | {SIDECAR}
            for name, status in walk(str(folder), suffixes, failed, others, left_out):
                path = prefix + name
                if name.lower().endswith(SIDECAR):
                    stamp = f"{status.st_size} {status.st_mtime_ns}"
                    listing.sidecars[path.lower().removesuffix(SIDECAR)] = path, stamp
                    continue
                parents.add(name.rpartition("/")[0])
                if not (withheld and str(folder / name) in withheld):
                    # A date centuries away would overflow SQLite's integers.
                    mtime = (status.st_mtime_ns + 2**63) % 2**64 - 2**63
                    yield File(os.fsencode(path), status.st_size, mtime)
            listing.others += others
            listing.anchors |= _anchors(folder, parents)
            if not parents and not may_be_empty:
                bare[folder] = others

    with catalog.transaction():
        catalog.scanned.list(root, files())
        for folder, others in bare.items():
            if folder not in known or (wanted.is_named and len(bare) == len(wanted.roots)):
                raise _no_photos(folder, others, bool(catalog.state["model"]), wanted)
        _keep_unreachable(catalog, listing, bare, failures)
        for name, _ in failures:
            if os.path.splitext(name)[1].lower() in PHOTO_SUFFIXES:  # noqa: PTH122 (it may be a folder)
                catalog.scanned.retry(os.fsencode(name))
    return listing


def follow_moves(catalog: Catalog, listing: Listing) -> None:
    """Photos that turn up under new names have moved, so their old folder is not offline.

    Some of a disk's photos may have been copied, so all of those must turn up.
    """
    for place, paths in list(listing.offline.items()):
        moved = catalog.scanned.found_elsewhere(paths)
        if len(moved) == len(paths) or place not in (*listing.anchors, *listing.roots):
            catalog.scanned.forget(moved)
        if len(moved) == len(paths):
            del listing.offline[place]
            listing.anchors.discard(place)
    for place, paths in listing.offline.items():
        log.warning("%s is empty or %s; its photos are kept (%d).", place, OFFLINE, len(paths))


def _keep_unreachable(
    catalog: Catalog, listing: Listing, bare: Collection[Path], failures: list[tuple[str, OSError]]
) -> None:
    wanted, root, anchors = listing.wanted, common_root(listing.roots), catalog.folders.anchors()
    disks = Disks(wanted.roots, anchors)
    closed = {root / name: error for name, error in failures if name[-1:] in ("", "/")}
    warned = set()
    for path in catalog.scanned.unseen():
        if not wanted.holds(file := root / os.fsdecode(path)):
            continue
        shut = next(filter(closed.__contains__, file.parents), None)
        if shut and isinstance(closed[shut], PermissionError):
            if shut not in warned:
                log.warning(
                    "Cannot open %s (%s); its photos are kept.", shut, closed[shut].strerror
                )
            warned.add(shut)
        elif place := next(filter(file.is_relative_to, bare), disks.offline_place(file) or shut):
            listing.offline.setdefault(place, []).append(path)
            listing.anchors.update(filter(file.is_relative_to, anchors))
        else:
            continue
        listing.kept.add(path)
    catalog.scanned.keep(listing.kept)


def _anchors(root: Path, folders: Collection[str]) -> set[Path]:
    paths = map(PurePosixPath, folders)
    places = {root / part for path in paths for part in (path, *path.parents)} - {root}
    return {place for place in places if place.is_symlink() or os.path.ismount(place)}


def _no_photos(folder: Path, others: Counter[str], has_index: bool, wanted: Wanted) -> InputError:
    kinds = ", ".join(f"{n:,} {suffix or 'without suffix'}" for suffix, n in others.most_common(12))
    but = " that are not excluded" * bool(wanted.excluded)
    held = f", only kinds of file that are not read ({kinds})" if kinds else ""
    kept = "; the index was left as it is" * has_index
    return InputError(f"There are no photos in {folder}{but}{held}{kept}.")


def _note(failures: list[tuple[str, OSError]], prefix: str, name: str, error: OSError) -> None:
    failures.append((prefix + name, error))
