"""Looking up a feature extractor by name and version."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TypeAlias

from sketchspace.common.arguments import as_text
from sketchspace.errors import InputError
from sketchspace.features.deep import Deep
from sketchspace.features.extractor import Extractor
from sketchspace.features.hog import Hog
from sketchspace.features.migrations.extractors import FirstDeep, FirstHog, FirstScene, FirstShape
from sketchspace.features.own import PREFIX, Encoder, Own
from sketchspace.features.scene import Scene
from sketchspace.features.shape import Shape
from sketchspace.networks.weights import Backbone

AUTO = "auto"
# Oldest version first. Stored models name these, so none is ever removed.
EXTRACTORS: tuple[type[Extractor], ...] = (
    *(FirstShape, FirstHog, FirstDeep, FirstScene),
    *(Shape, Hog, Deep, Scene),
)


Features: TypeAlias = str | Encoder | Extractor
"""A name of ours or of a registered encoder, a `module:Name`, or an encoder."""


def own_extractor(features: Features | None) -> Own | None:
    """The features, loaded, if they are a user's encoder."""
    if features is None or isinstance(features, Extractor):
        return features if isinstance(features, Own) else None
    if not isinstance(features, str) or ":" in features:
        return Own.of(features)
    is_ours = features == AUTO or any(kind.name == features for kind in EXTRACTORS)
    return None if is_ours else Own.registered(features)


def make_extractor(
    features: Features, backbone: str | None = None, version: int | None = None
) -> Extractor:
    """Features of ours come in their newest version, unless one is given."""
    named = {kind.name: kind for kind in EXTRACTORS if version in (None, kind.version)}
    if isinstance(features, Extractor) and not isinstance(features, Own):
        return features
    if own := own_extractor(features):
        if backbone is not None:
            raise InputError(f"The encoder {own.title} is your own, so it takes no backbone.")
        return own
    if (name := str(features)) not in named:
        raise InputError(
            f"There are no features named {features!r}; choose from {', '.join(named)}, or "
            "module:Name for an encoder of your own."
        )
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
    if str(name).startswith(PREFIX):
        return Own.stored(name, version)
    kinds = (kind for kind in EXTRACTORS if (kind.name, kind.version) == (name, version))
    return next((kind(tuple(Backbone.recorded(*n) for n in networks)) for kind in kinds), None)


def with_present_weights(extractor: Extractor) -> Extractor:
    """The same extractor, with the weights that its networks have now."""
    if not extractor.networks:
        return extractor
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
