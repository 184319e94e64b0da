"""The shapes of responses, for the OpenAPI document."""

from typing import Any

from pydantic import BaseModel

from sketchspace.index import ModelRecord


class Problem(BaseModel):
    detail: str


class Photo(BaseModel):
    path: str
    id: str


class Result(Photo):
    score: float
    box: tuple[float, float, float, float]
    product: dict[str, Any] | None = None


class Results(BaseModel):
    query: str
    results: list[Result]


class Photos(BaseModel):
    photos: list[Photo]


class Strokes(BaseModel):
    strokes: list[list[list[float]]]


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


class Activity(BaseModel):
    task: str | None
    done: int
    total: int
