"""The paper's two public sets: download, verify, and derive `pairs.csv`."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from sketchspace.common.files import cache_folder, write_atomically
from sketchspace.common.tables import csv_bytes
from sketchspace.common.types import PathLike
from sketchspace.common.work import Progress, ordered_map, silent
from sketchspace.errors import InputError, StorageError

CREDIT = (
    'QMUL Shoe-V1 and Chair-V1: Yu et al., "Sketch Me That Shoe", CVPR 2016. '
    "The sets state no licence, so do not redistribute them or models trained on them."
)
_PINNED = (
    "https://raw.githubusercontent.com/lyd911/Deep_SBIR_tf/"
    "c157a490e14b9080acd5f08e69986c0230b3aec8/data"
)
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
    progress: Progress = silent,
) -> Path:
    """Download `shoes` or `chairs`, and return the folder, which is ready to use as PAIRS.

    `mirror` is a URL that holds `shoes/` and `chairs/`. Files already there are kept.
    """
    if name not in SETS:
        raise InputError(f"There is no data set named {name!r}; choose {' or '.join(SETS)}.")
    chosen = SETS[name]
    root = cache_folder() / "datasets" / name if folder is None else Path(folder)
    base = f"{(mirror or _PINNED).rstrip('/')}/{name}"
    files = chosen.files()
    digest = hashlib.sha256()
    with ThreadPoolExecutor(8) as pool:
        parts = ordered_map(lambda file: _download(f"{base}/{file}", root / file), files, pool)
        for done, part in enumerate(parts, start=1):
            digest.update(part)
            progress(f"Fetching {name}", done, len(files))
    if digest.hexdigest() != chosen.sha256:
        raise StorageError(f"The files in {root} fail their checksum; delete them and fetch again.")
    rows = [("sketch", "photo", "label", "split", "tags")]
    tagged = zip(chosen.pairs(), chosen.tags(root / _PHOTO_ATTRIBUTES), strict=True)
    for (sketch, photo, split), tags in tagged:
        label = next(label for needed, label in chosen.rules if set(needed.split()) <= set(tags))
        rows.append((sketch, photo, label, split, " ".join(tags)))
    write_atomically(root / "pairs.csv", csv_bytes(rows))
    return root


def _download(url: str, path: Path) -> bytes:
    """Fetch a file unless it is there already, and return its digest."""
    import pooch

    pooch.get_logger().setLevel("WARNING")
    try:
        pooch.retrieve(url, None, fname=path.name, path=path.parent)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot fetch {url} ({type(error).__name__}).") from None
    return hashlib.sha256(path.read_bytes()).digest()
