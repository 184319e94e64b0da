"""`Index`: the only door to a catalogue."""

import logging
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from sketchspace.common.arguments import as_count, as_path, as_paths, as_text, as_texts
from sketchspace.common.types import Array, PathLike
from sketchspace.common.work import Progress, blas_threads_for, silent
from sketchspace.errors import ArgumentError, DamagedError, InputError, StorageError
from sketchspace.features.registry import how_to_move
from sketchspace.feedback.collection import CollectedPair, Collection
from sketchspace.feedback.lookup import SketchLookup
from sketchspace.feedback.retrain import Retraining, retrain
from sketchspace.feedback.search_log import Search, SearchLog
from sketchspace.imaging.sources import (
    PictureSource,
    SketchSource,
    naming,
    only_drawing,
    require_a_shape,
)
from sketchspace.ingest.details import details_of
from sketchspace.ingest.files import read_photo, read_thumbnail
from sketchspace.ingest.folders import Wishes, described
from sketchspace.ingest.health import Health, health_of
from sketchspace.ingest.history import ModelRecord, history, restore
from sketchspace.ingest.products import DOWNLOADS, FeedReport
from sketchspace.ingest.shop import Shop
from sketchspace.ingest.stages import unrefined
from sketchspace.ingest.sync import Changes
from sketchspace.ingest.update import Request, update
from sketchspace.library.boards.boards import Boards, follow_files
from sketchspace.library.boards.pins import Pin
from sketchspace.model.model import Model, given_model, read_sketch
from sketchspace.search.asking import Asking, Options
from sketchspace.search.drawn import is_photo
from sketchspace.search.query import Hit, Hits
from sketchspace.search.snapshot import Snapshot
from sketchspace.search.storefront import Storefront
from sketchspace.store import repair as mending
from sketchspace.store.backup import back_up
from sketchspace.store.catalog.catalog import Catalog, changing, reading
from sketchspace.store.catalog.conditions import InFolder
from sketchspace.store.catalog.photos import MOST_LISTED

__all__ = [
    "Boards",
    "Changes",
    "CollectedPair",
    "FeedReport",
    "Health",
    "Hit",
    "Hits",
    "Index",
    "ModelRecord",
    "Pin",
    "Retraining",
    "Search",
    "SearchLog",
    "Storefront",
]

log = logging.getLogger("sketchspace")


