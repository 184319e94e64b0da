"""Which model an index is to use, and fitting it to the photos when they have changed enough."""

import logging
import os
from dataclasses import dataclass, replace
from pathlib import Path

from sketchspace.errors import InputError, StorageError
from sketchspace.features import auto
from sketchspace.features.describe import Describer
from sketchspace.features.extractor import Extractor
from sketchspace.features.registry import make_extractor, with_present_weights
from sketchspace.ingest.sample import Sample
from sketchspace.model.learning import learn_shared, with_own_hubs
from sketchspace.model.model import Model, from_bytes, learned_alike
from sketchspace.store.catalog.catalog import Catalog
from sketchspace.store.catalog.models import ModelEntry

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
    number = catalog.state["model"]
    return None if number is None else from_history(catalog, number)


def photos_only(catalog: Catalog, extractor: Extractor) -> Choice:
    """The model that these features learn without pairs."""
    entry = catalog.models.photos_only(catalog.features.of(extractor).key)
    return Choice(extractor) if entry is None else from_history(catalog, entry.number)


def choose(
    catalog: Catalog, root: Path, model: Model | None, extractor: Extractor | None, rebuild: bool
) -> Choice:
    """What an update of the files just listed uses, given the model or features asked for."""
    current = in_use(catalog)
    if model is not None and model.training["pairs"]:
        if current and current.model and learned_alike(current.model, model):
            return with_checked_weights(catalog, current)
        return with_checked_weights(catalog, Choice(model.extractor, model))
    if model is not None:
        return with_checked_weights(catalog, photos_only(catalog, model.extractor))
    if current is None:
        return photos_only(catalog, extractor or suited(catalog, root))
    if extractor is not None and not _is_same_kind(extractor, current.extractor):
        return photos_only(catalog, extractor)
    if rebuild and current.entry and not current.entry.pairs:
        backbone = next((network.name for network in current.extractor.networks), None)
        return photos_only(catalog, make_extractor(current.extractor.name, backbone))
    return with_checked_weights(catalog, current)


def suited(catalog: Catalog, root: Path, backbone: str | None = None) -> Extractor:
    """The features that `auto` takes for the files just listed."""
    return auto.suited_to(
        (root / os.fsdecode(p) for p in catalog.scanned.some(auto.SAMPLE)), backbone
    )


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


def fitted(
    choice: Choice, sample: Sample, root: Path, describer: Describer, afresh: bool
) -> Choice:
    """A trained model adapted to the sample, or one learned from it, unless it suits it already."""
    model, entry = choice.model, choice.entry
    if entry and choice.suits(sample) and not (afresh or sample.has_drifted(entry)):
        return choice
    if model and model.training["pairs"]:
        projection = model.projection.adapted(sample.photos)
        projection = with_own_hubs(projection, lambda: sample.pseudo_sketches(root, describer))
        if entry and projection is model.projection and not afresh:
            return choice
        model = replace(model, projection=projection)
    else:
        pseudo = sample.pseudo_sketches(root, describer)
        if pseudo is None and model:
            return choice
        if pseudo is None:
            raise InputError(f"The photos in {root} have changed or gone; run sketchspace index.")
        facts = {"method": "SharedSubspace", "pairs": 0}
        model = Model(sample.extractor, learn_shared(sample.extractor, None, pseudo), facts)
    return Choice(model.extractor, model, entry, b"".join(sample.digests))


def _is_same_kind(asked: Extractor, used: Extractor) -> bool:
    """Naming an index's own features again keeps their version, and so its model."""
    return asked.name == used.name and all(
        new.name == old.name and old.weights in (None, new.weights)
        for new, old in zip(asked.networks, used.networks, strict=True)
    )
