"""The shapes of responses, for the OpenAPI document."""

from typing import Any, Literal

from pydantic import BaseModel

from sketchspace.index import ModelRecord, Retraining


class Problem(BaseModel):
    detail: str


class Photo(BaseModel):
    path: str
    id: str


class Result(Photo):
    score: float
    box: tuple[float, float, float, float]
    boxes: list[tuple[float, float, float, float]] = []
    product: dict[str, Any] | None = None
    stack: list[str] = []
    offline: bool = False
    largest: Photo | None = None


class Thing(BaseModel):
    box: tuple[float, float, float, float]
    strokes: list[int] | None = None


class Results(BaseModel):
    query: str
    results: list[Result]
    warnings: list[str]
    weak: bool = False
    things: list[Thing] = []
    wash: str | None = None


class Photos(BaseModel):
    photos: list[Photo]
    warnings: list[str] = []


class Strokes(BaseModel):
    strokes: list[list[list[float]]]


class Traced(Strokes):
    kind: Literal["sketch", "photo"]


class Pair(BaseModel):
    id: int
    created: str
    path: str
    photo_id: str


class Pairs(BaseModel):
    pairs: list[Pair]


class SketchResult(Pair):
    score: float


class SketchResults(BaseModel):
    query: str
    results: list[SketchResult]


class Info(BaseModel):
    photos: int
    pairs: int | None
    problems: list[str]
    folders: list[str]
    tags: list[str]
    model: dict[str, Any]
    models: list[ModelRecord]
    can_restore: bool
    products: int
    fields: dict[str, dict[str, Any]]
    languages: list[str]
    spaces: list[str]
    owner: bool
    library: bool
    kept: bool
    signed_in: bool
    analytics: bool
    details: dict[str, dict[str, Any]]
    deleted_pairs: int
    unrefined: int
    advice: str | None
    progress: dict[str, Any] | None


class Activity(BaseModel):
    task: str | None
    done: int
    total: int
    seconds_left: float | None
    running: bool
    outcome: Retraining | None
    error: str | None
