"""How disks differ: some ignore case, some are on a network, and some hold only placeholders."""

import os
from collections.abc import Collection
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from sketchspace.common.names import caseless

# Windows' FILE_ATTRIBUTE_RECALL_ON_DATA_ACCESS and FILE_ATTRIBUTE_OFFLINE; macOS's SF_DATALESS.
_RECALLED_ON_ACCESS, _DATALESS = 0x400000 | 0x1000, 0x40000000
_NETWORK_SYSTEMS = {
    *("nfs", "nfs4", "cifs", "smb3", "smbfs", "afpfs", "webdav", "davfs", "afs", "ceph", "lustre"),
    *("gpfs", "beegfs", "glusterfs", "sshfs", "rclone", "gvfsd-fuse", "vboxsf", "drvfs"),
}


def is_in_cloud(status: os.stat_result) -> bool:
    """Whether reading the file would download it."""
    attributes, flags = (getattr(status, name, 0) for name in ("st_file_attributes", "st_flags"))
    return bool(attributes & _RECALLED_ON_ACCESS or flags & _DATALESS)


def is_at_hand(file: Path) -> bool:
    """Whether it is there, and can be read without a download."""
    with suppress(OSError, ValueError):
        return not is_in_cloud(file.stat())
    return False


def is_on_network(folder: Path) -> bool:
    return _is_on_network(Path(os.path.realpath(folder)), folder.stat().st_dev)


@lru_cache(maxsize=256)
def _is_on_network(folder: Path, device: int) -> bool:
    """Another `device` means that something else was mounted there."""
    import psutil

    if folder.drive.startswith("\\\\"):
        return True
    holders = [d for d in psutil.disk_partitions(all=True) if folder.is_relative_to(d.mountpoint)]
    for disk in sorted(holders, key=lambda disk: len(disk.mountpoint))[-1:]:
        # Windows marks a mapped drive, and WSL names Windows' disks among the options.
        is_marked = "remote" in disk.opts.split(",") or "aname=drvfs" in disk.opts
        return is_marked or disk.fstype.removeprefix("fuse.") in _NETWORK_SYSTEMS
    return False


def respelled(path: Path, known: Collection[Path] = ()) -> Path:
    """A whole path with the case and accents of the `known` paths, or else of the disk.

    Where the disk tells two spellings apart, they stay apart.
    """
    steps, spelled = {step for one in known for step in (one, *one.parents)}, Path(path.anchor)
    for name in path.parts[1:]:
        names = sorted(step.name for step in steps if step.parent == spelled)
        spelled /= _among(names, spelled, name) or _among(_listed(spelled), spelled, name) or name
    return spelled


def _among(names: list[str], parent: Path, name: str) -> str | None:
    if name in names:
        return name
    for other in (other for other in names if caseless(other) == caseless(name)):
        with suppress(OSError):
            if (parent / other).samefile(parent / name):
                return other
    return None


def _listed(folder: Path) -> list[str]:
    with suppress(OSError):
        return os.listdir(folder)  # noqa: PTH208
    return []
