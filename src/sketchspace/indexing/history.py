"""The models that an index has used, and going back to one."""

from dataclasses import dataclass

from sketchspace.common.disks import is_at_hand
from sketchspace.common.work import Progress
from sketchspace.errors import InputError, NotFoundError
from sketchspace.features.blocks import BOX
from sketchspace.features.describe import Describer, describing
from sketchspace.indexing import stages
from sketchspace.indexing.choice import Auto, Choice, fitted, from_history, with_checked_weights
from sketchspace.indexing.publish import publish
from sketchspace.indexing.sample import Sample
from sketchspace.store.catalog.catalog import Catalog


@dataclass(frozen=True)
class ModelRecord:
    """A model in an index's history. One of no `pairs` learned from the photos alone."""

    number: int
    created: str | None
    method: str
    features: str
    pairs: int
    in_use: bool
    previous: bool

    def __str__(self) -> str:
        source = (
            f"{self.pairs:,} pair{'s' * (self.pairs > 1)}" if self.pairs else "the photos alone"
        )
        return f"{self.method} on {self.features}, learned from {source}"


def history(catalog: Catalog) -> list[ModelRecord]:
    """Oldest first."""
    return [
        ModelRecord(
            entry.number,
            entry.created,
            entry.method,
            catalog.features.extractor(entry.extractor).name,
            entry.pairs,
            entry.number == catalog.state.model,
            entry.number == catalog.state.previous,
        )
        for entry in catalog.models.entries().values()
    ]


def restore(catalog: Catalog, number: int | None, progress: Progress) -> None:
    """Use the model of that number, or the previous one."""
    known = catalog.models.entries()
    if number is None and (number := catalog.state.previous) is None:
        others = len(known) > 1
        hint = "; sketchspace info lists the others, for restore --to" if others else ""
        raise InputError(f"This index has no previous model{hint}.")
    if number not in known:
        raise NotFoundError(f"There is no model {number}; choose {', '.join(map(str, known))}.")
    switch_to(catalog, with_checked_weights(catalog, from_history(catalog, number)), progress)
    Auto().store(catalog)


def switch_to(catalog: Catalog, choice: Choice, progress: Progress) -> None:
    """Embed the photos with another model. Their files are read only for blocks that they lack."""
    own, *others = map(catalog.features.blocks, stages.readers_of(catalog, choice.extractor))
    for stage in (own, *others):
        lacking = stage.lacking("photos", stage.reader.blocks[:1])
        lacking = [photo for photo in lacking if is_at_hand(catalog.folders.file(photo.path))]
        with describing(stage.reader, len(lacking), None, progress, caching=False) as describer:
            stages.fill(catalog, stage, lacking, describer)
    for photo in own.lacking("photos", [BOX]):
        raise stages.unreadable(catalog, photo)
    if catalog.state.photos:
        sample = Sample(catalog, "photos", choice.extractor)
        choice = fitted(choice, sample, Describer(choice.extractor))
    publish(catalog, choice, progress)
