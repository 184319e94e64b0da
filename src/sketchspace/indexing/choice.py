"""Which model an index is to use, and fitting it to the photos when they have changed enough."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from sketchspace.errors import InputError, StorageError
from sketchspace.features import auto
from sketchspace.features.describe import Describer
from sketchspace.features.extractor import Extractor
from sketchspace.features.own import Own
from sketchspace.features.registry import AUTO, make_extractor, with_present_weights
from sketchspace.indexing.sample import Sample
from sketchspace.model.learning import learn_shared, with_own_hubs
from sketchspace.model.model import Model, from_bytes, learned_alike
from sketchspace.options import UpdateOptions
from sketchspace.store.catalog.catalog import Catalog
from sketchspace.store.catalog.models import ModelEntry

UNTRAINED: dict[str, Any] = {"method": "SharedSubspace", "pairs": 0}
"""What `Model.info` says of a model that has learned from the photos alone."""

log = logging.getLogger("sketchspace")


@dataclass(frozen=True)
class Choice:
    """A model, once there is one, and its entry, if it is in the history already.

    `sample` is set when the model differs from the stored one: it is what it was fitted to.
    """

    extractor: Extractor
    model: Model | None = None
    entry: ModelEntry | None = None
    sample: bytes | None = None

    def suits(self, sample: Sample) -> bool:
        """Whether it has a model that is trained, or that learned from the sample's stage."""
        model = self.model
        return model is not None and (
            model.training["pairs"] or model.extractor == sample.extractor
        )


def from_history(catalog: Catalog, number: int) -> Choice:
    """An entry of the history, as it is stored."""
    entry, file = catalog.models.entries()[number], catalog.models.file(number)
    if file is None:
        return Choice(catalog.features.extractor(entry.extractor), None, entry)
    model = from_bytes(file, "The index's model")
    return Choice(model.extractor, model, entry)


def in_use(catalog: Catalog) -> Choice | None:
    number = catalog.state.model
    return None if number is None else from_history(catalog, number)


def photos_only(catalog: Catalog, extractor: Extractor) -> Choice:
    """The model that these features learn without pairs."""
    entry = catalog.models.photos_only(catalog.features.blocks(extractor).key)
    return Choice(extractor) if entry is None else from_history(catalog, entry.number)


class Auto(NamedTuple):
    """Whether `auto` chooses the features, and whether it wants `scene` but cannot have it yet."""

    is_on: bool = False
    is_pending: bool = False

    def store(self, catalog: Catalog) -> bool:
        """Return whether searches must now say something else."""
        was_pending = bool(catalog.state.auto_pending)
        catalog.state.auto, catalog.state.auto_pending = self
        return was_pending != self.is_pending


def choose(
    catalog: Catalog, options: UpdateOptions, can_read_all: Callable[[], bool]
) -> tuple[Choice, Auto]:
    """What an update of the files just listed uses. `options.model` is loaded already."""
    current, model, backbone = in_use(catalog), options.model, options.backbone
    if model is not None and model.training["pairs"]:
        is_same = current and current.model and learned_alike(current.model, model)
        chosen = current if current and is_same else Choice(model.extractor, model)
        return with_checked_weights(catalog, chosen), Auto()
    if model is not None:
        return with_checked_weights(catalog, photos_only(catalog, model.extractor)), Auto()
    name = options.features
    if backbone and not name:
        name = current.extractor.name if current and current.extractor.networks else "deep"
    if name and name != AUTO:
        return _with(catalog, current, make_extractor(name, backbone), options.rebuild), Auto()
    if name is None and current is not None:
        is_on, is_plain = bool(catalog.state.auto), current.extractor.name == "shape"
        unchanged = _with(catalog, current, current.extractor, options.rebuild)
        if not (is_on and is_plain and _has_become_cluttered(catalog, options.rebuild)):
            return unchanged, Auto(is_on)
        if (current.entry and current.entry.pairs) or not can_read_all():
            return unchanged, Auto(True, is_pending=True)
    share = _cluttered_share(catalog)
    extractor = auto.for_share(share, backbone)
    is_pending = share > 0 and extractor.name == "shape"
    return _with(catalog, current, extractor, options.rebuild), Auto(True, is_pending)


def _with(catalog: Catalog, current: Choice | None, extractor: Extractor, rebuild: bool) -> Choice:
    """The model in use if it has those features, and else one that they learn without pairs."""
    if current is None or not _is_same_kind(extractor, current.extractor):
        return photos_only(catalog, extractor)
    if rebuild and current.entry and not current.entry.pairs and not isinstance(extractor, Own):
        backbone = next((network.name for network in current.extractor.networks), None)
        return photos_only(catalog, make_extractor(current.extractor.name, backbone))
    return with_checked_weights(catalog, current)


def _has_become_cluttered(catalog: Catalog, rebuild: bool) -> bool:
    """Looking at all of the photos is worth it only if the new ones are cluttered."""
    may_be = rebuild or catalog.state.auto_pending or _cluttered_share(catalog, only_changed=True)
    return bool(may_be and _cluttered_share(catalog))


def _cluttered_share(catalog: Catalog, *, only_changed: bool = False) -> float:
    paths = catalog.scanned.some(auto.SAMPLE, only_changed=only_changed)
    return auto.cluttered_share(map(catalog.folders.file, paths))


def with_checked_weights(catalog: Catalog, choice: Choice) -> Choice:
    """Record weights that a model did not name, and notice weights that have changed."""
    if (present := with_present_weights(choice.extractor)) == choice.extractor:
        return choice
    both = zip(choice.extractor.networks, present.networks, strict=True)
    recorded = next(old for old, now in both if old != now)
    if recorded.weights is None:
        model = choice.model and replace(choice.model, extractor=present)
        return Choice(present, model, choice.entry, choice.entry.sample if choice.entry else None)
    if choice.model and choice.model.training["pairs"]:
        raise StorageError(
            f"The weights in {recorded.name} have changed since the model learned with them: put "
            "the old ones back, train again, or name the features to go on without the model."
        )
    log.warning("The weights in %s have changed, so every photo is encoded again.", recorded.name)
    return photos_only(catalog, present)


def fitted(choice: Choice, sample: Sample, describer: Describer, *, afresh: bool = False) -> Choice:
    """A trained model adapted to the sample, or one learned from it, unless it suits it already."""
    model, entry = choice.model, choice.entry
    if entry and choice.suits(sample) and not (afresh or sample.has_drifted(entry)):
        return choice
    if model and model.training["pairs"]:
        projection = model.projection.adapted(sample.photos)
        projection = with_own_hubs(projection, lambda: sample.pseudo_sketches(describer))
        if entry and projection is model.projection and not afresh:
            return choice
        model = replace(model, projection=projection)
    else:
        pseudo = sample.pseudo_sketches(describer)
        if pseudo is None and model:
            return choice
        if pseudo is None:
            raise InputError("The photos have changed or gone; run sketchspace index.")
        model = Model(
            sample.extractor, learn_shared(sample.extractor, None, pseudo), dict(UNTRAINED)
        )
    return Choice(model.extractor, model, entry, b"".join(sample.digests))


def _is_same_kind(asked: Extractor, used: Extractor) -> bool:
    """Naming an index's own features again keeps their version, and so its model."""
    if isinstance(asked, Own):  # Only the version at hand can be run.
        return asked == used
    return asked.name == used.name and all(
        new.name == old.name and old.weights in (None, new.weights)
        for new, old in zip(asked.networks, used.networks, strict=True)
    )
