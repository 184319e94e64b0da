"""Each photo's details: its file's metadata, with what its source adds."""

import json
from collections.abc import Sequence

from sketchspace.common.tables import split_tags
from sketchspace.imaging.io.metadata import Facts
from sketchspace.indexing.source import Source
from sketchspace.store.catalog.catalog import Catalog
from sketchspace.store.catalog.details import Detail
from sketchspace.store.catalog.folders import number_of


def publish_details(catalog: Catalog, sources: Sequence[Source]) -> bool:
    """Bring those of the sources' photos in step, and return whether that changed any."""
    owners = {folder.number: source for source in sources for folder in source.folders}
    dropped, rows = catalog.details.drop_outdated(), []
    for path, content, number, old in catalog.details.stamps():
        if (source := owners.get(number_of(path))) is None:
            continue
        if (stamp := source.stamp(path)) not in (old, None) or old is None:
            name, facts = source.metadata(path)
            facts = catalog.details.embedded(content) | facts
            rows.append((number, _detail(path, content, stamp or "", name, facts)))
    catalog.details.put(rows)
    return bool(dropped or rows)


def _detail(path: bytes, content: int, stamp: str, name: str, facts: Facts) -> Detail:
    width, height, keywords = facts.get("width"), facts.get("height"), facts.get("keywords", [])
    orientation = None
    if width and height:
        orientation = "square" if width == height else "landscape" if width > height else "portrait"
    return Detail(
        path,
        content,
        stamp,
        json.dumps(name),
        facts.get("taken"),
        facts.get("rating"),
        facts.get("camera"),
        orientation,
        width,
        height,
        facts.get("caption"),
        json.dumps(keywords),
        " ".join(tag for keyword in keywords for tag in split_tags(keyword)),
    )
