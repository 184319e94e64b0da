"""The pictures that are measured on: the gallery's photos, and sketches searched among them."""

import filecmp
import logging
import os
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sketchspace.common.arguments import as_path
from sketchspace.common.types import Array, PathLike
from sketchspace.common.work import blas_threads_for
from sketchspace.datasets.layout import originals
from sketchspace.datasets.pairs import Pair, labels_of
from sketchspace.errors import InputError
from sketchspace.features.blocks import Rows, as_stored, firsts, stacked
from sketchspace.features.describe import Describer, File, photo_rows
from sketchspace.imaging.io.folders import names_in
from sketchspace.imaging.sources import PHOTO_SUFFIXES, Loaded, naming, only_drawing
from sketchspace.model.examples import PseudoSketches, sample_order
from sketchspace.model.learning import learn_shared, with_own_hubs
from sketchspace.model.model import Model
from sketchspace.model.projection import SKETCHES, Projection
from sketchspace.model.protocol import Ranking
from sketchspace.search.ranking import any_busy, photo_scores
from sketchspace.search.sketch_query import described_sketches

log = logging.getLogger("sketchspace")


class Photos(NamedTuple):
    """Distinct photos, those of the pairs first. `of_pairs` and `of_gallery` are places among them.

    Files with the same bytes are one photo, since a copy of the right photo is no wrong answer.
    """

    files: list[Path]
    digests: list[bytes]
    regions: list[Rows]
    labels: Array | None
    of_pairs: Array
    of_gallery: Array

    @classmethod
    def read(cls, pairs: Sequence[Pair], gallery: Sequence[Path], describer: Describer) -> "Photos":
        """A pair's photo must be readable. One that is only in the gallery is skipped if not."""
        paired = list(dict.fromkeys(pair.photo for pair in pairs))
        read = dict(zip(paired, zip(*describer.photos(paired), strict=True), strict=True))
        original = originals(paired)
        if twins := [file for file in paired if read[file][0] != read[original[file]][0]]:
            log.warning(
                "%d photos repeat another, as %s does %s. No split parts them, but each is a wrong "
                "answer to the other's sketches; list only one rendering.",
                *(len(twins), twins[0], original[twins[0]]),
            )
        others = [file for file in gallery if file not in read]
        rows = describer.each(photo_rows, others, "Reading photos")
        for file, row in zip(others, rows, strict=True):
            if row.regions is None:
                log.warning("Skipped %s: %s.", file, row.problem)
            else:
                read[file] = row.digest, as_stored(row.regions, describer.reader.blocks)
        first: dict[bytes, Path] = {}
        for file, (digest, _) in read.items():
            first.setdefault(digest, file)
        place, files = {digest: n for n, digest in enumerate(first)}, list(first.values())
        of_pairs = np.array([place[read[pair.photo][0]] for pair in pairs])
        of_gallery = np.unique([place[read[f][0]] for f in gallery if f in read]).astype(int)
        regions = [read[file][1] for file in files]
        return cls(
            files, list(first), regions, _labels(pairs, of_pairs, files), of_pairs, of_gallery
        )

    def without(self, labels: Sequence[str]) -> "Photos":
        """Less the unpaired photos of those classes, which a zero-shot gallery must not hold."""
        kept = np.union1d(self.of_pairs, np.flatnonzero(~np.isin(np.asarray(self.labels), labels)))
        files, digests, regions = ([each[n] for n in kept] for each in self[:3])
        return Photos(
            files, digests, regions, np.asarray(self.labels)[kept], self.of_pairs, kept[:0]
        )


class Searched(NamedTuple):
    """(sketches, photos) `scores`, and each sketch's blocks as it was `drawn`."""

    projection: Projection
    scores: Array
    drawn: Rows

    def rankings(self, whole: int, paired: int) -> list[Ranking]:
        """Both directions: of the first `whole` sketches, and the first `paired` photos."""
        sketches = {name: rows[:whole] for name, rows in self.drawn.items()}
        penalties = self.projection.with_offsets(sketches, SKETCHES)[:, -1]
        back = self.scores[:whole, :paired].T - penalties
        return [Ranking.of(self.scores, whole), Ranking.of(back)]


def searched(
    model: Model | None,
    describer: Describer,
    sketches: Sequence[File | Loaded],
    files: Sequence[File],
    digests: Sequence[bytes],
    photos: Sequence[Rows],
) -> Searched:
    """What `search` would find in an index of these photos, with that model or with no pairs."""
    pseudo = partial(PseudoSketches.made, describer, files, digests, photos)
    with blas_threads_for(len(photos)):
        if model and model.training["pairs"]:
            sample = [photos[row] for row in sample_order(digests)]
            projection = with_own_hubs(model.projection.adapted(sample), pseudo)
        else:
            projection = learn_shared(describer.reader, None, pseudo())  # type: ignore[arg-type]
    parts, drawn = [], []
    read = partial(described_sketches, may_be_several=any_busy(photos))
    for sketch in describer.each(read, sketches, "Reading sketches"):
        parts.append(sketch.part(projection))
        drawn.append(firsts(sketch.poses[:1]))
    return Searched(projection, photo_scores(projection, parts, photos), stacked(drawn))


def gallery_files(gallery: PathLike | None, pairs: Sequence[Pair]) -> list[Path]:
    """The folder's photos. Of several renderings of one, only the first or the paired one."""
    if gallery is None:
        return []
    folder = as_path(gallery, "The gallery").absolute()
    if not (found := [folder / name for name in names_in(folder, PHOTO_SUFFIXES)]):
        raise InputError(f"There are no photos in {folder}.")
    paired = (pair.photo for pair in pairs if isinstance(pair.photo, Path))
    first = originals([*filter(os.path.isfile, paired), *found])
    if repeated := [
        file for file in found if file != first[file] and not filecmp.cmp(file, first[file])
    ]:
        log.warning(
            "%d photos of the gallery repeat another, as %s does %s, and are left out.",
            *(len(repeated), repeated[0], first[repeated[0]]),
        )
    return list(dict.fromkeys(first[file] for file in found))


def stages_of(sketch: File) -> Iterator[Loaded]:
    """The sketch after each of its strokes but the last."""
    with naming(sketch):
        if not isinstance(strokes := only_drawing(sketch), list):
            raise InputError("--partial needs its strokes in order, as ndjson, and not a picture")
    return (Loaded(str(sketch), strokes[:count]) for count in range(1, len(strokes)))


def _labels(pairs: Sequence[Pair], of_pairs: Array, files: list[Path]) -> Array | None:
    """A photo in no pair has the label of the paired photos in its folder, or the folder's name."""
    if (labels := labels_of(pairs)) is None:
        return None
    known = [labels[row] for row in np.unique(of_pairs, return_index=True)[1]]
    folders = [file.resolve().parent if isinstance(file, Path) else Path() for file in files]
    of_folder: dict[Path, set[str]] = {}
    for folder, label in zip(folders, known, strict=False):
        of_folder.setdefault(folder, set()).add(label)
    others = folders[len(known) :]
    guessed = [min(of_folder[f]) if len(of_folder.get(f, ())) == 1 else f.name for f in others]
    return np.array(known + guessed)
