"""Score calibration between stages, so that unrefined photos compete with refined ones.

Fewer blocks give a narrower spread of scores, so such photos would seldom come first. Some refined
photos are therefore embedded both ways, and for each query, one scale is laid on the other.
"""

import numpy as np

from sketchspace.common.types import Array
from sketchspace.features.blocks import WORDS
from sketchspace.search.parts import Term
from sketchspace.search.snapshot import Snapshot
from sketchspace.store.catalog.catalog import Catalog

_FEWEST_PHOTOS, _MOST_PHOTOS, _MOST_REGIONS = 8, 256, 512
_BEST_SHARE = 0.02


def calibrated(catalog: Catalog, snapshot: Snapshot, term: Term, scores: Array) -> Array:
    """Words come with the second stage, so a region without them has only the first."""
    has_stages = any(block.stage for block in snapshot.model.extractor.learned)
    if not (has_stages and WORDS in snapshot.spaces and (quick := snapshot.unread(catalog)).any()):
        return scores
    if not snapshot.of_model.get("both ways"):
        snapshot.of_model["both ways"] = _both_ways(catalog, snapshot)
    if not (samples := snapshot.of_model["both ways"]):
        return scores
    (mean, lead), (quick_mean, quick_lead) = (
        _scale(term.scores(term.probes @ s.T)) for s in samples
    )
    return np.where(quick, mean + (scores - quick_mean) * lead / quick_lead, scores)


def _scale(scores: Array) -> tuple[float, float]:
    """The mean, and how far the best stand above it."""
    best = np.sort(scores)[-max(round(_BEST_SHARE * len(scores)), _FEWEST_PHOTOS // 2) :]
    return float(scores.mean()), max(float(best.mean() - scores.mean()), 1e-6)


def _both_ways(catalog: Catalog, snapshot: Snapshot) -> list[Array]:
    """The same regions, embedded with all their blocks, and with those of the first stage."""
    extractor, projection = snapshot.model.extractor, snapshot.model.projection
    blocks = catalog.features.blocks(extractor.up_to(1))
    contents = blocks.lowest_hashes("photos", _MOST_PHOTOS)
    if len(contents) < _FEWEST_PHOTOS:
        return []
    count = max(_MOST_REGIONS * snapshot.photos // snapshot.regions, _FEWEST_PHOTOS)
    photos = [blocks.regions(content.id) for content in contents[:count]]
    first = {block.name for block in extractor.up_to(0).made}
    stripped = [{name: photo[name] for name in first & photo.keys()} for photo in photos]
    return [projection.gallery(photos), projection.gallery(stripped)]
