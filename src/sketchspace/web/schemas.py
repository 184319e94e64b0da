"""The shapes of responses, for the OpenAPI document."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from sketchspace import index


class Problem(TypedDict):
    detail: str


class Results(index.HitsRecord):
    query: str


class Items(TypedDict):
    items: list[index.ItemRecord]


class Photo(TypedDict):
    path: str
    id: str
    offline: NotRequired[bool]


class Photos(TypedDict):
    photos: list[Photo]
    warnings: NotRequired[list[str]]


class PhotoDetails(TypedDict):
    photos: list[index.Details]


class Strokes(TypedDict):
    strokes: list[list[list[float]]]


class Traced(Strokes):
    kind: Literal["sketch", "photo"]


class Pair(TypedDict):
    id: int
    created: str
    path: str
    photo_id: str


class Pairs(TypedDict):
    pairs: list[Pair]


class SketchResult(Pair):
    score: float


class SketchResults(TypedDict):
    query: str
    results: list[SketchResult]


class Info(index.Info):
    """With what this request may do."""

    owner: bool
    library: bool
    kept: bool
    signed_in: bool
    analytics: bool
    can_restore: bool


class Activity(TypedDict):
    task: str | None
    done: int
    total: int
    seconds_left: float | None
    running: bool
    outcome: index.Retraining | None
    error: str | None


class Board(TypedDict):
    name: str
    count: int


class Boards(TypedDict):
    boards: list[Board]


class Pins(TypedDict):
    photos: list[index.Pin]


class Added(TypedDict):
    added: int


class Place(TypedDict):
    name: str
    path: str


class Listing(TypedDict):
    path: str
    parent: str | None
    folders: list[Place]
    places: list[Place]


class Tally(TypedDict):
    searches: int
    clicked: int
    empty: int
    weak: int


class NamedTally(Tally):
    name: str


class Rank(TypedDict):
    rank: int
    clicks: int


class Analytics(Tally):
    days: list[NamedTally]
    kinds: list[NamedTally]
    ranks: list[Rank]
    top_words: list[NamedTally]
    empty_words: list[NamedTally]
    weak_words: list[NamedTally]
    retention_days: int
    drawings: bool
    public: bool


class PossiblePair(TypedDict):
    id: int
    photo_id: str
    rank: int


class PossiblePairs(TypedDict):
    count: int
    pairs: list[PossiblePair]
