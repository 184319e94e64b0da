"""The one path of every search: filter, candidates, fuse, collapse."""

import json
import os
from collections.abc import Sequence

import numpy as np

from sketchspace.common.types import Array
from sketchspace.model.scoring import pose_scores
from sketchspace.model.tags import TAG_WEIGHT, tag_scores
from sketchspace.search.query import Hit, Query
from sketchspace.search.snapshot import Snapshot
from sketchspace.store.catalog import Catalog
from sketchspace.store.vectors import Place

_CANDIDATES_WITH_TAGS = 2000
_WIDENING = 4


def search(catalog: Catalog, snapshot: Snapshot, query: Query) -> list[Hit]:
    """The best `k` products, and photos that show none. Equal scores are ordered by path."""
    among = catalog.vectors.ids(query.conditions) if query.conditions else None
    allowed = catalog.state["regions"] if among is None else len(among)
    regions_a_photo = -(-catalog.state["regions"] // catalog.state["photos"])
    count = min((query.k + (query.without is not None)) * regions_a_photo, allowed)
    # Many regions may turn out to be one result, so the net widens until it holds enough.
    while count:
        wanted = max(count, _CANDIDATES_WITH_TAGS * bool(query.tags))
        ids, vectors = snapshot.candidates(catalog, query.poses, wanted, among)
        scores = pose_scores(query.poses, vectors)
        floor = np.partition(scores, -count)[-count] if count < len(scores) else -np.inf
        # Tags add at most their weight, so nothing further behind can reach the floor.
        close = scores >= floor - TAG_WEIGHT * bool(query.tags)
        places = catalog.vectors.places(ids[close], query.conditions)
        totals = _fuse(query, scores[close], places)
        hits = _collapse(query, places, totals, floor)
        if len(hits) == query.k or count == allowed:
            return hits
        count = min(_WIDENING * count, allowed)
    return []


def _fuse(query: Query, scores: Array, places: Sequence[Place]) -> Array:
    totals: Array = scores[[place.position for place in places]]
    if query.tags:
        totals += TAG_WEIGHT * tag_scores(query.tags, [place.tags.split() for place in places])
    return totals


def _collapse(query: Query, places: Sequence[Place], totals: Array, floor: float) -> list[Hit]:
    """Each photo's best region, and then each product's best photo."""
    ranked = sorted(zip(totals.tolist(), places, strict=True), key=lambda p: (-p[0], p[1].path))
    best: dict[bytes | int, Hit] = {}
    for score, place in ranked:
        if score < floor or len(best) == query.k:
            break
        key = place.path if place.product is None else place.product
        if key not in best and place.digest != query.without:
            x, y, width, height = (round(value, 4) for value in place.box.tolist())
            product = None if place.record is None else json.loads(place.record)
            path = os.fsdecode(place.path)
            best[key] = Hit(path, score, place.digest.hex(), (x, y, width, height), product)
    return list(best.values())
