"""Words, found in the photos' names, keywords and captions."""

import math
from collections import Counter
from collections.abc import Sequence

from sketchspace.common.words import terms_of
from sketchspace.search.parts import PhotoWords
from sketchspace.search.snapshot import Snapshot
from sketchspace.store.catalog.catalog import Catalog

_MOST_TERMS = 32


def matching(catalog: Catalog, snapshot: Snapshot, text: str, fillers: Sequence[str]) -> PhotoWords:
    """A photo has the share of the words that it holds. A rare word counts for more."""
    every = list(dict.fromkeys(terms_of(text)))
    terms = tuple([term for term in every if term not in fillers] or every)[:_MOST_TERMS]

    def find() -> PhotoWords:
        held, regions, whole = Counter[bytes](), dict[int, set[bytes]](), 0.0
        for term in terms:
            found = catalog.details.with_term(term)
            paths = {path for path, _ in found}
            whole += (weight := math.log(1 + snapshot.photos / max(len(paths), 1)))
            held.update(dict.fromkeys(paths, weight))
            for path, region in found:
                regions.setdefault(region, set()).add(path)
        shares = {path: weight / whole for path, weight in held.items()}
        return PhotoWords(shares, {n: max(shares[p] for p in some) for n, some in regions.items()})

    return snapshot.recent(("names", terms), find)
