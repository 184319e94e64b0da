"""What a study runs on: two views with paired rows, from pictures or from feature files."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sketchspace.common.arrays import distinct_rows
from sketchspace.common.types import Array
from sketchspace.datasets.feature_files import read_features, read_labels
from sketchspace.datasets.pairs import Pair, labels_of, require_files
from sketchspace.errors import InputError
from sketchspace.features.describe import Describer
from sketchspace.features.extractor import main_rows

_DEFAULT_TEST_SHARE = 0.3
_FEWEST_TRAINING_GROUPS = 6


@dataclass(frozen=True)
class Views:
    """Rows of one group have the same row of `b`: they are sketches of one photo."""

    a: Array
    b: Array
    groups: Array
    labels: Array | None
    shared_space: bool

    def where(self, mask: Array) -> "Views":
        labels = None if self.labels is None else self.labels[mask]
        return Views(self.a[mask], self.b[mask], self.groups[mask], labels, self.shared_space)

    def gallery_rows(self) -> Array:
        """The first row of each group."""
        return np.unique(self.groups, return_index=True)[1]

    def fingerprint(self) -> str:
        digest = hashlib.sha256(repr((self.a.shape, self.shared_space)).encode())
        for array in (self.a, self.b, self.groups, self.labels):
            digest.update(b"" if array is None else array.tobytes())
        return digest.hexdigest()


def from_pairs(pairs: Sequence[Pair], describer: Describer) -> Views:
    """Describe every pair, whatever its split."""
    require_files(pairs)
    labels = labels_of(pairs)
    files = {photo: row for row, photo in enumerate(dict.fromkeys(pair.photo for pair in pairs))}
    groups = np.array([files[pair.photo] for pair in pairs])
    photos = main_rows(describer.photos(list(files))[1])[groups]
    stages = describer.sketches([pair.sketch for pair in pairs], unfinished=False)[1]
    return Views(
        np.vstack(stages), photos, groups, None if labels is None else np.array(labels), True
    )


def from_files(files: tuple[str, str], labels: str | None, separate_spaces: bool) -> Views:
    """Read two feature files. Equal rows of the second count as one photo."""
    a, b = map(read_features, files)
    if len(a) != len(b):
        hint = "; if samples are columns, transpose them" if a.shape[1] == b.shape[1] else ""
        raise InputError(f"The views have {len(a)} and {len(b)} rows, but must be paired{hint}.")
    names = None if labels is None else read_labels(labels, len(a))
    return Views(a, b, distinct_rows(b)[1], names, a.shape[1] == b.shape[1] and not separate_spaces)


def tested_groups(views: Views, pairs: Sequence[Pair], share: float | None) -> int:
    """How many photos each split tests on: as many as the pairs' own split, if they have one."""
    total = len(views.gallery_rows())
    if share is not None and not 0 < share < 1:
        raise InputError(f"The test share must lie between 0 and 1, not {share}.")
    listed = len({pair.photo for pair in pairs if pair.split == "test"})
    as_listed = share is None and 0 < listed < total
    count = listed if as_listed else round((share or _DEFAULT_TEST_SHARE) * total)
    if count < 2 or total - count < _FEWEST_TRAINING_GROUPS:
        raise InputError(
            f"A study needs {_FEWEST_TRAINING_GROUPS} photos to train on and 2 to test on, "
            f"but this would have {total - count} and {count}."
        )
    return count


def held_out_rows(views: Views, count: int, seed: int, repeat: int) -> Array:
    """The test rows of one split. They do not depend on how many repeats there are."""
    order = np.random.default_rng([seed, repeat]).permutation(np.unique(views.groups))
    return np.isin(views.groups, order[:count])