class Index:
    """Searchable folders of photos, stored in `folder`.

    It holds no open file, may be shared between threads, and sees other processes' updates.
    A `photo` argument is an indexed photo's path or id.
    """

    def __init__(self, folder: PathLike) -> None:
        self._folder = as_path(folder, "The index's folder")
        self._collection = Collection(self._folder)
        self._lookup = SketchLookup(self._folder)
        self._snapshot: Snapshot | None = None
        self._loading = threading.Lock()

    def update(
        self,
        photos: PathLike | Iterable[PathLike] = (),
        *,
        model: Model | PathLike | None = None,
        features: str | None = None,
        backbone: str | None = None,
        tags: PathLike | None = None,
        words: bool = False,
        products: PathLike | None = None,
        shop_url: str | None = None,
        currency: str | None = None,
        synonyms: PathLike | None = None,
        languages: Mapping[str, PathLike | None] | None = None,
        search_fields: str | Iterable[str] | None = None,
        rebuild: bool = False,
        quick: bool = False,
        add: PathLike | Iterable[PathLike] = (),
        forget: PathLike | Iterable[PathLike] = (),
        exclude: str | Iterable[str] = (),
        include: str | Iterable[str] = (),
        max_loss: float | None = None,
        executor: Executor | None = None,
        progress: Progress = silent,
    ) -> Changes:
        """Create the index, or read what has changed in one folder or several, and mend damage.

        The index keeps its model, tags, words and products unless new ones are given. With no
        model, it learns from the photos alone. `shop_url` completes a feed's relative links.
        `rebuild` reads every photo again. New photos can be searched while this runs, unless it
        also brings a feed, another model or a rebuild: those switch all at once. `quick` stops
        after the first stage, and a later update goes on.

        `photos` take the place of the folders that the index remembers; `add` and `forget` change
        them. Patterns to `exclude` are remembered until given to `include`. An update that would
        lose over `max_loss` percent of the photos, or of their tags, is refused.

        The index remembers a `currency` for prices that name none, the rules in a file of
        `synonyms`, the private `search_fields` that words may match, and `languages`: each one's
        file or store view, or None for that of the feed itself. An empty value forgets each.
        """
        wishes = Wishes(
            as_paths(photos, "A photo folder"),
            as_paths(add, "A photo folder"),
            as_paths(forget, "A photo folder"),
            exclude=as_texts(exclude, "exclude"),
            include=as_texts(include, "include"),
        )
        request = Request(
            given_model(model, features, backbone),
            features,
            backbone,
            None if tags is None else as_path(tags, "tags"),
            None if products is None else as_path(products, "products"),
            shop_url,
            words,
            rebuild,
            quick,
            max_loss,
            Shop.given(synonyms, currency, languages, search_fields),
        )
        changes = update(self._folder, wishes, request, executor, progress)
        with suppress(StorageError):  # The update stands, and boards can catch up later.
            follow_files(self._folder)
        return changes

    def search(
        self,
        sketch: SketchSource | None = None,
        k: int = 10,
        *,
        text: str | None = None,
        photo: PictureSource | Sequence[PictureSource] | None = None,
        things: Sequence[Mapping[str, Any]] | None = None,
        box: Sequence[float] | str | None = None,
        color: str | None = None,
        mirror: bool = True,
        where: str | Iterable[str] = (),
        offset: int = 0,
        like: str | Iterable[str] = (),
        unlike: str | Iterable[str] = (),
        without: str | Iterable[str] | None = None,
        tags: str | Iterable[str] = (),
        folder: str | None = None,
        fields: Iterable[str] | None = None,
        stack: bool = False,
        details: bool = True,
        lang: str | None = None,
    ) -> Hits:
        """The `k` best photos, or products, for any mix of a sketch, words, a photo and a colour.

        A sketch is a path, file content, image, array or list of strokes. `photo` is any picture,
        and `box` a part of it; a list of photos asks for all their things together. So does a
        sketch of several things, which `things` may group and describe. The photos to `like` and
        `unlike`, and the words to be `without`, steer the search.

        All of `where`, such as "price<50", must hold, on no feed fields
        but `fields` if given. `tags` raise the photos that share them. `stack` gives copies
        and bursts as one hit. Without `details`, the files' names and metadata play no part.
        `lang` chooses the language of a shop's texts.
        """
        photos: Any = photo if isinstance(photo, list | tuple) else [photo] * (photo is not None)
        if box is not None and len(photos) != 1:
            raise InputError("A box is a part of a photo, so it needs one.")
        if things and sketch is None:
            raise InputError("Things are the parts of a sketch, so they need one.")
        options = Options(k, text, color, where, offset, tags, folder, fields, stack, details)
        options = replace(options, like=like, unlike=unlike, without=without, lang=lang)
        with self._searching() as (catalog, snapshot):
            asking = Asking(catalog, snapshot, options)
            if sketch is not None:
                asking.add_sketch(sketch, mirror, things)
            asking.add_photos(photos, box)
            return asking.hits()

    def similar(
        self,
        photo: str | None = None,
        k: int = 10,
        *,
        product: str | None = None,
        box: Sequence[float] | str | None = None,
        text: str | None = None,
        color: str | None = None,
        where: str | Iterable[str] = (),
        offset: int = 0,
        like: str | Iterable[str] = (),
        unlike: str | Iterable[str] = (),
        without: str | Iterable[str] | None = None,
        tags: str | Iterable[str] = (),
        folder: str | None = None,
        fields: Iterable[str] | None = None,
        stack: bool = False,
        details: bool = True,
        lang: str | None = None,
    ) -> Hits:
        """The photos most like an indexed one, or like its region at a hit's `box`.

        With a `product`'s id, or a variant's SKU or barcode, it gives the other products that are
        most like its main photo.
        """
        if (photo is None) == (product is None):
            raise ArgumentError("There must be either a photo or a product.")
        options = Options(k, text, color, where, offset, tags, folder, fields, stack, details)
        options = replace(options, like=like, unlike=unlike, without=without, lang=lang)
        with self._searching() as (catalog, snapshot):
            asking = Asking(catalog, snapshot, options)
            if photo is not None:
                asking.add_indexed(photo, box)
            if product is not None:
                asking.add_product(product, box)
            return asking.hits()

    def search_sketches(self, photo: str, k: int = 10) -> list[tuple[CollectedPair, float]]:
        """The collected sketches most like an indexed photo, with their scores."""
        with self._searching() as (catalog, snapshot):
            entry = catalog.photos.find(as_text(photo, "photo"))[0]
            vector = catalog.vectors.of_photo(entry.content)[1][0, :-1]
        return self._lookup.nearest(snapshot.model, vector, as_count(k, "The number of results", 0))

    def lines(self, sketch: SketchSource) -> Array:
        """What a search sees in a sketch: a square picture that is 255 on its lines."""
        return read_sketch(sketch)

    def looks_like_photo(self, picture: SketchSource) -> bool:
        """Whether a picture is a photo rather than a sketch. With words, the network decides."""
        with naming(picture):
            pixels = only_drawing(picture)
        with self._searching() as (_, snapshot):
            return not isinstance(pixels, list) and is_photo(snapshot, pixels)

    def random_photos(
        self, k: int = 10, *, folder: str | None = None, unpaired_first: bool = False
    ) -> list[tuple[str, str]]:
        """The paths and ids of up to `k` distinct photos."""
        count, paired = as_count(k, "The number of photos", least=0), set()
        if unpaired_first:
            with suppress(DamagedError):
                paired = {pair.photo_id for pair in self.pairs()}
        with reading(self._folder) as catalog:
            within = [InFolder((as_text(folder, "folder"),))] if folder else []
            entries = catalog.photos.random(count + len(paired), within)
        return [(e.path, e.id) for e in sorted(entries, key=lambda e: e.id in paired)[:count]]

    def path_of(self, photo: str) -> str:
        """An indexed photo's path within `root`."""
        with reading(self._folder) as catalog:
            return catalog.photos.find(as_text(photo, "photo"))[0].path

    def read_photo(self, photo: str) -> bytes:
        """An indexed photo's file, provided that it has not changed."""
        with reading(self._folder) as catalog:
            return read_photo(catalog, as_text(photo, "photo"))[1]

    def thumbnail(self, photo: str) -> bytes:
        """A small JPEG of an indexed photo, which needs no disk."""
        with reading(self._folder) as catalog:
            return read_thumbnail(catalog, as_text(photo, "photo"))

    def details(self, photo: str) -> dict[str, Any]:
        """An indexed photo's `file`, its size, what it says, and whether it is `offline`."""
        with reading(self._folder) as catalog:
            return details_of(catalog, as_text(photo, "photo"))

    def folders(self) -> dict[str, Any]:
        """The `folders`, each with its `photos` and whether it is `offline`; and the `excluded`."""
        with reading(self._folder) as catalog:
            return described(catalog)

    def add_pair(self, sketch: SketchSource, photo: str) -> CollectedPair:
        """Record that a sketch depicts an indexed photo. The same pair is never saved twice."""
        with reading(self._folder) as catalog:
            path, data = read_photo(catalog, as_text(photo, "photo"))
        with naming(sketch):
            require_a_shape(drawing := only_drawing(sketch))
        return self._collection.add(drawing, path, data)

    def pairs(self) -> list[CollectedPair]:
        """The collected pairs, oldest first."""
        return self._collection.pairs()

    def pair_sketch(self, pair_id: int) -> bytes:
        """A collected pair's sketch, as an ndjson or PNG file."""
        return self._collection.sketch(pair_id)

    def pair_photo(self, pair_id: int) -> bytes:
        """A collected pair's photo, as its file was."""
        return self._collection.photo(pair_id)

    def delete_pair(self, pair_id: int) -> None:
        """Forget a collected pair. The next `retrain` unlearns it."""
        self._collection.delete(pair_id)

    def pair_files(self) -> Iterator[tuple[str, bytes]]:
        """The names and contents of the files that `export_pairs` writes."""
        return self._collection.files()

    def export_pairs(self, folder: PathLike) -> None:
        """Write the collected pairs as a PAIRS folder: all of them, or nothing."""
        self._collection.export(as_path(folder, "The folder"))

    def retrain(self, *, progress: Progress = silent) -> Retraining:
        """Learn from the collected pairs, and adopt the result if held-out pairs speak for it."""
        with changing(self._folder) as catalog, blas_threads_for(self._collection.count()):
            return retrain(catalog, progress)

    def models(self) -> list[ModelRecord]:
        """The models that `restore_model` can choose from, oldest first."""
        with reading(self._folder) as catalog:
            return history(catalog)

    def restore_model(self, to: int | None = None, *, progress: Progress = silent) -> None:
        """Use the model of that number, or exchange the model with the previous one."""
        with changing(self._folder) as catalog:
            restore(catalog, to, progress)
        with suppress(DamagedError):
            if count := self._collection.deleted_but_known_to(self.model):
                log.warning(
                    "This model learned from %s that you have deleted; retrain to unlearn %s.",
                    *(("a pair", "it") if count == 1 else (f"{count} pairs", "them")),
                )

    def info(self, *, details: bool = True) -> dict[str, Any]:
        """What the index holds. With damaged pairs, `pairs` is None and `problems` says why.

        Without `details`, it leaves out what the files say: their keywords are not among the tags.
        """
        with self._searching() as (catalog, snapshot):
            tags = snapshot.kept("tags", catalog.photos.tag_counts)
            keywords = snapshot.kept("every keyword", catalog.details.tag_counts)
            facts = {
                "photos": catalog.state["photos"],
                "folders": list(snapshot.kept("folders", catalog.photos.folders)),
                "tags": sorted(
                    tag
                    for tag, _ in (tags + keywords if details else tags).most_common(MOST_LISTED)
                ),
                "details": deepcopy(snapshot.kept("details", catalog.details.summary))
                if details
                else {},
                "products": snapshot.products,
                "fields": deepcopy(snapshot.fields),
                "languages": sorted(filter(None, catalog.products.languages().values())),
                "spaces": list(snapshot.spaces),
                "model": snapshot.model.info,
                "progress": catalog.progress(),
                "unrefined": snapshot.kept(
                    "unrefined", lambda: unrefined(catalog, snapshot.model.extractor)
                ),
                "advice": how_to_move(
                    snapshot.model.extractor, bool(snapshot.model.training["pairs"])
                ),
                "models": [asdict(record) for record in history(catalog)],
            }
        try:
            deleted = self._collection.deleted_but_known_to(snapshot.model)
            pairs = {"pairs": self._collection.count(), "deleted_pairs": deleted}
            return facts | pairs | {"problems": []}
        except DamagedError as error:
            return facts | {"pairs": None, "deleted_pairs": 0, "problems": [str(error)]}

    def fields(self) -> dict[str, dict[str, Any]]:
        """Each field of the feed: whether it is `shown` in public, and its values or range."""
        with reading(self._folder) as catalog:
            return catalog.products.fields()

    def check(self) -> list[str]:
        """Read everything that is stored, and return a sentence for each kind of damage."""
        return mending.check(self._folder)

    def health(self) -> Health:
        """Look for the photos' files, and say how many are lost, and how old the feed is."""
        with reading(self._folder) as catalog:
            return health_of(catalog)

    def backup(self, out: PathLike) -> list[str]:
        """Copy the index to a new or empty folder, and return what `check` says of the copy."""
        back_up(self._folder, copy := as_path(out, "The backup's folder"), [DOWNLOADS])
        return mending.check(copy)

    def skipped(self) -> dict[str, str]:
        """The files that could not be read, with the reasons."""
        with reading(self._folder) as catalog:
            return catalog.scanned.skipped()

    @property
    def boards(self) -> Boards:
        """The user's collections of these photos."""
        return Boards(self._folder)

    @property
    def storefront(self) -> Storefront | None:
        """What a feed has published, even if that is nothing; None if there never was one."""
        with reading(self._folder) as catalog:
            return None if catalog.state["products"] is None else Storefront(self._folder)

    @property
    def revision(self) -> str:
        """It changes whenever searches could give something else."""
        with reading(self._folder) as catalog:
            return str(catalog.state["revision"])

    @property
    def model(self) -> Model:
        """The model that the photos are embedded with."""
        with self._searching() as (_, snapshot):
            return snapshot.model

    @property
    def roots(self) -> list[Path]:
        """The photo folders."""
        with reading(self._folder) as catalog:
            return catalog.photos.roots()

    @property
    def root(self) -> Path:
        """What the paths of hits are relative to: the photo folder, or the one that holds them."""
        with reading(self._folder) as catalog:
            return catalog.photos.root()

    def __len__(self) -> int:
        with reading(self._folder) as catalog:
            return int(catalog.state["photos"])

    def __repr__(self) -> str:
        return f"Index({str(self._folder)!r})"

    @contextmanager
    def _searching(self) -> Iterator[tuple[Catalog, Snapshot]]:
        """The catalogue and a snapshot of the same revision, so model and vectors always agree."""
        with reading(self._folder) as catalog:
            with self._loading:
                if self._snapshot is None or self._snapshot.revision != catalog.state["revision"]:
                    self._snapshot = Snapshot(catalog, self._snapshot)
                snapshot = self._snapshot
            yield catalog, snapshot
