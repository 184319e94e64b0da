"""What an index tells of itself and of its photos."""

import json
import os
from contextlib import suppress
from copy import deepcopy
from dataclasses import asdict, dataclass
from typing import Any

from typing_extensions import TypedDict

from sketchspace.errors import DamagedError, NotFoundError
from sketchspace.features.registry import how_to_move
from sketchspace.feedback.collection import Collection
from sketchspace.indexing.choice import UNTRAINED
from sketchspace.indexing.files import read_file
from sketchspace.indexing.history import history
from sketchspace.indexing.stages import unrefined
from sketchspace.library.disks import Disks, why_offline
from sketchspace.search.snapshot import Snapshot
from sketchspace.shop.hooks import current_fields
from sketchspace.shop.settings import ShopState
from sketchspace.store.catalog.catalog import Catalog
from sketchspace.store.catalog.details import PHOTO_FIELDS
from sketchspace.store.catalog.photos import MOST_LISTED, Entry

_MOST_LOOKED_AT = 100_000


class Info(TypedDict):
    """What an index holds.

    Attributes:
        photos: How many can be searched.
        items: How many products and added items there are.
        products: How many products.
        folders: The subfolders that hold photos.
        tags: The commonest tags.
        details: The range or the values of each kind of metadata.
        fields: The same for items' fields, and whether each is `shown` in public.
        languages: Those of a shop's texts.
        spaces: What can be searched with: sketch, colour and words.
        model: As `Model.info` gives it.
        models: The history of models.
        progress: How far an unfinished update has come.
        unrefined: How many photos a later stage has yet to reach.
        advice: How to get newer features, if there are any.
        pairs: How many pairs were collected; None if they are damaged.
        deleted_pairs: How many deleted pairs the model in use has learned from.
        problems: Any damage that was met on the way.
    """

    photos: int
    items: int
    products: int
    folders: list[str]
    tags: list[str]
    details: dict[str, dict[str, Any]]
    fields: dict[str, dict[str, Any]]
    languages: list[str]
    spaces: list[str]
    model: dict[str, Any]
    models: list[dict[str, Any]]
    progress: dict[str, Any] | None
    unrefined: int
    advice: str | None
    pairs: int | None
    deleted_pairs: int
    problems: list[str]


class Details(TypedDict):
    """An indexed photo's `file`, its size in `bytes`, and its metadata."""

    path: str
    id: str
    file: str
    bytes: int
    offline: bool
    keywords: list[str]
    caption: str | None
    taken: str | None
    rating: int | None
    camera: str | None
    orientation: str | None
    width: int | None
    height: int | None


@dataclass(frozen=True)
class Health:
    """Whether an index still fits what it was made from.

    Attributes:
        photos: How many it has.
        lost: How many cannot be shown, since their files are gone or of another size.
        products: How many are published.
        feed_time: When the last feed's file was written, in seconds since 1970.
    """

    photos: int
    lost: int
    products: int
    feed_time: float | None


def info(catalog: Catalog, snapshot: Snapshot, details: bool) -> Info:
    tags, extractor = snapshot.kept("tags", catalog.photos.tag_counts), snapshot.extractor
    if details:
        tags = tags + snapshot.kept("every keyword", catalog.details.tag_counts)
    model = snapshot.model.info if snapshot.has_model else {"features": extractor.title} | UNTRAINED
    collection, pairs, deleted, problems = Collection(catalog.home), None, 0, []
    try:
        deleted = collection.deleted_but_known_to(snapshot.model) if snapshot.has_model else 0
        pairs = collection.count()
    except DamagedError as error:
        problems = [str(error)]
    return Info(
        photos=snapshot.photos,
        items=snapshot.items,
        products=ShopState.of(catalog).products or 0,
        folders=list(snapshot.kept("folders", catalog.photos.subfolders)),
        tags=sorted(tag for tag, _ in tags.most_common(MOST_LISTED)),
        details=deepcopy(snapshot.kept("details", catalog.details.summary)) if details else {},
        fields=current_fields(catalog, snapshot),
        languages=sorted(filter(None, catalog.state.languages.values())),
        spaces=list(snapshot.spaces),
        model=model,
        models=[asdict(record) for record in history(catalog)],
        progress=catalog.progress(),
        unrefined=snapshot.kept("unrefined", lambda: unrefined(catalog, extractor)),
        advice=how_to_move(extractor, bool(model["pairs"])),
        pairs=pairs,
        deleted_pairs=deleted,
        problems=problems,
    )


def details_of(catalog: Catalog, photo: Entry) -> Details:
    file, detail = catalog.folders.file(photo.path), catalog.details.at(photo.path)
    metadata: Any = {name: getattr(detail, name, None) for name in (*PHOTO_FIELDS, "caption")}
    details: Details = metadata | {
        "path": catalog.folders.shown(photo.path),
        "id": photo.id,
        "file": str(file),
        "bytes": catalog.details.size_of(photo.content),
        "offline": bool(Disks(catalog).offline_place(file)),
        "keywords": json.loads(detail.keywords) if detail else [],
    }
    return details


def original(catalog: Catalog, photo: Entry) -> bytes:
    if (data := read_file(catalog, photo)) is not None:
        return data
    path = catalog.folders.shown(photo.path)
    if Disks(catalog).offline_place(file := catalog.folders.file(photo.path)):
        raise NotFoundError(f"{path} is {why_offline(file)}.")
    raise NotFoundError(f"{path} has moved or changed; run sketchspace index again.")


def random_photos(
    catalog: Catalog, count: int, folder: str, last: set[str]
) -> list[tuple[str, str]]:
    """Paths and ids. Those with the ids in `last` come only if there are too few others."""
    within = [catalog.photos.in_folder(folder)] if folder else []
    entries = sorted(catalog.photos.random(count + len(last), within), key=lambda e: e.id in last)
    return [(catalog.folders.shown(entry.path), entry.id) for entry in entries[:count]]


def health(catalog: Catalog) -> Health:
    """In a very large index, `lost` is scaled up from a sample."""
    # A Path for each file would cost more than looking at it.
    starts = {b"%d" % n: os.fsencode(f"{f.path}{os.sep}") for n, f in catalog.folders.all.items()}
    sample, whole, photos = catalog.photos.sizes(_MOST_LOOKED_AT), 0, catalog.state.photos
    for path, size in sample:
        number, _, name = path.partition(b"/")
        with suppress(OSError, KeyError):
            whole += os.stat(starts[number] + name).st_size == size  # noqa: PTH116
    lost, shop = round((len(sample) - whole) * photos / max(len(sample), 1)), ShopState.of(catalog)
    return Health(photos, lost, shop.products or 0, shop.feed_time)
