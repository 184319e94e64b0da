"""`Index`: the only door to a catalogue. It checks its arguments, and hands the work on."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from sketchspace.added.items import added_item
from sketchspace.common.arguments import as_count, as_many, as_path, as_text, as_texts, validated
from sketchspace.common.types import Array, PathLike
from sketchspace.common.work import Progress, silent
from sketchspace.features.own import Own, offering
from sketchspace.features.registry import Features, own_extractor
from sketchspace.feedback import retrain
from sketchspace.feedback.collection import CollectedPair, Collection
from sketchspace.imaging.sources import PictureSource, SketchSource
from sketchspace.index import facts, updating
from sketchspace.index.facts import Details, Health, Info
from sketchspace.index.searching import Searcher
from sketchspace.index.updating import Changes
from sketchspace.indexing.files import read_thumbnail
from sketchspace.indexing.history import ModelRecord, history
from sketchspace.library import folders
from sketchspace.library.boards.boards import Boards
from sketchspace.model.model import Model, given_model, read_sketch
from sketchspace.options import Paths, SearchRequest, UpdateOptions
from sketchspace.search import export
from sketchspace.search.results import Hits, Item
from sketchspace.search.sketch_query import looks_like_photo
from sketchspace.shop.hooks import current_fields
from sketchspace.shop.storefront import Storefront
from sketchspace.store import repair
from sketchspace.store.backup import back_up
from sketchspace.store.catalog.catalog import Catalog, changing, reading
from sketchspace.store.catalog.photos import Entry


class Index:
    """Searchable photos and items, stored in a folder.

    It holds no open file, may be shared between threads, and sees other processes' updates. Writers
    in one process take turns. A `photo` argument is an indexed photo's path or id.

    Every method may raise `InputError` for what it is given, with `NotFoundError` for a photo that
    is not there; and `StorageError` if the index is missing, damaged or cannot be written, with
    `BusyError` while another process writes to it.

    Args:
        folder: Where the index is, or is to be made.
        features: Your own `Encoder`, which an index that was made with it needs each time. An
            update that names no features or model takes these.
    """

    def __init__(self, folder: PathLike, features: Features | None = None) -> None:
        self._home = as_path(folder, "The index's folder")
        self._collection = Collection(self._home)
        self._features = own_extractor(features) or features
        self._searcher = Searcher(self._home, self._features)

    def update(
        self,
        photos: PathLike | Iterable[PathLike] = (),
        *,
        executor: Executor | None = None,
        progress: Progress = silent,
        **options: Any,
    ) -> Changes:
        """Create the index, or catch up with its folders, and repair any damage.

        The index keeps its model, tags and products unless new ones are given, and never removes
        an item that was added. With no model, it learns from the photos alone. New photos can be
        searched while this runs, but a feed, another model or a rebuild switch all at once.

        Args:
            photos: Folders to add to those that the index remembers.
            executor: Where to read the photos; by default in a process for each core.
            progress: Called with the task, how much is done, and the total.
            **options: Any of `UpdateOptions`.

        Returns:
            What has changed.
        """
        given = UpdateOptions.of(options)
        named = [*validated(Paths, photos, "A photo folder"), *given.add]
        with self._updating(given.model_copy(update={"add": named})) as given:
            return updating.update(self._home, given, executor, progress)

    def add(
        self,
        items: Iterable[Item],
        *,
        model: Model | PathLike | None = None,
        features: Features | None = None,
        backbone: str | None = None,
        words: bool = False,
        quick: bool = False,
        executor: Executor | None = None,
        progress: Progress = silent,
    ) -> Changes:
        """Add items of your own, all of them or none. The index is created if need be.

        An item takes the place of an earlier one with its key. The index keeps a copy of each
        photo. The other arguments are as for `update`.

        Args:
            items: The items. With none, this makes an empty index.

        Returns:
            What has changed.
        """
        given = {"model": model, "features": features, "backbone": backbone}
        options = UpdateOptions.of(given | {"words": words, "quick": quick})
        items = [items] if isinstance(items, Item) else as_many(items, "items")
        with self._updating(options) as options:
            return updating.add(self._home, items, options, executor, progress)

    def remove(self, keys: str | Iterable[str], *, progress: Progress = silent) -> int:
        """Remove added items, with their pictures. Only a pair or a board keeps a copy of its own.

        Args:
            keys: The items' keys. One that the index lacks is passed over.
            progress: As for `update`.

        Returns:
            How many items were removed.
        """
        with offering(self._features):
            return updating.remove(self._home, as_texts(keys, "keys"), progress)

    def items(self, where: str | Iterable[str] = ()) -> list[Item]:
        """The items of every source that meet the conditions, by key, with their photos' ids."""
        return self._searcher.items(SearchRequest.of({"where": where}))

    def item(self, key: str) -> Item:
        """The added item with that key."""
        with reading(self._home) as catalog:
            return added_item(catalog, key)

    def search(
        self,
        sketch: SketchSource | None = None,
        k: int = 10,
        *,
        photo: PictureSource | Sequence[PictureSource] | None = None,
        request: SearchRequest | None = None,
        **options: Any,
    ) -> Hits:
        """Find items by any mix of a sketch, words, a photo and a colour.

        Args:
            sketch: A path, a file's bytes, a Pillow image, an array, or strokes `[[xs, ys], ...]`.
            k: How many results.
            photo: A picture of it. A list of them asks for all their objects together.
            request: The options as one object, in place of `k` and `options`.
            **options: Any of `SearchRequest`.

        Returns:
            The best items, each with its best photo.
        """
        request = request or SearchRequest.of(options | {"k": k})
        return _with_pictures(self._home, self._searcher.search(request, sketch, photo))

    def similar(
        self,
        photo: str | None = None,
        k: int = 10,
        *,
        product: str | None = None,
        request: SearchRequest | None = None,
        **options: Any,
    ) -> Hits:
        """Find the other items that are most like an indexed photo, or like a product.

        Args:
            photo: The photo. The option `box` picks one of its regions.
            k: How many results.
            product: Or else a product's id, or a variant's SKU or barcode. Only products are found.
            request: The options as one object, in place of `k` and `options`.
            **options: Any of `SearchRequest`.

        Returns:
            The best items, each with its best photo.
        """
        photo = None if photo is None else as_text(photo, "photo")
        product = None if product is None else as_text(product, "product")
        request = request or SearchRequest.of(options | {"k": k})
        return _with_pictures(self._home, self._searcher.similar(request, photo, product))

    def search_sketches(self, photo: str, k: int = 10) -> list[tuple[CollectedPair, float]]:
        """The `k` collected sketches most like an indexed photo, with their scores."""
        with self._searcher.opened() as (catalog, snapshot):
            vectors = catalog.vectors.of_photo(_entry(catalog, photo).content)[1]
        return self._collection.nearest(snapshot.model, vectors[0, :-1], as_count(k, "k", least=0))

    def vectors(self) -> export.Vectors:
        """Every region's vector, for a search of your own with `query_vectors`."""
        with self._searcher.opened() as (catalog, snapshot):
            return export.vectors(catalog, snapshot)

    def query_vectors(self, sketch: SketchSource, exact: int = 256) -> Array:
        """Rows for a sketch of one object. Their largest dot product with `vectors` is its score.

        Args:
            sketch: As for `search`.
            exact: For so many of the index's best photos, that is `search`'s very score, which
                takes a row each. The others may score a little lower than they do there. With 0
                there is only a row for each pose, and the rows rest on nothing but the model.

        Returns:
            A float32 array, as wide as those of `vectors`.
        """
        with self._searcher.opened() as (catalog, snapshot):
            return export.query_vectors(
                catalog, snapshot, sketch, as_count(exact, "exact", least=0)
            )

    def lines(self, sketch: SketchSource) -> Array:
        """What a search sees in a sketch: a square picture that is 255 on its lines."""
        return read_sketch(sketch)

    def looks_like_photo(self, picture: SketchSource) -> bool:
        """Whether a picture is a photo rather than a sketch. With words, the network decides."""
        with self._searcher.opened() as (_, snapshot):
            return looks_like_photo(snapshot, picture)

    def random_photos(
        self, k: int = 10, *, folder: str | None = None, unpaired_first: bool = False
    ) -> list[tuple[str, str]]:
        """The paths and ids of up to `k` distinct photos, from one subfolder if it is given."""
        last = self._collection.photo_ids() if unpaired_first else set()
        with reading(self._home) as catalog:
            return facts.random_photos(
                catalog, as_count(k, "k", least=0), as_text(folder or "", "folder"), last
            )

    def path_of(self, photo: str) -> str:
        """An indexed photo's path, as results give it."""
        with self._photo(photo) as (catalog, entry):
            return catalog.folders.shown(entry.path)

    def read_photo(self, photo: str) -> bytes:
        """An indexed photo's file, provided that it has not changed."""
        with self._photo(photo) as (catalog, entry):
            return facts.original(catalog, entry)

    def thumbnail(self, photo: str) -> bytes:
        """A small JPEG of an indexed photo, which needs no disk."""
        with self._photo(photo) as (catalog, entry):
            return read_thumbnail(catalog, entry)

    def details(self, photo: str) -> Details:
        """An indexed photo's file, its metadata, and whether it is offline."""
        with self._photo(photo) as (catalog, entry):
            return facts.details_of(catalog, entry)

    def folders(self) -> folders.FoldersInfo:
        """The folders, each with its photos and whether it is offline, and what is excluded."""
        with reading(self._home, searchable=False) as catalog:
            return folders.described(catalog)

    def change_folders(self, **options: Any) -> None:
        """Record what the next update is to `add`, `forget`, `exclude` or `include`.

        It takes effect in `folders` at once, and need not wait for a running update.
        """
        with reading(self._home, searchable=False) as catalog:
            folders.change_folders(catalog, UpdateOptions.of(options))

    def add_pair(self, sketch: SketchSource, photo: str) -> CollectedPair:
        """Record that a sketch depicts an indexed photo. The same pair is never saved twice."""
        return self._collection.add(sketch, self.path_of(photo), self.read_photo(photo))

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
        """Write the collected pairs into a new or empty folder: all of them, or nothing."""
        self._collection.export(as_path(folder, "The folder"))

    def retrain(self, *, progress: Progress = silent) -> retrain.Retraining:
        """Learn from the collected pairs, and adopt the result if held-out pairs speak for it."""
        with offering(self._features), changing(self._home) as catalog:
            return retrain.retrain(catalog, progress)

    def models(self) -> list[ModelRecord]:
        """The models that `restore_model` can choose from, oldest first."""
        with reading(self._home) as catalog:
            return history(catalog)

    def restore_model(self, to: int | None = None, *, progress: Progress = silent) -> None:
        """Use the model of that number, or exchange the model with the previous one."""
        with offering(self._features), changing(self._home) as catalog:
            retrain.restore_model(catalog, to, progress)

    def info(self, *, details: bool = True) -> Info:
        """What the index holds. Without `details`, nothing comes from the files' metadata."""
        with self._searcher.opened() as (catalog, snapshot):
            return facts.info(catalog, snapshot, details)

    def fields(self) -> dict[str, dict[str, Any]]:
        """Each field of the items: whether it is `shown` in public, and any values or range."""
        with self._searcher.opened() as (catalog, snapshot):
            return current_fields(catalog, snapshot)

    def check(self) -> list[str]:
        """Read everything that is stored, and return a sentence for each kind of damage."""
        return repair.check(self._home)

    def health(self) -> Health:
        """Look for the photos' files, and say how many are lost, and how old the feed is."""
        with reading(self._home) as catalog:
            return facts.health(catalog)

    def backup(self, out: PathLike) -> list[str]:
        """Copy the index to a new or empty folder, and return what `check` says of the copy."""
        back_up(self._home, copy := as_path(out, "The backup's folder"))
        return repair.check(copy)

    def skipped(self) -> dict[str, str]:
        """The files that could not be read, with the reasons."""
        with reading(self._home) as catalog:
            return {catalog.folders.shown(p): why for p, why in catalog.scanned.skipped().items()}

    @property
    def boards(self) -> Boards:
        """The user's collections of these photos."""
        return Boards(self._home)

    @property
    def storefront(self) -> Storefront | None:
        """What a feed has published, even if that is nothing; None if there never was one."""
        return Storefront.of(self._home)

    @property
    def revision(self) -> str:
        """It changes with every update that searches can see."""
        with reading(self._home) as catalog:
            return str(catalog.state.revision)

    @property
    def model(self) -> Model:
        """The model that the photos are embedded with."""
        with self._searcher.opened() as (_, snapshot):
            return snapshot.model

    @property
    def roots(self) -> list[Path]:
        """The photo folders."""
        with reading(self._home) as catalog:
            return catalog.folders.roots()

    @property
    def root(self) -> Path:
        """The folder that makes `root / hit.path` a photo's file."""
        with reading(self._home) as catalog:
            return catalog.folders.root

    def __len__(self) -> int:
        with reading(self._home) as catalog:
            return catalog.state.photos

    def __repr__(self) -> str:
        return f"Index({str(self._home)!r})"

    @contextmanager
    def _updating(self, options: UpdateOptions) -> Iterator[UpdateOptions]:
        """Features or a model that an update names take the place of the constructor's features."""
        features = own_extractor(options.features) or options.features
        if (model := given_model(options.model, features, options.backbone)) is None:
            features = features or self._features
        elif not features and isinstance(model.extractor, Own):
            features = self._features if model.extractor == self._features else model.extractor
            model = given_model(model, features, None)
        with offering(features):
            yield options.model_copy(update={"model": model, "features": features})
        kept = features if isinstance(features, Own) or features is self._features else None
        if kept is not self._features:
            self._features, self._searcher = kept, Searcher(self._home, kept)

    @contextmanager
    def _photo(self, photo: str) -> Iterator[tuple[Catalog, Entry]]:
        with reading(self._home) as catalog:
            yield catalog, _entry(catalog, photo)


def _with_pictures(home: Path, hits: Hits) -> Hits:
    """For a notebook. They hold only the folder, so that they can still be pickled."""
    hits._thumbnail = partial(_thumbnail, home)
    return hits


def _thumbnail(home: Path, photo: str) -> bytes:
    return Index(home).thumbnail(photo)


def _entry(catalog: Catalog, photo: str) -> Entry:
    return catalog.photos.find(as_text(photo, "photo"))
