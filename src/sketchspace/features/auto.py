"""`auto`: `shape` for a plain catalogue, and `scene` for a folder with ordinary photos."""

import logging
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path

from sketchspace.errors import InputError
from sketchspace.features.extractor import Extractor
from sketchspace.features.registry import AUTO, Features, make_extractor
from sketchspace.imaging.photo.backdrop import backdrop_share, is_plain
from sketchspace.imaging.photo.frames import unframed
from sketchspace.imaging.sources import photo_pixels
from sketchspace.networks.weights import DINOV2, DOWNLOADS, OWLVIT, SIGLIP2, Backbone

SAMPLE = 96
_ENOUGH_IF_ALL_PLAIN = 32
_ORDINARY_SHARE = 0.08
# A rug on white looks like a scene on a white mount, so these must be the rule to count.
_MOUNTED_SHARE = 0.5

log = logging.getLogger("sketchspace")


def cluttered_share(photos: Iterable[Path]) -> float:
    """Of photos in random order, the share with no plain backdrop; 0 if too few to matter."""
    count = ordinary = mounted = 0
    for file in islice(photos, SAMPLE):
        with suppress(InputError):
            rgb = unframed(photo_pixels(file, 240))[0]
            count += 1
            if not is_plain(rgb):
                # A model may fill most of the rim, and still stand on pure white.
                is_on_white = (rgb[::8, ::8].min(axis=2) >= 245).mean() > 0.12
                ordinary += not is_on_white and backdrop_share(rgb)[0] < 0.45
            elif (inner := unframed(rgb, mounts=True)[0]).shape != rgb.shape:
                mounted += not is_plain(inner)
        if count == _ENOUGH_IF_ALL_PLAIN and not ordinary and mounted < count * _MOUNTED_SHARE:
            break
    if ordinary <= _ORDINARY_SHARE * count and mounted <= _MOUNTED_SHARE * count:
        return 0
    return (ordinary + mounted) / count


def for_share(cluttered: float, backbone: str | None = None) -> Extractor:
    """The features for photos with that `cluttered_share`."""
    if not cluttered:
        return make_extractor("shape")
    found = f"About {cluttered:.0%} of the photos have no plain backdrop"
    try:
        Backbone.recorded(DINOV2).folder()
    except InputError as error:
        log.warning(
            "%s, and the shape features will seldom find those. An index takes the scene "
            "features at its first update at which their network can be had. %s",
            found,
            error,
        )
        return make_extractor("shape")
    needed = (OWLVIT,) if backbone else (SIGLIP2, OWLVIT)
    missing = [f"{n} ({DOWNLOADS[n]})" for n in needed if not Backbone.recorded(n).is_at_hand]
    later = f" Refining photos may download {' and '.join(missing)}; --quick leaves that out."
    log.warning("%s, so the scene features are used.%s", found, later if missing else "")
    return make_extractor("scene", backbone)


def named_or_suited(features: Features, backbone: str | None, photos: Iterable[Path]) -> Extractor:
    if features == AUTO:
        return for_share(cluttered_share(photos), backbone)
    return make_extractor(features, backbone)
