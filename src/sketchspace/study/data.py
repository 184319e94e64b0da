"""What a study runs on: two views with paired rows, from pictures or from feature files."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from sketchspace.common.arrays import distinct_rows
from sketchspace.common.types import Array
from sketchspace.datasets.pairs import Pair, labels_of, require_files
from sketchspace.datasets.views import Source, read_views
from sketchspace.features.blocks import firsts, joined
from sketchspace.features.describe import Describer

FEATURE_VERSIONS = {"shape": 1, "deep": 1}
"""Later versions take quicker, coarser ways, and a study must get the same numbers anywhere."""


@dataclass(frozen=True)
class Views:
    """Rows of one group have the same row of `b`: they are sketches of one photo.

    `labels` is a vector, or a boolean matrix if a row may have several.
    """

    a: Array
    b: Array
    groups: Array
    labels: Array | None
    shared_space: bool
    ids: dict[str, list[str]] = field(default_factory=dict)

    def where(self, mask: Array) -> "Views":
        labels = None if self.labels is None else self.labels[mask]
        return Views(self.a[mask], self.b[mask], self.groups[mask], labels, self.shared_space)

    def gallery_rows(self) -> Array:
        """The first row of each group."""
        return np.unique(self.groups, return_index=True)[1]

    def classes(self) -> Array | None:
        """One label a row. Of a row's several, that is the rarest."""
        if self.labels is None or self.labels.ndim == 1:
            return self.labels
        rarity = np.where(self.labels, self.labels.sum(axis=0), np.inf)
        return np.where(self.labels.any(axis=1), rarity.argmin(axis=1), -1)

    def fingerprint(self) -> str:
        digest = hashlib.sha256(repr((self.a.shape, self.shared_space)).encode())
        for array in (self.a, self.b, self.groups, self.labels):
            digest.update(b"" if array is None else array.tobytes())
        return digest.hexdigest()


def from_pairs(pairs: Sequence[Pair], describer: Describer) -> Views:
    """Describe every pair, whatever its split. Files with the same bytes are one photo."""
    require_files(pairs)
    labels = labels_of(pairs)
    files = {photo: row for row, photo in enumerate(dict.fromkeys(pair.photo for pair in pairs))}
    rows = np.array([files[pair.photo] for pair in pairs])
    digests, photos = describer.photos(list(files))
    numbers: dict[bytes, int] = {}
    groups = np.array([numbers.setdefault(digest, len(numbers)) for digest in digests])[rows]
    stages = describer.sketches([pair.sketch for pair in pairs], unfinished=False)[1]
    names = None if labels is None else np.array(labels)
    a, b = (joined(firsts(side), describer.reader.learned) for side in (stages, photos))
    return Views(a, b[rows], groups, names, True)


def from_views(views: tuple[Source, Source], labels: Source | None, separate_spaces: bool) -> Views:
    """From feature files or arrays. Equal rows of the second view count as one photo."""
    a, b, names = read_views(views, labels)
    shared = a.values.shape[1] == b.values.shape[1] and not separate_spaces
    return Views(a.values, b.values, distinct_rows(b.values)[1], names, shared, b.ids | a.ids)
