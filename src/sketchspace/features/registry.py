"""Every extractor that was ever released, by name and version."""

from dataclasses import replace

from sketchspace.common.arguments import as_text
from sketchspace.errors import InputError
from sketchspace.features.backbone import Backbone
from sketchspace.features.deep import Deep, FirstDeep
from sketchspace.features.extractor import Extractor
from sketchspace.features.hog import FirstHog, Hog
from sketchspace.features.scene import Scene
from sketchspace.features.shape import FirstShape, Shape

# Oldest version first. Stored models name these, so none is ever removed.
EXTRACTORS: tuple[type[Extractor], ...] = (FirstShape, FirstHog, FirstDeep, Shape, Hog, Deep, Scene)


def make_extractor(name: str, backbone: str | None = None, *, exact: bool = False) -> Extractor:
    """The newest version of the features of that name; the newest `exact` one, if it has any."""
    newest = {kind.name: kind for kind in EXTRACTORS}
    newest |= {kind.name: kind for kind in EXTRACTORS if exact and kind.exact}
    if as_text(name, "features") not in newest:
        raise InputError(f"There are no features named {name!r}; choose from {', '.join(newest)}.")
    kind = newest[name]
    if kind.default_backbone is not None:
        return kind(Backbone.named(as_text(backbone or kind.default_backbone, "backbone")))
    if backbone is not None:
        raise InputError(f"The {name} features use no network, so they take no backbone.")
    return kind()


def stored_extractor(name: str, version: int, backbone: Backbone | None) -> Extractor | None:
    """The extractor that a stored model names; None if only a later release has it."""
    kinds = (kind for kind in EXTRACTORS if (kind.name, kind.version) == (name, version))
    return next((kind(backbone) for kind in kinds), None)


def with_present_weights(extractor: Extractor) -> Extractor:
    """The same extractor, with the weights that its backbone has now."""
    if extractor.backbone is None:
        return extractor
    return replace(extractor, backbone=extractor.backbone.at_present())
