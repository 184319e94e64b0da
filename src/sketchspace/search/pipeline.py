"""The one path of every search: filter, candidates, fuse, collapse."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from sketchspace.common.types import Array
from sketchspace.imaging.boxes import around, rounded
from sketchspace.search.candidates import Candidates
from sketchspace.search.hooks import Hooks
from sketchspace.search.parts import Contribution
from sketchspace.search.query import Query
from sketchspace.search.results import Hit, Hits, Reason
from sketchspace.search.snapshot import Snapshot
from sketchspace.store.catalog.catalog import Catalog
from sketchspace.store.catalog.items import from_json
from sketchspace.store.catalog.vectors import Place

_WIDENING = 4


def search(catalog: Catalog, snapshot: Snapshot, query: Query, hooks: Sequence[Hooks] = ()) -> Hits:
    """A page of items. Equal scores are ordered by region."""
    candidates, needed = Candidates(catalog, snapshot, query), query.offset + query.k
    allowed = snapshot.regions if candidates.among is None else candidates.among.count
    regions_a_result = -(-snapshot.regions // (snapshot.items or snapshot.photos))
    count = min((needed + len(query.without_photos)) * min(regions_a_result, 8), allowed)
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
        best = _collapse(places, totals, floor, needed, hooks)
        if len(best) == needed or count == allowed:
            hits = Hits()
            for score, place in best[query.offset :]:
                region = int(ids[close[place.position]])
                hit = _hit(catalog, query, score, place, candidates.boxes(region))
                if query.explain:
                    hit = replace(hit, reasons=_reasons(candidates, query, region, place))
                for own in hooks:
                    hit = own.decorate(hit, place, query)
                hits.append(hit)
            hits.notices += candidates.notices if best else []
            return hits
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
    item = place.item and place.item.number
    if place.digest in query.without_photos or item in query.without_items:
        return False
    return candidates.among is None or candidates.among.admits(item)


def _collapse(
    places: Sequence[Place], totals: Array, floor: float, needed: int, hooks: Sequence[Hooks]
) -> list[tuple[float, Place]]:
    """Each photo's best region, and then each item's or group's best photo."""
    scored = zip(totals.tolist(), places, strict=True)
    best: dict[Hashable, tuple[float, Place]] = {}
    for score, place in sorted(scored, key=lambda p: (-p[0], p[1].position, p[1].path, p[1].item)):
        if score < floor - 1e-6 or len(best) == needed:
            break
        groups = [place.item.number] if place.item else (own.group(place) for own in hooks)
        best.setdefault(next(filter(None, groups), place.path), (score, place))
    return list(best.values())


def _hit(catalog: Catalog, query: Query, score: float, place: Place, boxes: Array | None) -> Hit:
    path, boxes = catalog.folders.shown(place.path), place.box[None] if boxes is None else boxes
    each = tuple(map(rounded, boxes)) if query.first and query.first.object_count else ()
    key, fields = path, {}
    if place.item:
        key, fields = place.item.key, from_json(place.item.record).get("fields", {})
    box = rounded(around(boxes))
    return Hit(path, score, place.digest.hex(), box, boxes=each, key=key, fields=fields)


def _reasons(candidates: Candidates, query: Query, region: int, place: Place) -> tuple[Reason, ...]:
    given, boxes = candidates.contributions(region)
    for part in query.parts:
        if gain := float(np.sum(part.gains([place]))):
            given.append(Contribution(part.name or "text", gain))
    total, reasons = sum(abs(one.score) for one in given) or 1, []
    for one in given:
        # Alone, a score is no z-score, and its sign says nothing.
        share = one.score / total if len(given) > 1 else 1
        reasons.append(reason := Reason(part=one.name, share=round(share, 3)))
        if one.region is not None:
            reason["box"] = list(rounded(boxes[one.region]))
        if one.thing is not None:
            reason["thing"] = one.thing
    return tuple(reasons)
