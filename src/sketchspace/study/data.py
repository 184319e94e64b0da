"""Reading a study's data as two views with paired rows, from pictures or feature files."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse

from sketchspace.common.arrays import distinct_rows
from sketchspace.common.types import Array
from sketchspace.datasets.layout import originals
from sketchspace.datasets.pairs import Pair, labels_of, require_files, whole_numbers
from sketchspace.datasets.views import Source, read_views
from sketchspace.errors import InputError
from sketchspace.features.blocks import firsts, joined
from sketchspace.features.describe import Describer, sketch_rows
from sketchspace.features.extractor import Extractor
from sketchspace.features.own import Own
from sketchspace.study.pictures import Photos, stages_of

FEATURE_VERSIONS = {"shape": 1, "deep": 1}
"""Later versions take quicker, coarser ways, and a study must get the same numbers anywhere."""


class Distractors(NamedTuple):
    """Further photos to search, as rows of the second view. If `unseen`, of no trained class."""

    b: Array
    keys: Array
    labels: Array | None
    files: list[Path]
    unseen: bool = False


@dataclass(frozen=True)
class Views:
    """Rows of one group are linked by equal rows in either view, as a photo's sketches are.

    `labels` is a vector of text, or a boolean matrix if a row may have several. Unless they
    `were_text` as given, whole numbers reach a user's method as integers. Any `keys` say which
    rows of each view are equal, in place of their values.

    Views of pictures have their `pairs`, and the `extractor` that a search would take. `unfinished`
    gives a tested row's sketch after each earlier stroke.
    """

    a: Array
    b: Array
    groups: Array
    labels: Array | None
    shared_space: bool
    ids: dict[str, list[str]] = field(default_factory=dict)
    were_text: bool = False
    keys: tuple[Array, Array] | None = None
    pairs: Sequence[Pair] = ()
    extractor: Extractor | None = None
    distractors: Distractors | None = None
    unfinished: Mapping[int, Array] = field(default_factory=dict)

    def where(self, mask: Array) -> "Views":
        """Those rows alone, without the pictures."""
        labels = None if self.labels is None else self.labels[mask]
        keys = self.keys and (self.keys[0][mask], self.keys[1][mask])
        a, b, groups = self.a[mask], self.b[mask], self.groups[mask]
        return Views(a, b, groups, labels, self.shared_space, {}, self.were_text, keys)

    def others_for(self, trained: Array, tested: Array) -> Array:
        """The places of the distractors that a split searches: those that it does not test."""
        if not (self.distractors and self.keys):
            return np.empty(0, int)
        kept = ~np.isin(self.distractors.keys, self.keys[1][tested])
        if self.distractors.unseen:
            kept &= ~np.isin(np.asarray(self.distractors.labels), np.asarray(self.labels)[trained])
        return np.flatnonzero(kept)

    def tested(self, held_out: Array) -> Array:
        """The held-out rows that can be scored fairly: none of their group is in training."""
        return np.asarray(~np.isin(self.groups, self.groups[~held_out]))

    def items(self) -> tuple[list[Array], sparse.csr_array]:
        """Where each view's items first stand, and which are partners, (items of a, items of b).

        Equal rows are one item, unless their labels differ.
        """
        a, b = (_distinct(view)[1] for view in self.keys or (self.a, self.b))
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
        if more := self.distractors:
            digest.update(
                more.b.tobytes() + repr((more.unseen, np.asarray(more.labels).tolist())).encode()
            )
        return digest.hexdigest()


def class_members(labels: Array) -> dict[str, Array]:
    """A mask of each class's rows. Columns of a label matrix are numbered from 1."""
    if labels.ndim == 1:
        return {str(name): labels == name for name in np.unique(labels)}
    return {str(number): column for number, column in enumerate(labels.T, start=1)}


def from_pairs(pairs: Sequence[Pair], describer: Describer, gallery: Sequence[Path] = ()) -> Views:
    """Describe every pair, whatever its split, and the gallery."""
    require_files(pairs)
    labels, photos = labels_of(pairs), Photos.read(pairs, gallery, describer)
    drawings, stages = describer.sketches([pair.sketch for pair in pairs], unfinished=False)
    a, b = (joined(firsts(side), describer.reader.learned) for side in (stages, photos.regions))
    keys = [_distinct(view)[1] for view in (a, b)]
    if isinstance(describer.reader, Own):  # It must not gain by confusing two pictures.
        keys = [
            np.unique(list(map(bytes.hex, drawings)), return_inverse=True)[1],
            np.arange(len(b)),
        ]
    rows, first = photos.of_pairs, originals(pair.photo for pair in pairs)
    renderings = np.unique([str(first[pair.photo]) for pair in pairs], return_inverse=True)[1]
    groups = _linked(keys[0], keys[1][rows], renderings)
    views = Views(a, b[rows], groups, None if labels is None else np.array(labels), True)
    views = replace(views, keys=(keys[0], keys[1][rows]), pairs=pairs)
    if not len(more := photos.of_gallery):
        return views
    names = None if photos.labels is None else photos.labels[more]
    files = [photos.files[place] for place in more]
    return replace(views, distractors=Distractors(b[more], keys[1][more], names, files))


def with_unfinished(views: Views, tested: Array, describer: Describer) -> Views:
    rows = np.flatnonzero(tested).tolist()
    stages = {row: list(stages_of(views.pairs[row].sketch)) for row in rows}
    every = [one for some in stages.values() for one in some]
    read = describer.each(partial(sketch_rows, unfinished=False), every, "Reading strokes")
    found = [joined(one, describer.reader.learned) for _, one in read]
    ends = np.cumsum(list(map(len, stages.values())))
    parts = np.split(np.vstack([views.a[:0], *found]), ends[:-1])
    return replace(views, unfinished=dict(zip(stages, parts, strict=True)))


def alike(views: Views, first: Views) -> Views:
    """Other features of the same pictures, with the items and groups of the `first`."""
    more = views.distractors
    if more and first.distractors:
        if more.files != first.distractors.files:
            raise InputError("Some of the gallery can be read with one of the features alone.")
        more = first.distractors._replace(b=more.b)
    return replace(views, groups=first.groups, keys=first.keys, distractors=more)


def from_views(views: tuple[Source, Source], labels: Source | None, separate_spaces: bool) -> Views:
    """From feature files or arrays."""
    a, b, names = read_views(views, labels)
    shared = a.values.shape[1] == b.values.shape[1] and not separate_spaces
    were_text = not isinstance(labels, str) and isinstance(np.asarray(labels, object).flat[0], str)
    groups = _linked(a.values, b.values)
    return Views(a.values, b.values, groups, names, shared, b.ids | a.ids, were_text)


def _distinct(view: Array) -> tuple[Array, Array]:
    return distinct_rows(view + 0)  # Adding zero turns -0.0 into 0.0.


def _linked(*views: Array) -> Array:
    """Each row's group, numbered as they first appear."""
    size = len(views[0])
    twins = np.concatenate([first[item] for first, item in map(_distinct, views)])
    rows = np.tile(range(size), len(views))
    links = sparse.coo_array((np.ones(len(rows)), (rows, twins)), (size, size))
    return np.asarray(sparse.csgraph.connected_components(links, directed=False)[1], np.int64)
