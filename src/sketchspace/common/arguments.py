"""Validating what a caller gives with pydantic, and saying what is wrong in one of our errors."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    GetPydanticSchema,
    TypeAdapter,
    ValidationError,
)

from sketchspace.errors import ArgumentError, InputError, LimitError

T = TypeVar("T")


def plain_value(value: Any) -> Any:
    """NumPy's scalars as Python's."""
    return value.item() if getattr(value, "shape", None) == () else value


def one_or_many(value: object) -> list[object]:
    is_one = isinstance(value, str | bytes | os.PathLike) or not isinstance(value, Iterable)
    return [value] if is_one else list(value)  # type: ignore[call-overload]


def _as_posix(value: object) -> object:
    return Path(value).as_posix() if isinstance(value, os.PathLike) else value


def _as_path(text: str) -> Path:
    if "\0" in text:
        raise ValueError("cannot hold a NUL character")
    return Path(text)


Whole = Annotated[int, BeforeValidator(plain_value)]
Count = Annotated[Whole, Field(ge=0)]
Text = Annotated[str, BeforeValidator(_as_posix)]
Texts = Annotated[list[Text], BeforeValidator(one_or_many)]
FilePath = Annotated[
    Path, GetPydanticSchema(lambda _, schema: schema(Text)), AfterValidator(_as_path)
]
_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


@contextmanager
def explained(name: str = "") -> Iterator[None]:
    """Turn pydantic's first complaint into an `InputError`. `name` is what was being validated."""
    try:
        yield
    except ValidationError as error:
        first = error.errors()[0]
        kind, facts = first["type"], first.get("ctx", {})
        if isinstance(cause := facts.get("error"), InputError):
            raise cause from None
        what = " ".join(part for part in (name, *first["loc"]) if part and isinstance(part, str))
        if kind.endswith("too_long"):
            unit = " characters" * kind.startswith("string")
            raise LimitError(
                f"{what} is over the limit of {facts['max_length']:,}{unit}."
            ) from None
        if kind == "extra_forbidden":
            raise ArgumentError(f"There is no option {what}.") from None
        reason = (
            str(cause or first["msg"])
            .replace("Input should", "must")
            .replace("a valid integer", "a whole number")
            .replace("a valid string", "text")
            .replace("a valid", "a")
        )
        if kind.endswith("_type"):
            raise ArgumentError(f"{what} {reason}, not {type(first['input']).__name__}.") from None
        raise InputError(f"{what} {reason}.") from None


def validated(kind: Any, value: object, name: str) -> Any:
    with explained(name):
        return _adapter(kind).validate_python(value, strict=True)


def as_path(value: object, name: str) -> Path:
    return Path(validated(FilePath, value, name))


def as_text(value: object, name: str) -> str:
    """Text, or a path as text."""
    return str(validated(Text, value, name))


def as_texts(value: object, name: str) -> list[str]:
    """One text, any number, or None."""
    return [] if value is None else list(validated(Texts, value, name))


def as_count(value: object, name: str, least: int = 1) -> int:
    if (count := int(validated(Whole, value, name))) < least:
        raise InputError(f"{name} must be at least {least}, not {count}.")
    return count


def as_many(value: Iterable[T], name: str) -> Iterable[T]:
    """It may be long, so it is not read here."""
    if isinstance(value, str | bytes) or not isinstance(value, Iterable):
        raise ArgumentError(f"{name} must be a list, not {type(value).__name__}.")
    return value
