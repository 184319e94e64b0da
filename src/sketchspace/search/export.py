"""What may leave an index for other programs: its items, and its vectors."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sketchspace.common.types import Array
from sketchspace.features.blocks import SKETCH
from sketchspace.imaging.sources import SketchSource
from sketchspace.model.model import read_sketch
from sketchspace.model.scoring import Poses
from sketchspace.search import filtering
from sketchspace.search.query import Filter
from sketchspace.search.results import Item
from sketchspace.search.snapshot import Snapshot
from sketchspace.store.catalog.catalog import Catalog
from sketchspace.store.catalog.items import ItemRow, from_json


@dataclass(frozen=True)
class Vectors:
    """A row for each region of each item's photos. An item scores as its best row.

    Attributes:
        vectors: The rows, as float32. Each ends in the region's hub penalty, and a 1.
        keys: Each row's item.
        paths: Each row's photo.
        boxes: Each row's bounding box in that photo: x, y, width and height, as fractions.
        fingerprint: That of the model. Vectors of two fingerprints cannot be compared.
    """

    vectors: Array
    keys: list[str]
    paths: list[str]
    boxes: Array
    fingerprint: str


def items(catalog: Catalog, snapshot: Snapshot, asked: Filter) -> list[Item]:
    """In the order of their keys."""
    among, found = filtering.allowed(catalog, snapshot, asked), list[Item]()
    photos: dict[int, list[str]] = {}
    for number, path, digest in catalog.items.members(asked.of_photos):
        if among is not None and not among.admits(number):
            continue
        if number is None:
            found.append(_of_photo(catalog, path, digest.hex()))
        else:
            photos.setdefault(number, []).append(digest.hex())
    found += (item_of(catalog, catalog.items.get(number), ids) for number, ids in photos.items())
    return sorted(found, key=lambda item: item.key)


def item_of(catalog: Catalog, row: ItemRow, photos: Sequence[str]) -> Item:
    texts = catalog.items.texts_in("", row.number)
    return Item(
        row.key, photos, texts.title if texts else "", from_json(row.record).get("fields", {})
    )


def vectors(catalog: Catalog, snapshot: Snapshot) -> Vectors:
    ids, rows = catalog.vectors.read(snapshot.ids(catalog))
    places = catalog.vectors.places(ids)
    paths = [catalog.folders.shown(place.path) for place in places]
    rows = rows[[place.position for place in places]]
    return Vectors(
        np.column_stack([rows, np.ones(len(rows))]).astype(np.float32),
        [place.item.key if place.item else path for place, path in zip(places, paths, strict=True)],
        paths,
        np.array([place.box for place in places], np.float32).reshape(-1, 4),
        snapshot.model.fingerprint,
    )


def query_vectors(catalog: Catalog, snapshot: Snapshot, sketch: SketchSource, exact: int) -> Array:
    """The sketch's poses, and then the blends of them that its `exact` best photos match best.

    A search scores a region by a soft maximum over the poses. That is the largest dot product with
    any blend of the poses, if each blend's last value holds the entropy of its weights.
    """
    projection = snapshot.model.projection
    (rows,) = snapshot.model.extractor.poses([read_sketch(sketch)])
    poses = Poses.of(projection.sketches(rows), projection.pose_rule)
    probes, sharpness = poses.with_offset(), poses.rule.sharpness
    blends = np.eye(len(probes))
    if exact and snapshot.regions:
        ids = snapshot.ids(catalog)
        if snapshot.fast:
            ids = np.unique(snapshot.shortlist(catalog, poses, exact, None))
        else:
            scores = poses.softest(snapshot.matrix(catalog, SKETCH).dot(probes))
            runs = snapshot.runs(catalog)
            is_best = scores == runs.spread(runs.best(scores))
            ids = ids[is_best][np.argsort(-scores[is_best])[:exact]]
        similarities = probes @ catalog.vectors.read(ids)[1].T - poses.penalties
        weights = np.exp(sharpness * (similarities - similarities.max(axis=0))).T
        blends = np.vstack([blends, weights / weights.sum(axis=1, keepdims=True)])
    entropy = -(blends * np.log(np.maximum(blends, 1e-30))).sum(axis=1)
    constant = (entropy - np.log(np.sum(poses.penalties == 0))) / sharpness
    return np.column_stack([blends @ probes, constant - blends @ poses.penalties[:, 0]]).astype(
        np.float32
    )


def _of_photo(catalog: Catalog, path: bytes, photo: str) -> Item:
    key, detail = catalog.folders.shown(path), catalog.details.at(path)
    if detail is None:
        return Item(key, [photo])
    lines = [json.loads(detail.name), *json.loads(detail.keywords), detail.caption]
    return Item(key, [photo], "\n".join(filter(None, lines)), detail.fields)
