"""Reading a study's data as two views with paired rows, from pictures or feature files."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import sparse

from sketchspace.common.arrays import distinct_rows
from sketchspace.common.types import Array
from sketchspace.datasets.pairs import Pair, labels_of, require_files, whole_numbers
from sketchspace.datasets.views import Source, read_views
from sketchspace.features.blocks import firsts, joined
from sketchspace.features.describe import Describer

FEATURE_VERSIONS = {"shape": 1, "deep": 1}
"""Later versions take quicker, coarser ways, and a study must get the same numbers anywhere."""


@dataclass(frozen=True)
class Views:
    """Rows of one group are linked by equal rows in either view, as a photo's sketches are.

    `labels` is a vector of text, or a boolean matrix if a row may have several. Unless they
    `were_text` as given, whole numbers reach a user's method as integers.
    """

    a: Array
    b: Array
    groups: Array
    labels: Array | None
    shared_space: bool
    ids: dict[str, list[str]] = field(default_factory=dict)
    were_text: bool = False

    def where(self, mask: Array) -> "Views":
        labels = None if self.labels is None else self.labels[mask]
        a, b, groups = self.a[mask], self.b[mask], self.groups[mask]
        return replace(self, a=a, b=b, groups=groups, labels=labels, ids={})

    def tested(self, held_out: Array) -> Array:
        """The held-out rows that can be scored fairly: none of their group is in training."""
        return np.asarray(~np.isin(self.groups, self.groups[~held_out]))

    def items(self) -> tuple[list[Array], sparse.csr_array]:
        """Where each view's items first stand, and which are partners, (items of a, items of b).

        Equal rows are one item, unless their labels differ.
        """
        a, b = _distinct(self.a)[1], _distinct(self.b)[1]
        kinds = 0 * a if self.labels is None else distinct_rows(np.c_[self.labels])[1]
        firsts = [distinct_rows(np.column_stack([view, kinds]))[0] for view in (a, b)]
        paired = sparse.csr_array((np.ones(len(a), bool), (a, b)))
        return firsts, paired[a[firsts[0]]][:, b[firsts[1]]]

    def given_labels(self) -> Array | None:
        return self.labels if self.labels is None or self.were_text else whole_numbers(self.labels)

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


def class_members(labels: Array) -> dict[str, Array]:
    """A mask of each class's rows. Columns of a label matrix are numbered from 1."""
    if labels.ndim == 1:
        return {str(name): labels == name for name in np.unique(labels)}
    return {str(number): column for number, column in enumerate(labels.T, start=1)}


def from_pairs(pairs: Sequence[Pair], describer: Describer) -> Views:
    """Describe every pair, whatever its split. Files with the same bytes are one photo."""
    require_files(pairs)
    labels = labels_of(pairs)
    files = {photo: row for row, photo in enumerate(dict.fromkeys(pair.photo for pair in pairs))}
    digests, photos = describer.photos(list(files))
    first: dict[bytes, int] = {}
    rows = [first.setdefault(digests[files[pair.photo]], files[pair.photo]) for pair in pairs]
    stages = describer.sketches([pair.sketch for pair in pairs], unfinished=False)[1]
    names = None if labels is None else np.array(labels)
    a, b = (joined(firsts(side), describer.reader.learned) for side in (stages, photos))
    b = b[rows]
    return Views(a, b, _linked(a, b), names, True)


def from_views(views: tuple[Source, Source], labels: Source | None, separate_spaces: bool) -> Views:
    """From feature files or arrays."""
    a, b, names = read_views(views, labels)
    shared = a.values.shape[1] == b.values.shape[1] and not separate_spaces
    were_text = not isinstance(labels, str) and isinstance(np.asarray(labels, object).flat[0], str)
    groups = _linked(a.values, b.values)
    return Views(a.values, b.values, groups, names, shared, b.ids | a.ids, were_text)


def _distinct(view: Array) -> tuple[Array, Array]:
    return distinct_rows(view + 0)  # Adding zero turns -0.0 into 0.0.


def _linked(a: Array, b: Array) -> Array:
    """Each row's group, numbered as they first appear."""
    size = len(a)
    twins = np.concatenate([first[item] for first, item in map(_distinct, (a, b))])
    links = sparse.coo_array((np.ones(2 * size), (np.tile(range(size), 2), twins)), (size, size))
    return np.asarray(sparse.csgraph.connected_components(links, directed=False)[1], np.int64)
