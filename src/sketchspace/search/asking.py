"""From what a user gives to a `Query`: checking it, and embedding each part."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from sketchspace.common.arguments import as_count, as_text, as_texts
from sketchspace.common.tables import split_tags
from sketchspace.common.types import Array
from sketchspace.common.words import FILLERS
from sketchspace.errors import InputError, LimitError
from sketchspace.features import words
from sketchspace.features.blocks import WORDS
from sketchspace.imaging.boxes import WHOLE, as_box, crop, overlap
from sketchspace.imaging.disks import Disks
from sketchspace.imaging.sketch.grouping import MOST_THINGS
from sketchspace.imaging.sources import PictureSource, SketchSource, naming, photo_pixels
from sketchspace.model.scoring import Poses
from sketchspace.search import names, parts, products, said, weakness, where
from sketchspace.search.drawn import Drawn, Wish, drawn
from sketchspace.search.parts import Part
from sketchspace.search.pipeline import search
from sketchspace.search.product_words import Typed, language_of
from sketchspace.search.query import Hit, Hits, Query
from sketchspace.search.several import Several
from sketchspace.search.snapshot import Snapshot
from sketchspace.search.steering import Steering
from sketchspace.store.catalog.catalog import Catalog
from sketchspace.store.catalog.conditions import HasTag, InFolder

_BOXED_SIDE = 2048

log = logging.getLogger("sketchspace")


@dataclass(frozen=True)
class Options:
    """What may go with a sketch or a photo, or stand alone. `fields` limits those of `where`.

    Without `details`, nothing that the files or their names say bears on the search.
    """

    k: int = 10
    text: str | None = None
    color: str | None = None
    where: str | Iterable[str] = ()
    offset: int = 0
    tags: str | Iterable[str] = ()
    folder: str | None = None
    fields: Iterable[str] | None = None
    stack: bool = False
    details: bool = True
    like: str | Iterable[str] = ()
    unlike: str | Iterable[str] = ()
    without: str | Iterable[str] | None = None
    lang: str | None = None


class Asking:
    """One search. Its options are checked first, since reading its pictures takes longer."""

    def __init__(self, catalog: Catalog, snapshot: Snapshot, options: Options) -> None:
        self._catalog, self._snapshot, self._model = catalog, snapshot, snapshot.model
        self._text = said.tidy(options.text, "text")
        fields = snapshot.fields.keys() & (
            snapshot.fields if options.fields is None else options.fields
        )
        folder = as_text(options.folder or "", "folder")
        self._query = Query(
            (),
            as_count(options.k, "The number of results"),
            as_count(options.offset, "The offset", least=0),
            filter=where.parse(as_texts(options.where, "where"), fields, folder, options.details),
            stack=bool(options.stack),
            language=language_of(catalog, said.tidy(options.lang, "lang")),
        )
        self._details = options.details
        self._tags = split_tags(" ".join(as_texts(options.tags, "tags")))
        self._pictures: list[Part] = []
        self._colours: list[Part] = []
        self._warnings: list[str] = []
        if self._text and WORDS not in snapshot.spaces and not (snapshot.products or self._details):
            raise InputError(said.NO_WORDS_YET)
        if self._text and WORDS not in snapshot.spaces and len(self._model.extractor.stages()) > 1:
            self._warnings.append(
                "Words are not matched with the pictures until sketchspace index has refined them, "
                "without --quick."
            )
        if name := as_text(options.color or "", "color").strip():
            self._colours.append(Part(said.coloured(snapshot, name)))
        self._steering = Steering(catalog, snapshot, options.like, options.unlike, options.without)
        self._drawn: Drawn | None = None

    def add_sketch(self, sketch: SketchSource, mirror: bool, things: Sequence[Wish] | None) -> None:
        self._drawn = drawn(self._catalog, self._snapshot, sketch, mirror, things)
        self._pictures.append(self._drawn.part)
        if self._drawn.is_photo:
            self._warnings.append(
                "The sketch looks like a photo, and was traced as ink; give it as the photo "
                "(--photo) to search with it as it is."
            )

    def add_photos(self, photos: Sequence[PictureSource], box: object) -> None:
        """Each is a thing of its own."""
        if len(photos) > MOST_THINGS:
            raise LimitError(f"A search can have {MOST_THINGS} photos at most.")
        things = [self._of_photo(photo, box) for photo in photos]
        self._pictures += [Several(things)] if len(things) > 1 else things

    def add_indexed(self, photo: str, box: object) -> None:
        """Its region that is most like the box, or else its main object."""
        catalog, row = self._catalog, 0
        entry = catalog.photos.find(as_text(photo, "photo"))[0]
        boxes, vectors = catalog.vectors.of_photo(entry.content)
        if box is not None:
            row = int(np.argmax([overlap(as_box(box), region) for region in boxes.tolist()]))
        looks = None
        if WORDS in self._snapshot.spaces:
            looks = catalog.vectors.of_photo(entry.content, WORDS)[1][[row]]
        self._pictures.append(self._embedded(vectors[[row], :-1], looks))
        own = frozenset(catalog.products.showing(entry.content))
        digests = frozenset([bytes.fromhex(entry.id)])
        self._query = replace(self._query, without=digests, without_products=own)

    def add_product(self, product: str, box: object) -> None:
        """Its main photo. Only products are then found."""
        name = said.tidy(as_text(product, "product"), "product")
        self.add_indexed(products.main_photo(self._catalog, self._snapshot, name), box)
        self._query = replace(self._query, filter=replace(self._query.filter, needs_product=True))

    def hits(self) -> Hits:
        catalog, query, asked = self._catalog, self._query, list(self._pictures)
        typed = None
        if self._text and self._snapshot.products:
            typed = Typed(catalog, self._snapshot, self._text, query.language, query.filter)
            query = replace(query, words=typed.words, codes=typed.codes)
        can_show = self._text and WORDS in self._snapshot.spaces
        if can_show and (asked or not typed or not typed.can_stand_alone()):
            asked.append(Part(said.shown(self._snapshot, self._text)))
        asked += self._colours
        if typed:
            is_mix = asked or self._tags or self._steering.is_used
            asked.append(typed.in_a_mix() if is_mix else typed.alone(query.offset + query.k))
        # A shop's texts are its products'.
        if self._text and self._details and not self._snapshot.products:
            named = names.matching(catalog, self._snapshot, self._text, tuple(FILLERS))
            has_other_use = WORDS in self._snapshot.spaces
            asked += [named] if named.of_regions or not has_other_use else []
            if not (named.of_regions or has_other_use):
                self._warnings.append(
                    "No name, keyword or caption has those words. To search what the photos show, "
                    "let sketchspace index finish with --words."
                )
        if not (asked or query.filter or self._steering.liked):
            raise InputError("Give a sketch, words, a photo, a colour or a filter to search with.")
        asked += [parts.Tags(self._tags, self._keywords())] if self._tags else []
        query = self._steering.applied(replace(query, parts=tuple(asked)), self._details)
        hits = search(catalog, self._snapshot, query)
        if self._details:
            disks, root = catalog.folders.disks(), catalog.photos.root()
            hits[:] = [_located(hit, disks, root) for hit in hits]
        warnings, unfinished = [*self._warnings, *self._unknown(bool(hits))], self._unfinished()
        warnings += self._steering.warnings
        # A server would otherwise log every batch.
        for warning in warnings + unfinished * self._snapshot.is_first:
            log.warning("%s", warning)
        hits.warnings = [weakness.WEAK_NOTICE] * hits.weak + warnings + unfinished
        if self._drawn:
            hits.things, hits.wash = self._drawn.things, self._drawn.wash
        return hits

    def _of_photo(self, photo: PictureSource, box: object) -> Part:
        extractor, part = self._model.extractor, None if box is None else as_box(box)
        with naming(photo):
            if part not in (None, WHOLE):
                photo = np.ascontiguousarray(crop(photo_pixels(photo, _BOXED_SIDE), part))
            region = extractor.main_region(extractor.read_photo(photo))
            if WORDS not in region and WORDS in self._snapshot.spaces:
                reader = words.reader_for(extractor)
                region[WORDS] = reader.describe([reader.read_photo(photo)])[0][WORDS][:1]
        return self._embedded(self._model.projection.photos(region), region.get(WORDS))

    def _embedded(self, vector: Array, looks: Array | None) -> Part:
        terms = [parts.shape(Poses.of(vector, self._model.projection.pose_rule))]
        if looks is not None and looks.any() and WORDS in self._snapshot.spaces:
            if len(self._model.extractor.stages()) > 1:
                terms.append(parts.looks(looks[0], self._model.projection.usual_sketch(WORDS)))
            else:
                mean = self._snapshot.sample(self._catalog, WORDS).mean(axis=0)
                terms.append(parts.centred_looks(looks[0], mean))
        return Part(*terms, thing_count=1)

    def _keywords(self) -> dict[bytes, str]:
        return self._snapshot.kept("keywords", self._catalog.details.tags) if self._details else {}

    def _unfinished(self) -> list[str]:
        if not (progress := self._catalog.progress()) or not progress["files"]:
            return []
        state = "is being made" if progress["running"] else "is unfinished; run sketchspace index"
        photos, files = self._snapshot.photos, progress["files"]
        work = "{task}: {done:,} of {total:,}".format(**progress)
        share = f"{photos:,} of {files:,} photos can be searched so far" if photos < files else work
        return [f"The index {state}. {share}."]

    def _unknown(self, found_any: bool) -> Iterable[str]:
        catalog, snapshot, query = self._catalog, self._snapshot, self._query
        known = set[str]()
        if self._tags:
            known.update(snapshot.kept("tags", catalog.photos.tag_counts))
            known.update(*map(str.split, self._keywords().values()))
        yield from (f"No photo has the tag {tag!r}." for tag in self._tags if tag not in known)
        for condition in () if found_any else query.filter.of_photos:
            if isinstance(condition, InFolder) and not catalog.photos.any_meets(condition):
                yield f"No photo is in the folder {condition.names[0]!r}."
            if isinstance(condition, HasTag) and not catalog.photos.any_meets(condition):
                yield f"No photo has the tag {condition.tags[0]!r}."


def _located(hit: Hit, disks: Disks, root: Path) -> Hit:
    """A larger copy is of no use while its disk is away."""
    if hit.largest and disks.offline_place(root / hit.largest["path"]):
        hit = replace(hit, largest=None)
    return replace(hit, offline=True) if disks.offline_place(root / hit.path) else hit
