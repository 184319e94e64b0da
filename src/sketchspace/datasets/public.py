"""The paper's two public sets: download, verify, and derive `pairs.csv`."""

import hashlib
import io
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from sketchspace.common.downloads import download, session
from sketchspace.common.files import cache_folder, write_atomically
from sketchspace.common.outputs import Outputs
from sketchspace.common.tables import csv_bytes
from sketchspace.common.types import PathLike
from sketchspace.common.work import Progress, ordered_map, silent
from sketchspace.errors import InputError, StorageError

CREDIT = (
    'QMUL Shoe-V1 and Chair-V1: Yu et al., "Sketch Me That Shoe", CVPR 2016. '
    "The sets state no licence, so do not redistribute them or models trained on them."
)
_PINNED = (
    "https://github.com/lyd911/Deep_SBIR_tf/archive/c157a490e14b9080acd5f08e69986c0230b3aec8.zip"
)
_MOST_BYTES = 2**30
_PHOTO_ATTRIBUTES = "annotation/image_label.mat"


@dataclass(frozen=True)
class PublicSet:
    """`sha256` covers every file's digest, in order. The first rule whose tags all hold wins."""

    train: int
    test: int
    sha256: str
    attributes: str
    rules: tuple[tuple[str, str], ...]

    def pairs(self) -> list[tuple[str, str, str]]:
        """Sketch, photo and split; photo N is row N of the attribute files."""
        splits = enumerate(["train"] * self.train + ["test"] * self.test, start=1)
        return [(f"{s}/sketches/{n}.png", f"{s}/images/{n}.jpg", s) for n, s in splits]

    def files(self) -> list[str]:
        pictures = [name for pair in self.pairs() for name in pair[:2]]
        return [_PHOTO_ATTRIBUTES, "annotation/sketch_label.mat", *pictures]

    def tags(self, attribute_file: Path) -> list[list[str]]:
        """The names of the attributes in each row of a label file."""
        from scipy.io import loadmat

        (matrix,) = (v for key, v in loadmat(attribute_file).items() if not key.startswith("__"))
        names = self.attributes.split()
        return [[name for name, has in zip(names, row, strict=True) if has] for row in matrix]


SETS = {
    "shoes": PublicSet(
        304,
        115,
        "97418f248bc61615731289a9306e23388679f709c7d5ac6e150b3187f31434a4",
        "round-toe open-toe body-ornament laces-or-vamp-ornament flat low-heel high-heel "
        "pillar-heel cone-heel slender-heel thick-heel upper-ornament no-boot ring-boot low-boot "
        "middle-boot high-boot little-open middle-open big-open sole",
        (
            ("middle-boot", "boot"),
            ("high-boot", "boot"),
            ("high-heel", "high-heel"),
            ("", "low-shoe"),
        ),
    ),
    "chairs": PublicSet(
        200,
        97,
        "71fac80546f1311fe81876082f83d7fac36d7b1a10b316835d8ae4fdb1c85354",
        "no-back half-back full-back high-back low-back arms round-seat wheels one-leg two-legs "
        "three-legs four-legs many-legs point-feet line-feet",
        (
            ("no-back", "stool"),
            ("wheels", "wheeled"),
            ("four-legs arms", "four-leg-armchair"),
            ("four-legs", "four-leg-side-chair"),
            ("one-leg", "pedestal"),
            ("", "other-base"),
        ),
    ),
}


def fetch(
    name: str,
    folder: PathLike | None = None,
    *,
    mirror: str | None = None,
    force: bool = False,
    progress: Progress = silent,
) -> Path:
    """Download a public data set. Files that are already there are kept.

    Args:
        name: `shoes` or `chairs`.
        folder: Where to put it; by default, in the cache folder.
        mirror: The URL of a folder or .zip with `shoes/` and `chairs/`.
        force: Replace another `pairs.csv` in the folder.
        progress: Called with `(task, done, total)`.

    Returns:
        The folder, which is ready to use as pairs.

    Raises:
        InputError: The name is unknown, or another `pairs.csv` is in the way.
        StorageError: The files fail their checksum.
    """
    if name not in SETS:
        raise InputError(f"There is no data set named {name!r}; choose {' or '.join(SETS)}.")
    chosen = SETS[name]
    root = cache_folder() / "datasets" / name if folder is None else Path(folder)
    source, files = mirror or _PINNED, chosen.files()
    missing = [file for file in files if not (root / file).is_file()]
    outputs = Outputs(force, root)
    for file in [*missing, "pairs.csv"] if missing else ():
        outputs.check(root / file)
    if missing:
        _download(source, name, missing, root, progress)
    digests = (hashlib.sha256((root / file).read_bytes()).digest() for file in files)
    if hashlib.sha256(b"".join(digests)).hexdigest() != chosen.sha256:
        raise StorageError(f"The files in {root} fail their checksum; delete them and fetch again.")
    rows = [("sketch", "photo", "label", "split", "tags")]
    tagged = zip(chosen.pairs(), chosen.tags(root / _PHOTO_ATTRIBUTES), strict=True)
    for (sketch, photo, split), tags in tagged:
        label = next(label for needed, label in chosen.rules if set(needed.split()) <= set(tags))
        rows.append((sketch, photo, label, split, " ".join(tags)))
    outputs.write(root / "pairs.csv", csv_bytes(rows))
    return root


def _download(source: str, name: str, files: list[str], root: Path, progress: Progress) -> None:
    def fetched(url: str) -> bytes:
        try:
            return download(client, url, _MOST_BYTES)[1]
        except InputError as error:
            raise InputError(f"Cannot fetch {url}: {error}.") from None

    def fetch_one(file: str) -> None:
        write_atomically(root / file, fetched(f"{source.rstrip('/')}/{name}/{file}"))

    with session() as client, ThreadPoolExecutor(4) as pool:
        if source.endswith(".zip"):
            return _unpack(fetched(source), source, name, files, root)
        for done, _ in enumerate(ordered_map(fetch_one, files, pool), start=1):
            progress(f"Fetching {name}", done, len(files))


def _unpack(data: bytes, url: str, name: str, files: list[str], root: Path) -> None:
    """Take the files from one archive, in which they lie under some folder `name`."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            names = sorted(archive.namelist(), key=len, reverse=True)
            members = {f"/{member}".rpartition(f"/{name}/")[2]: member for member in names}
            for file in files:
                write_atomically(root / file, archive.read(members[file]))
    except (zipfile.BadZipFile, KeyError) as error:
        raise InputError(f"{url} is not an archive of the {name} set ({error}).") from None
