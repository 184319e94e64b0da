"""What a search finds."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, NotRequired

from typing_extensions import TypedDict

from sketchspace.imaging.boxes import WHOLE, Box

NoticeCode = Literal[
    "weak_match",
    "sketch_is_photo",
    "words_pending",
    "no_text_match",
    "nothing_left_out",
    "unknown_tag",
    "unknown_folder",
    "unknown_parameter",
    "unfinished",
    "cluttered_photos",
]


@dataclass(frozen=True)
class Item:
    """What a search returns: a library's photo, a shop's product, or whatever you add.

    Attributes:
        key: Your own name for it. A photo's is its path, and a product's its id.
        photos: One or more, each as a file's bytes or path, a Pillow image, an array, or the id
            of an indexed photo. `Index.items` gives ids.
        text: What words may match.
        fields: What `where` may filter by: text, numbers, booleans, dates, or lists of those.
            Each keeps its type, and text is compared exactly, even if it looks like a number.
    """

    key: str
    photos: Sequence[Any]
    text: str = ""
    fields: Mapping[str, Any] = field(default_factory=dict, hash=False)

    def as_record(self) -> "ItemRecord":
        """The item for JSON, if its photos are ids."""
        fields = _for_json(self.fields)
        return {"key": self.key, "photos": list(self.photos), "text": self.text, "fields": fields}


class ItemRecord(TypedDict):
    key: str
    photos: list[str]
    text: str
    fields: dict[str, Any]


class Notice(NamedTuple):
    """Something to know about a search: a `code` for programs, and a `message` for people."""

    code: NoticeCode
    message: str


class NoticeRecord(TypedDict):
    code: NoticeCode
    message: str


class PhotoRecord(TypedDict):
    path: str
    id: str


class Reason(TypedDict):
    """What one part of a query did for a hit.

    Attributes:
        part: sketch, photo, words, color, text (names and captions), tags, like, unlike or without.
        share: Of all that the parts gave or took, from -1 to 1.
        box: Where it matched, unless it is about the whole photo.
        thing: Its place in `Hits.things`, or among the photos given, if there are several.
    """

    part: str
    share: float
    box: NotRequired[list[float]]
    thing: NotRequired[int]


class HitRecord(PhotoRecord):
    """A `Hit` as JSON. What it lacks is left out."""

    score: float
    box: list[float]
    key: str
    fields: NotRequired[dict[str, Any]]
    product: NotRequired[dict[str, Any]]
    boxes: NotRequired[list[list[float]]]
    stack: NotRequired[list[str]]
    offline: NotRequired[bool]
    largest: NotRequired[PhotoRecord]
    reasons: NotRequired[list[Reason]]


class ObjectRecord(TypedDict):
    """An object of a sketch: its box in `Index.lines`, and any strokes by number."""

    box: list[float]
    strokes: NotRequired[list[int]]


class HitsRecord(TypedDict):
    """`Hits` as JSON. `warnings` are the notices' messages."""

    results: list[HitRecord]
    notices: list[NoticeRecord]
    warnings: list[str]
    weak: NotRequired[bool]
    things: NotRequired[list[ObjectRecord]]
    wash: NotRequired[str]
    draft: NotRequired[bool]


@dataclass(frozen=True)
class Hit:
    """An item that was found, with its photo that matched best.

    Attributes:
        path: The photo's path. `Index.root / path` is its file.
        score: It orders one search's results, and is no probability.
        id: A hash of the photo's content, which copies share.
        box: The bounding box of the match: x, y, width and height, as fractions of the photo.
        product: In a shop, the product as the search asked for it.
        stack: If stacks were asked for, its own path and those that it stands for.
        offline: Whether its disk is not connected.
        largest: The path and id of a photo in its stack that has far more pixels.
        boxes: A box for each object drawn, or photo given. `box` goes round them all.
        key: The item's key.
        fields: The item's fields. A library's photo has its metadata, and a product its price.
        reasons: With `explain`, why it came.
    """

    path: str
    score: float
    id: str
    box: Box = WHOLE
    product: dict[str, Any] | None = field(default=None, hash=False)
    stack: tuple[str, ...] = ()
    offline: bool = False
    largest: PhotoRecord | None = field(default=None, hash=False)
    boxes: tuple[Box, ...] = ()
    key: str = ""
    fields: dict[str, Any] = field(default_factory=dict, hash=False)
    reasons: tuple[Reason, ...] = field(default=(), hash=False)

    def as_record(self) -> HitRecord:
        """The hit for JSON, as the command line and the HTTP API give it."""
        extras: Any = {
            "fields": _for_json(self.fields),
            "product": self.product,
            "boxes": list(map(list, self.boxes)),
            "stack": list(self.stack),
            "offline": self.offline,
            "largest": self.largest,
            "reasons": list(self.reasons),
        }
        record = HitRecord(
            path=self.path, score=round(self.score, 6), id=self.id, box=list(self.box), key=self.key
        )
        record.update(_filled(extras))
        return record


class Hits(list[Hit]):
    """The hits, best first.

    Attributes:
        notices: Whatever there is to know about the search.
        things: The objects of the sketch, in the order of each hit's `boxes`.
        wash: The colour that the sketch is shaded with.
        draft: Whether the same search without `draft` would rank otherwise.
    """

    def __init__(self, hits: Iterable[Hit] = ()) -> None:
        super().__init__(hits)
        self.notices: list[Notice] = []
        self.things: list[ObjectRecord] = []
        self.wash: str | None = None
        self.draft = False
        self._thumbnail: Callable[[str], bytes] | None = None

    @property
    def warnings(self) -> list[str]:
        """The notices' messages."""
        return [notice.message for notice in self.notices]

    @property
    def weak(self) -> bool:
        """Whether nothing matches well."""
        return any(notice.code == "weak_match" for notice in self.notices)

    def as_record(self) -> HitsRecord:
        """The hits for JSON, as the command line and the HTTP API give them."""
        record = HitsRecord(
            results=[hit.as_record() for hit in self],
            notices=[{"code": code, "message": message} for code, message in self.notices],
            warnings=self.warnings,
        )
        extras = ("weak", "things", "wash", "draft")
        record.update(_filled({name: getattr(self, name) for name in extras}))
        return record

    def _repr_html_(self) -> str | None:
        from sketchspace.search.notebook import as_html

        return self._thumbnail and as_html(self, self.warnings, self._thumbnail)


def _filled(values: dict[str, Any]) -> Any:
    return {name: value for name, value in values.items() if value}


def _for_json(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Dates become ISO 8601 text."""
    return dict(json.loads(json.dumps(dict(fields), default=lambda day: day.isoformat())))
