"""Checking the types of a caller's arguments, so that a slip gets a sentence."""

import os
from collections.abc import Iterable
from numbers import Integral
from pathlib import Path
from typing import TypeVar

from sketchspace.errors import ArgumentError, InputError

T = TypeVar("T")


def wrong_type(name: str, wanted: str, value: object) -> ArgumentError:
    return ArgumentError(f"{name} must be {wanted}, not {type(value).__name__}.")


def as_path(value: object, name: str) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise wrong_type(name, "a path", value)
    if "\0" in os.fsdecode(value):
        raise InputError(f"{name} is no path: it holds a NUL character.")
    return Path(os.fsdecode(value))


def as_paths(value: object, name: str) -> list[Path]:
    """One path, or any number."""
    if isinstance(value, str | os.PathLike) or not isinstance(value, Iterable):
        return [as_path(value, name)]
    return [as_path(item, name) for item in value]


def as_text(value: object, name: str) -> str:
    """Text, or a path as text."""
    if isinstance(value, os.PathLike):
        return Path(value).as_posix()
    if not isinstance(value, str):
        raise wrong_type(name, "text", value)
    return value


def as_texts(value: object, name: str) -> list[str]:
    """One text, or any number."""
    if isinstance(value, str) or not isinstance(value, Iterable):
        return [] if value is None else [as_text(value, name)]
    return [as_text(item, f"Each of {name}") for item in value]


def as_many(value: Iterable[T], name: str) -> Iterable[T]:
    if isinstance(value, str | bytes) or not isinstance(value, Iterable):
        raise wrong_type(name, "a list", value)
    return value


def as_count(value: object, name: str, least: int = 1) -> int:
    if not isinstance(value, Integral):
        raise wrong_type(name, "a whole number", value)
    if int(value) < least:
        raise InputError(f"{name} must be at least {least}, not {value}.")
    return int(value)
