"""Looking up a feature extractor by name and version."""

from collections.abc import Iterable
from dataclasses import replace

from sketchspace.common.arguments import as_text
from sketchspace.errors import InputError
from sketchspace.features.deep import Deep
from sketchspace.features.extractor import Extractor
from sketchspace.features.hog import Hog
from sketchspace.features.migrations.extractors import FirstDeep, FirstHog, FirstScene, FirstShape
from sketchspace.features.scene import Scene
from sketchspace.features.shape import Shape
from sketchspace.networks.weights import Backbone

# Oldest version first. Stored models name these, so none is ever removed.
EXTRACTORS: tuple[type[Extractor], ...] = (
    *(FirstShape, FirstHog, FirstDeep, FirstScene),
    *(Shape, Hog, Deep, Scene),
)


def make_extractor(name: str, backbone: str | None = None, version: int | None = None) -> Extractor:
    """The features of that name, in their newest version unless one is given."""
    named = {kind.name: kind for kind in EXTRACTORS if version in (None, kind.version)}
    if as_text(name, "features") not in named:
        raise InputError(f"There are no features named {name!r}; choose from {', '.join(named)}.")
    networks = named[name].default_networks
    if backbone is not None and not networks:
        raise InputError(f"The {name} features use no network, so they take no backbone.")
    if backbone:
        networks = (as_text(backbone, "backbone"), *networks[1:])
    return named[name](tuple(map(Backbone.named, networks)))


def stored_extractor(
    name: str, version: int, networks: Iterable[Iterable[str]]
) -> Extractor | None:
    """The extractor that a stored model names; None if only a later release has it."""
    kinds = (kind for kind in EXTRACTORS if (kind.name, kind.version) == (name, version))
    return next((kind(tuple(Backbone.recorded(*n) for n in networks)) for kind in kinds), None)


def with_present_weights(extractor: Extractor) -> Extractor:
    """The same extractor, with the weights that its networks have now."""
    return replace(extractor, networks=tuple(n.at_present() for n in extractor.networks))


def how_to_move(extractor: Extractor, is_trained: bool) -> str | None:
    """What to tell the owner of an index whose features have a newer version."""
    if not any(k.name == extractor.name and k.version > extractor.version for k in EXTRACTORS):
        return None
    way = "train again, and give index that --model" if is_trained else "run index with --rebuild"
    return (
        f"This index has version {extractor.version} of {extractor.name}, which goes on working. "
        f"For the newest, {way}; searches work meanwhile."
    )
