"""Each photo's details: its file's metadata, with what its source adds."""

import json
from collections.abc import Sequence
from datetime import datetime, timedelta

from sketchspace.common.tables import split_tags
from sketchspace.imaging.io.facts import Facts, caption, keywords
from sketchspace.indexing.source import Source
from sketchspace.store.catalog.catalog import Catalog
from sketchspace.store.catalog.details import Detail
from sketchspace.store.catalog.folders import number_of

_FARTHEST_ZONE = timedelta(hours=14, minutes=1)


def publish_details(catalog: Catalog, sources: Sequence[Source]) -> bool:
    """Bring those of the sources' photos in step, and return whether that changed any."""
    owners = {folder.number: source for source in sources for folder in source.folders}
    dropped, rows = catalog.details.drop_outdated(), []
    for path, content, number, old in catalog.details.stamps():
        if (source := owners.get(number_of(path))) is None:
            continue
        if (stamp := source.stamp(path)) not in (old, None) or old is None:
            name, said = source.metadata(path)
            facts = _overlaid(catalog.details.embedded(content), said)
            rows.append((number, _detail(path, content, stamp or "", name, facts)))
    catalog.details.put(rows)
    return bool(dropped or rows)


def _overlaid(own: Facts, said: Facts) -> Facts:
    """A source has the last word, but a date in a name counts only for want of any other.

    A time in UTC that is the camera's own, in another zone, leaves that as it is.
    """
    facts, taken = own | said, own.get("taken")
    if utc := said.get("in_utc"):
        apart = datetime.fromisoformat(utc) - datetime.fromisoformat(taken or utc)
        taken = taken if taken and abs(apart) < _FARTHEST_ZONE else utc
    facts["taken"] = said.get("taken") or taken or said.get("by_name")
    if "turned" in own and (own["turned"] > 4) != (own.get("orientation", 1) > 4):
        facts["width"], facts["height"] = own.get("height"), own.get("width")
    return facts


def _detail(path: bytes, content: int, stamp: str, name: str, facts: Facts) -> Detail:
    width, height = facts.get("width"), facts.get("height")
    labels = keywords([*facts.get("keywords", ()), *facts.get("names", ())])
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
        caption(facts.get("title"), *facts.get("caption", "").split(" · ")) or None,
        json.dumps(labels),
        " ".join(tag for keyword in labels for tag in split_tags(keyword)),
    )
