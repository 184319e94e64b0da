"""From what a user gives to a `Query`: checking it, and embedding each part."""

import logging
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from sketchspace.common.arguments import as_count, as_text, as_texts
from sketchspace.common.tables import split_tags
from sketchspace.common.types import Array
from sketchspace.errors import InputError, LimitError
from sketchspace.features import colour, words
from sketchspace.features.blocks import COLOUR, WORDS
from sketchspace.imaging.boxes import WHOLE, as_box, crop, overlap
from sketchspace.imaging.disks import Disks
from sketchspace.imaging.kinds import is_photo
from sketchspace.imaging.sources import (
    PictureSource,
    SketchSource,
    lines_of,
    naming,
    only_drawing,
    photo_pixels,
)
from sketchspace.model.scoring import Poses
from sketchspace.search import names, parts, where
from sketchspace.search.parts import Part
from sketchspace.search.pipeline import search
from sketchspace.search.query import Hit, Hits, Query
from sketchspace.search.snapshot import Snapshot
from sketchspace.store.catalog import Catalog
from sketchspace.store.conditions import HasTag, InFolder

_LONGEST_TEXT = 1000
_BOXED_SIDE = 2048
_UNSPEAKABLE = re.compile("[\0-\x1f\ud800-\udfff]")
_FILLERS = frozenset(("a", "an", "and", "for", "in", "of", "on", "or", "the", "to", "with"))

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


class Asking:
    """One search. Its options are checked first, since reading its pictures takes longer."""

    def __init__(self, catalog: Catalog, snapshot: Snapshot, options: Options) -> None:
        self._catalog, self._snapshot, self._model = catalog, snapshot, snapshot.model
        self._text = " ".join(_UNSPEAKABLE.sub(" ", as_text(options.text or "", "text")).split())
        if len(self._text) > _LONGEST_TEXT:
            raise LimitError(f"The words are over the limit of {_LONGEST_TEXT} characters.")
        fields = snapshot.fields.keys() & (
            snapshot.fields if options.fields is None else options.fields
        )
        folder = as_text(options.folder or "", "folder")
        self._query = Query(
            (),
            as_count(options.k, "The number of results"),
            as_count(options.offset, "The offset", least=0),
            tuple(w for w in re.findall(r"\w+", self._text.lower()) if w not in _FILLERS),
            where.parse(as_texts(options.where, "where"), fields, folder, options.details),
            stack=bool(options.stack),
        )
        self._details = options.details
        self._tags = split_tags(" ".join(as_texts(options.tags, "tags")))
        self._pictures: list[Part] = []
        self._colours: list[Part] = []
        self._warnings: list[str] = []
        if self._text and WORDS not in snapshot.spaces and not (snapshot.products or self._details):
            raise InputError(
                "This index cannot be searched with words yet: let sketchspace index finish on its "
                "folders, with --words and without --quick."
            )
        if self._text and WORDS not in snapshot.spaces and len(self._model.extractor.stages()) > 1:
            self._warnings.append(
                "Words are not matched with the pictures until sketchspace index has refined them, "
                "without --quick."
            )
        if name := as_text(options.color or "", "color").strip():
            self._colours.append(Part(parts.colour(colour.wanted(name))))
            if COLOUR not in snapshot.spaces:
                raise InputError(
                    "This index has no colours yet: run sketchspace index on its folders again."
                )

    def add_sketch(self, sketch: SketchSource, mirror: bool) -> None:
        extractor, projection = self._model.extractor, self._model.projection
        with naming(sketch):
            drawing = only_drawing(sketch)
            lines = lines_of(drawing)
        if not isinstance(drawing, list) and is_photo(drawing):
            self._warnings.append(
                "The sketch looks like a photo, and was traced as ink; give it as the photo "
                "(--photo) to search with it as it is."
            )
        vectors = projection.sketches(extractor.poses([lines])[0])
        self._pictures.append(Part(parts.shape(Poses.of(vectors, projection.pose_rule, mirror))))

    def add_photo(self, photo: PictureSource, box: object) -> None:
        extractor, part = self._model.extractor, None if box is None else as_box(box)
        with naming(photo):
            if part not in (None, WHOLE):
                photo = np.ascontiguousarray(crop(photo_pixels(photo, _BOXED_SIDE), part))
            region = extractor.main_region(extractor.read_photo(photo))
            if WORDS not in region and WORDS in self._snapshot.spaces:
                reader = words.reader_for(extractor)
                region[WORDS] = reader.describe([reader.read_photo(photo)])[0][WORDS][:1]
        self._add_embedded(self._model.projection.photos(region), region.get(WORDS))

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
        self._add_embedded(vectors[[row], :-1], looks)
        own = frozenset(catalog.products.showing(entry.content))
        self._query = replace(self._query, without=bytes.fromhex(entry.id), without_products=own)

    def hits(self) -> Hits:
        catalog, query, asked = self._catalog, self._query, list(self._pictures)
        if self._text and WORDS in self._snapshot.spaces:
            vector = words.of_text(words.reader_for(self._model.extractor), self._text)
            asked.append(Part(parts.text(vector)))
        asked += self._colours
        if self._text and self._snapshot.products:
            query = replace(query, words=query.words or (self._text,))
            asked.append(parts.ProductWords(catalog.products.matching(query.words)))
        # A shop's texts are its products'.
        if self._text and self._details and not self._snapshot.products:
            named = names.matching(catalog, self._snapshot, self._text, tuple(_FILLERS))
            has_other_use = WORDS in self._snapshot.spaces
            asked += [named] if named.of_regions or not has_other_use else []
            if not (named.of_regions or has_other_use):
                self._warnings.append(
                    "No name, keyword or caption has those words. To search what the photos show, "
                    "let sketchspace index finish with --words."
                )
        if not (asked or query.filter):
            raise InputError("Give a sketch, words, a photo, a colour or a filter to search with.")
        asked += [parts.Tags(self._tags, self._keywords())] if self._tags else []
        hits = search(catalog, self._snapshot, replace(query, parts=tuple(asked)))
        if self._details:
            disks, root = catalog.folders.disks(), catalog.photos.root()
            hits = [_located(hit, disks, root) for hit in hits]
        warnings, unfinished = [*self._warnings, *self._unknown(bool(hits))], self._unfinished()
        # A server would otherwise log every batch.
        for warning in warnings + unfinished * self._snapshot.is_first:
            log.warning("%s", warning)
        return Hits(hits, warnings + unfinished)

    def _add_embedded(self, vector: Array, looks: Array | None) -> None:
        terms = [parts.shape(Poses.of(vector, self._model.projection.pose_rule))]
        if looks is not None and looks.any() and WORDS in self._snapshot.spaces:
            if len(self._model.extractor.stages()) > 1:
                terms.append(parts.looks(looks[0]))
            else:
                mean = self._snapshot.sample(self._catalog, WORDS).mean(axis=0)
                terms.append(parts.centred_looks(looks[0], mean))
        self._pictures.append(Part(*terms))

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
