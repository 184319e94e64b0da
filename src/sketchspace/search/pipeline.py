"""The one path of every search: filter, candidates, fuse, collapse."""

import json
import os
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sketchspace.common.types import Array
from sketchspace.imaging.boxes import around, rounded
from sketchspace.search import filtering
from sketchspace.search.candidates import Candidates
from sketchspace.search.products import Display
from sketchspace.search.query import Hit, Hits, Query
from sketchspace.search.snapshot import Snapshot
from sketchspace.search.stacks import Stacks
from sketchspace.store.catalog.catalog import Catalog
from sketchspace.store.catalog.vectors import Place

_WIDENING = 4


def search(catalog: Catalog, snapshot: Snapshot, query: Query) -> Hits:
    """A page of products, and of photos that show none. Equal scores are ordered by region."""
    candidates, needed = Candidates(catalog, snapshot, query), query.offset + query.k
    among = candidates.among
    stacks = None
    if query.stack:
        stacks = snapshot.kept("stacks", lambda: Stacks(catalog.folder, catalog.details.looks()))
    allowed = snapshot.regions if among is None else among.count
    regions_a_result = -(-snapshot.regions // (snapshot.products or snapshot.photos))
    count = min((needed + len(query.without)) * min(regions_a_result, 8), allowed)
    # Many regions may turn out to be one result, so the net widens until it holds enough.
    while count:
        ids, scores, bounds = candidates.best(count)
        close, floor = _leading(bounds, count, sum(part.reach for part in query.parts))
        places = catalog.vectors.places(ids[close], query.filter.of_photos)
        places = [p for p in places if _may_be_found(p, query, candidates)]
        if not query.first and (lookups := [part for part in query.parts if part.is_lookup]):
            found = np.array([part.gains(places) for part in lookups]).sum(axis=0)
            places = [place for place, gain in zip(places, found, strict=True) if gain]
        totals = scores[close][[place.position for place in places]]
        for part in query.parts:
            totals += part.gains(places)
        best = _collapse(places, totals, floor, needed, stacks)
        if len(best) == needed or count == allowed:
            variants = None if among is None else among.variants
            masks = variants, filtering.coloured(catalog, snapshot, query.words)
            narrowing = [mask for mask in masks if mask is not None]
            display = Display(catalog, narrowing, query.codes, query.language)
            hits = [
                _hit(
                    catalog,
                    query,
                    score,
                    place,
                    display,
                    candidates.boxes(int(ids[close[place.position]])),
                )
                for score, place in best[query.offset :]
            ]
            page = Hits(_stacked(catalog, query, hit, stacks) if stacks else hit for hit in hits)
            page.weak = bool(best) and candidates.are_weak
            return page
        count = min(_WIDENING * count, allowed)
    return Hits()


def _leading(bounds: Array, count: int, reach: float) -> tuple[Array, float]:
    """The positions of the best, in order, and the score below which others might be missing.

    The parts' gains are at most their `reach`, so nothing further behind can come up to that floor.
    """
    if count >= len(bounds):
        return np.arange(len(bounds)), -np.inf
    floor = np.partition(bounds, -count)[-count]
    close = bounds >= floor - reach
    if not reach:  # A filter alone leaves every score equal.
        close[np.flatnonzero(bounds == floor)[count:]] = False
    return np.flatnonzero(close), float(floor)


def _may_be_found(place: Place, query: Query, candidates: Candidates) -> bool:
    if place.digest in query.without or place.product in query.without_products:
        return False
    return candidates.among is None or candidates.among.admits(place.product)


def _collapse(
    places: Sequence[Place], totals: Array, floor: float, needed: int, stacks: Stacks | None
) -> list[tuple[float, Place]]:
    """Each photo's best region, and then each product's or stack's best photo."""
    scored = zip(totals.tolist(), places, strict=True)
    best: dict[bytes | int, tuple[float, Place]] = {}
    for score, place in sorted(
        scored, key=lambda p: (-p[0], p[1].position, p[1].path, p[1].product)
    ):
        if score < floor - 1e-6 or len(best) == needed:
            break
        photo = stacks.of(place.path)[0] if stacks else place.path
        best.setdefault(photo if place.product is None else place.product, (score, place))
    return list(best.values())


def _stacked(catalog: Catalog, query: Query, hit: Hit, stacks: Stacks) -> Hit:
    own = os.fsencode(hit.path)
    others = (path for path in stacks.of(own) if path != own)
    paths = [own, *catalog.details.passing(others, query.filter.of_photos)]
    return replace(hit, stack=tuple(map(os.fsdecode, paths)), largest=stacks.largest(paths))


def _hit(
    catalog: Catalog,
    query: Query,
    score: float,
    place: Place,
    display: Display,
    boxes: Array | None,
) -> Hit:
    path, photo = os.fsdecode(place.path), place.digest.hex()
    boxes = place.box[None] if boxes is None else boxes
    product = None
    if place.product is not None and place.record is not None:
        record = json.loads(place.record)
        product, suited = display.shown(place.product, record, photo, bool(query.first))
        for entry in catalog.photos.with_id(suited)[:1] if suited != photo else ():
            path, photo = entry.path, entry.id
            boxes = catalog.vectors.of_photo(entry.content)[0][[0] * len(boxes)]
    each = tuple(map(rounded, boxes)) if query.first and query.first.thing_count else ()
    return Hit(path, score, photo, rounded(around(boxes)), product, boxes=each)
