"""From a request and its pictures to a `Query`, and from there to hits with their notices."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from sketchspace.common.tables import split_tags
from sketchspace.common.types import Array
from sketchspace.errors import InputError, LimitError
from sketchspace.features import words
from sketchspace.features.blocks import COLOUR, WORDS
from sketchspace.imaging.boxes import WHOLE, crop, overlap
from sketchspace.imaging.sources import PictureSource, SketchSource, naming, photo_pixels
from sketchspace.model.scoring import Poses
from sketchspace.options import MOST_OBJECTS, SearchRequest
from sketchspace.search import filtering, parts, terms
from sketchspace.search.hooks import Hooks
from sketchspace.search.multi_object import MultiObject
from sketchspace.search.parts import Part
from sketchspace.search.pipeline import search
from sketchspace.search.query import Query
from sketchspace.search.relevance_feedback import RelevanceFeedback
from sketchspace.search.results import Hits, Notice
from sketchspace.search.sketch_query import SketchQuery, sketch_query
from sketchspace.search.snapshot import Snapshot
from sketchspace.search.text_search import ItemText, PhotoText, TextMatch
from sketchspace.search.where import Where
from sketchspace.store.catalog.catalog import Catalog
from sketchspace.store.catalog.photos import Entry

_BOXED_SIDE = 2048
_WORDS_PENDING = Notice(
    "words_pending",
    "Words are not matched with the pictures until sketchspace index has refined them, "
    "without --quick.",
)
_SKETCH_IS_PHOTO = Notice(
    "sketch_is_photo",
    "The sketch looks like a photo, and was traced as ink; give it as the photo (--photo) to "
    "search with it as it is.",
)
_NO_TEXT_MATCH = Notice(
    "no_text_match",
    "No name, keyword or caption has those words. To search what the photos show, let "
    "sketchspace index finish with --words.",
)
_NO_ITEM_MATCH = Notice("no_text_match", "Nothing here has those words.")
_CLUTTERED = Notice(
    "cluttered_photos",
    "Many photos have no plain backdrop, and this index's features seldom find those: run "
    "sketchspace index with --features scene.",
)

log = logging.getLogger("sketchspace")


class Search:
    """One search. The request is checked first, since reading its pictures takes longer."""

    def __init__(
        self, catalog: Catalog, snapshot: Snapshot, request: SearchRequest, hooks: Sequence[Hooks]
    ) -> None:
        self._catalog, self._snapshot, self._model = catalog, snapshot, snapshot.model
        self._request, self._hooks = request, hooks
        self._where = where = Where(catalog, snapshot, request, hooks)
        self._feedback = RelevanceFeedback(catalog, snapshot, request)
        asked = replace(where.filter, unwanted=tuple(request.without))
        self._query = Query(
            (), request.k, request.offset, asked, where.language, explain=request.explain
        )
        self._tags = split_tags(" ".join(request.tags))
        self._pictures: list[Part] = []
        self._colours = [terms.of_colour(snapshot, request.color)] if request.color else []
        self._sketch: SketchQuery | None = None
        self._notices: list[Notice] = []
        if request.text and WORDS not in snapshot.spaces:
            if not (snapshot.items or request.details):
                raise InputError(terms.NO_WORDS_YET)
            self._notices += [_WORDS_PENDING] * (len(self._model.extractor.stages()) > 1)

    def add_sketch(self, sketch: SketchSource) -> None:
        self._sketch = sketch_query(self._catalog, self._snapshot, sketch, self._request)
        if isinstance(part := self._sketch.part, parts.DrawnObject):
            part, self._colours = parts.DrawnObject(*part.terms, *self._colours), []
        self._pictures.append(part)
        self._notices += [_SKETCH_IS_PHOTO] * self._sketch.is_photo

    def add_photos(self, photos: Sequence[PictureSource]) -> None:
        """Each is an object of its own."""
        if len(photos) > MOST_OBJECTS:
            raise LimitError(f"A search can have {MOST_OBJECTS} photos at most.")
        objects = list(map(self._of_photo, photos))
        self._pictures += [MultiObject(objects)] if len(objects) > 1 else objects

    def add_indexed(self, photo: Entry, source: str | None = None) -> None:
        """Its region that is most like the box, or else its main object. It is not found itself.

        With a `source`, only its items are.
        """
        catalog, query, row = self._catalog, self._query, 0
        boxes, vectors = catalog.vectors.of_photo(photo.content)
        if box := self._request.box:
            row = int(np.argmax([overlap(box, region) for region in boxes.tolist()]))
        pooled = None
        if WORDS in self._snapshot.spaces:
            pooled = catalog.vectors.of_photo(photo.content, WORDS)[1][[row]]
        self._pictures.append(self._embedded(vectors[[row], :-1], pooled))
        self._query = replace(
            query,
            filter=replace(query.filter, source=source or query.filter.source),
            without_photos=frozenset([photo.digest]),
            without_items=frozenset(catalog.items.showing(photo.content)),
        )

    def hits(self) -> Hits:
        catalog, snapshot, query = self._catalog, self._snapshot, self._with_parts()
        if not (query.parts or query.filter or self._feedback.liked or self._request.newest):
            raise InputError("Give a sketch, words, a photo, a colour or a filter to search with.")
        if self._tags:
            query = replace(query, parts=(*query.parts, parts.Tags(self._tags, self._keywords())))
        query = self._feedback.applied(query)
        absent = filtering.absent(catalog, snapshot, query.filter)
        newest = self._request.newest and self._request.details
        query = replace(query, without_items=query.without_items | absent, newest=newest)
        hits = search(catalog, snapshot, query, self._hooks)
        notices = [*self._notices, *self._unknown_tags(), *(() if hits else self._where.unmet())]
        notices, of_index = notices + self._feedback.notices, list(self._of_index())
        # A server would otherwise log those of the index with every batch.
        for notice in notices + of_index * snapshot.is_first:
            log.warning("%s", notice.message)
        hits.notices += notices + of_index
        if self._sketch:
            hits.things, hits.wash = self._sketch.objects, self._sketch.wash
            hits.draft = self._sketch.is_draft
        return hits

    def _with_parts(self) -> Query:
        """Pictures, words and colour, in the order in which they may give the box."""
        catalog, snapshot, query = self._catalog, self._snapshot, self._query
        asked, text = list(self._pictures), self._request.text
        colours = [Part(term, name="color") for term in self._colours]
        if not text:
            return replace(query, parts=(*asked, *colours))
        items, can_see = None, WORDS in snapshot.spaces
        if snapshot.items:
            items = ItemText(catalog, snapshot, text, query.language, query.filter)
            query = replace(query, words=items.words, codes=items.codes)
        if can_see and (asked or not items or not items.can_stand_alone()):
            asked.append(Part(terms.of_text(snapshot, text), name="words"))
        asked += colours
        of_items = {}
        if items:
            is_fused = asked or self._tags or self._feedback.is_used
            of_items = (
                items.fused(bool(self._pictures))
                if is_fused
                else items.alone(query.offset + query.k)
            )
        guess = not (can_see or items)
        photos = PhotoText(catalog, snapshot, text, guess) if self._request.details else None
        match = TextMatch(of_items, photos)
        if not (of_items or match.of_regions or can_see):
            self._notices.append(_NO_ITEM_MATCH if items else _NO_TEXT_MATCH)
        is_needed = items or match.of_regions or not can_see
        return replace(query, parts=(*asked, *[match] * bool(is_needed)))

    def _of_photo(self, photo: PictureSource) -> Part:
        extractor, box = self._model.extractor, self._request.box
        with naming(photo):
            if box and box != WHOLE:
                photo = np.ascontiguousarray(crop(photo_pixels(photo, _BOXED_SIDE), box))
            region = extractor.main_region(extractor.read_photo(photo))
            if WORDS not in region and WORDS in self._snapshot.spaces:
                reader = words.reader_for(extractor)
                region[WORDS] = reader.describe([reader.read_photo(photo)])[0][WORDS][:1]
        if COLOUR in region and COLOUR in self._snapshot.spaces and not self._colours:
            self._query = replace(self._query, colours=region[COLOUR][0])
        return self._embedded(self._model.projection.photos(region), region.get(WORDS))

    def _embedded(self, vector: Array, pooled: Array | None) -> Part:
        found = [parts.shape(Poses.of(vector, self._model.projection.pose_rule))]
        if pooled is not None and pooled.any() and WORDS in self._snapshot.spaces:
            if len(self._model.extractor.stages()) > 1:
                found.append(
                    parts.appearance(pooled[0], self._model.projection.usual_sketch(WORDS))
                )
            else:
                mean = self._snapshot.sample(self._catalog, WORDS).mean(axis=0)
                found.append(parts.centred_appearance(pooled[0], mean))
        return Part(*found, name="photo", object_count=1)

    def _keywords(self) -> dict[bytes, str]:
        if not self._request.details:
            return {}
        return self._snapshot.kept("keywords", self._catalog.details.tags)

    def _unknown_tags(self) -> Iterator[Notice]:
        if self._tags:
            known = set(self._snapshot.kept("tags", self._catalog.photos.tag_counts))
            known.update(*map(str.split, self._keywords().values()))
            for tag in (tag for tag in self._tags if tag not in known):
                yield Notice("unknown_tag", f"No photo has the tag {tag!r}.")

    def _of_index(self) -> Iterator[Notice]:
        if self._catalog.state.auto_pending:
            yield _CLUTTERED
        if (progress := self._catalog.progress()) and (files := progress["files"]):
            state = (
                "is being made" if progress["running"] else "is unfinished; run sketchspace index"
            )
            share = "{task}: {done:,} of {total:,}".format(**progress)
            if (photos := self._snapshot.photos) < files:
                share = f"{photos:,} of {files:,} photos can be searched so far"
            yield Notice("unfinished", f"The index {state}. {share}.")
