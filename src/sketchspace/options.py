"""The options of a search and of an update. Each is declared here, and nowhere else.

Python's keyword arguments, the command line's flags, the API's parameters and their docs all come
from these fields.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Self, get_args, get_origin

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, Strict
from pydantic.fields import FieldInfo

from sketchspace.common.arguments import (
    Count,
    FilePath,
    Text,
    Texts,
    Whole,
    explained,
    one_or_many,
    plain_value,
)
from sketchspace.common.languages import language_tag
from sketchspace.errors import InputError

MOST_OBJECTS, MOST_MARKS, MOST_PHRASES, MOST_CONDITIONS = 5, 200, 8, 32
_LONGEST_TEXT = 1000
_FAR_EDGE = 1.001  # Fractions come rounded.


@dataclass(frozen=True)
class Flag:
    """How the command line spells an option. With no `names`, that is --its-name.

    One with no `metavar` has no flag. A switch that is on by default has --no-its-name.
    """

    metavar: str | None = ""
    names: tuple[str, ...] = ()
    in_api: bool = True


NO_FLAG, PYTHON_ONLY = Flag(None), Flag(None, in_api=False)


def option(default: Any, description: str, flag: Flag | str = "", **limits: Any) -> Any:
    """A field. `flag` may be just its metavar."""
    field = Field(default, description=description, **limits)
    field.metadata.append(flag if isinstance(flag, Flag) else Flag(flag))
    return field


def flag_of(field: FieldInfo) -> Flag:
    return next(one for one in field.metadata if isinstance(one, Flag))


def is_repeated(field: FieldInfo) -> bool:
    """Whether a flag or a parameter is given once for each of its values."""
    kinds = {field.annotation, *get_args(field.annotation)}
    return flag_of(field) != NO_FLAG and any(
        get_origin(get_args(kind)[0] if get_origin(kind) is Annotated else kind) in (list, dict)
        for kind in kinds
    )


def _tidy(text: object) -> object:
    return (
        " ".join(re.sub("[\0-\x1f\ud800-\udfff]", " ", text).split())
        if isinstance(text, str)
        else text
    )


def _filled(texts: list[str]) -> list[str]:
    return list(filter(str.strip, texts))


def _phrases(texts: object) -> list[object]:
    parts = (
        part for t in one_or_many(texts) for part in (t.split(",") if isinstance(t, str) else [t])
    )
    return [part for part in map(_tidy, parts) if part != ""]


def _box(given: Any) -> tuple[float, ...] | None:
    if isinstance(given, str) and not given:
        return None
    try:
        x, y, width, height = map(float, given.split(",") if isinstance(given, str) else given)
    except (TypeError, ValueError):
        raise InputError("A box is four numbers: x, y, width and height.") from None
    if not (min(x, y) >= 0 and width > 0 < height and x + width <= _FAR_EDGE >= y + height):
        raise InputError(
            "A box is x, y, width and height as fractions of the photo, such as 0.1,0.2,0.5,0.5; "
            "it must not be empty, or reach outside."
        )
    return x, y, width, height


def _things(given: object) -> object:
    try:
        things = json.loads(given or "[]") if isinstance(given, str) else given
    except (ValueError, RecursionError):
        raise InputError('things must be JSON like [{"strokes": [0, 1]}, {}].') from None
    if not isinstance(things, list | tuple):
        return things
    return [Thing.of(thing) if isinstance(thing, Mapping) else thing for thing in things]


def _language_sources(given: object) -> object:
    """From a mapping, or from texts like de=feed.xml."""
    if isinstance(given, list) and all(isinstance(text, str) for text in given):
        given = dict(text.partition("=")[::2] for text in given if text)
    if not isinstance(given, Mapping):
        return given
    return {name: "" if source is None else source for name, source in given.items()}


def _checked_languages(given: dict[str, str]) -> dict[str, str]:
    sources = {language_tag(name): source for name, source in given.items()}
    for tag in sources:
        if not re.fullmatch(r"[a-z]{2,3}(-[a-z0-9]{1,8})*", tag):
            raise InputError(f"A language is a tag such as de or pt-BR, unlike {tag!r}.")
    if len(own := [tag for tag, source in sources.items() if not source]) > 1:
        raise InputError(
            f"The feed's own texts cannot be in both {own[0]} and {own[1]}; give the other its "
            f"file or store view, as in {own[1]}=feed.xml."
        )
    return sources


def _currency(code: str) -> str:
    if not re.fullmatch("([A-Z]{3})?", code.strip().upper()):
        raise InputError(f"A currency is three letters, such as USD, unlike {code!r}.")
    return code.strip().upper()


def _shop_url(url: str) -> str:
    if url and not url.lower().startswith(("http://", "https://")):
        raise InputError(f"The shop's address must start with https://, unlike {url}.")
    return url and f"{url.rstrip('/')}/"


Switch = Annotated[bool, Strict(False), BeforeValidator(plain_value)]
Words = Annotated[str, Field(max_length=_LONGEST_TEXT), BeforeValidator(_tidy)]
Filled = Annotated[Texts, AfterValidator(_filled)]
Box = Annotated[tuple[float, float, float, float] | None, BeforeValidator(_box)]
Paths = Annotated[list[FilePath], BeforeValidator(one_or_many)]
_Numbers = Annotated[list[Count], BeforeValidator(one_or_many)]
_Conditions = Annotated[Filled, Field(max_length=MOST_CONDITIONS)]
_Phrases = Annotated[list[Words], Field(max_length=MOST_PHRASES), BeforeValidator(_phrases)]
_Percent = Annotated[float | None, BeforeValidator(plain_value)]
_Url = Annotated[Text, AfterValidator(_shop_url)]
_Currency = Annotated[Text, AfterValidator(_currency)]
_Languages = Annotated[
    dict[str, Text], AfterValidator(_checked_languages), BeforeValidator(_language_sources)
]


class Options(BaseModel):
    """The base of the validated objects."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @classmethod
    def of(cls, given: Mapping[str, Any], *, from_text: bool = False) -> Self:
        """Validate a caller's options. None stands for an option's default.

        With `from_text`, numbers may be given as text, as they are in an address.
        """
        with explained():
            values = {name: value for name, value in given.items() if value is not None}
            return cls.model_validate(values, strict=None if from_text else True)


class Thing(Options):
    """One object of a sketch, as the user has grouped it. With no place, it is all the rest."""

    strokes: _Numbers | None = option(None, "Its strokes' numbers, from 0.")
    box: Box = option(None, "Or where it lies in `Index.lines`, in fractions.")
    text: Words = option("", "What it alone must be. This needs an index with words.")
    color: Words = option("", "Its colour.")


_Things = Annotated[list[Thing], Field(max_length=MOST_OBJECTS), BeforeValidator(_things)]


class SearchRequest(Options):
    """What may go with a sketch or a photo, or stand alone."""

    k: Whole = option(10, "How many results.", Flag("N", ("-k",)), ge=1)
    offset: Whole = option(0, "Pass over this many results.", "N", ge=0)
    text: Words = option("", "What it is, in any words.", "WORDS")
    color: Words = option(
        "",
        "Its colour: a name such as red or dark blue, any CSS name, or #c03020.",
        Flag("NAME|#HEX", ("--color", "--colour")),
    )
    box: Box = option(None, "A part of the photo, in fractions of it.", "X,Y,W,H")
    things: _Things = option(
        [], "For each object drawn: its strokes or box, text and color.", NO_FLAG
    )
    mirror: Switch = option(True, "Also find it facing the other way.")
    draft: Switch = option(
        False, "Read the sketch with the small network alone: sooner, and less well.", NO_FLAG
    )
    where: _Conditions = option(
        [], "An exact filter, such as price<50. All must hold.", "CONDITION"
    )
    folder: Text = option("", "Search only this subfolder, at any depth.", "NAME")
    tags: Texts = option([], "Raise photos with these tags. It is no filter.", "WORDS")
    like: Filled = option([], "More like this result, by its path or id.", "PATH")
    unlike: Filled = option([], "Less like this result.", "PATH")
    without: _Phrases = option([], "What it must not show.", Flag("WORDS", ("--not",)))
    stack: Switch = option(False, "Give copies, bursts and RAW + JPEG pairs as one result.")
    newest: Switch = option(
        False, "Where nothing ranks the photos, list the newest first.", NO_FLAG
    )
    explain: Switch = option(
        False, "In JSON, give each result's reasons: each part's share and box."
    )
    lang: Words = option("", "The language of a shop's texts and offers, such as de.", "TAG")
    fields: Texts | None = option(None, "The only fields that `where` may name.", PYTHON_ONLY)
    details: Switch = option(True, "Use the files' names and metadata.", PYTHON_ONLY)


class UpdateOptions(Options):
    """What an update does besides catching up. The index remembers each of a shop's settings."""

    add: Paths = option([], "Folders to add, as `photos` are.", PYTHON_ONLY)
    forget: Paths = option([], "Take out a folder, or an offline subfolder.", "FOLDER")
    exclude: Texts = option([], "Leave out what matches, from now on.", "GLOB")
    include: Texts = option([], "Take back an exclusion.", "GLOB")
    fetch: Switch = option(False, "Download the photos that are only in the cloud, this once.")
    tags: FilePath | None = option(None, "A table of photo and tags, for those photos.", "CSV")
    model: Any = option(None, "A trained model, of which the index keeps a copy.", "FILE")
    features: Any = option(
        None,
        "The features to use without a model, at first auto; or an encoder of your own.",
        "auto|shape|hog|deep|scene|module:Name",
    )
    backbone: Text | None = option(
        None, "A SigLIP or, for deep, DINOv2 hub name or folder.", "NAME"
    )
    words: Switch = option(False, "Make the pictures searchable with words too, from now on.")
    quick: Switch = option(False, "Stop after the first stage; a later run refines the photos.")
    rebuild: Switch = option(False, "Read every photo again, and learn afresh.")
    max_loss: _Percent = option(
        None,
        "Change nothing if more of the photos, tags or products would go. Without it, a feed may "
        "lose a fifth of the products.",
        "PERCENT",
        ge=0,
        le=100,
    )
    products: FilePath | None = option(
        None, "A Shopify, WooCommerce, Magento or Google Merchant export.", "FEED"
    )
    shop_url: _Url | None = option(None, "Where the feed's relative links start from.", "URL")
    currency: _Currency | None = option(None, "Such as USD, for prices that name none.", "CODE")
    synonyms: Text | None = option(None, "A file of synonyms, in lines like: sofa, couch.", "FILE")
    languages: _Languages | None = option(
        None,
        "A language, and the file or store view of its texts.",
        Flag("TAG[=SOURCE]", ("--language",)),
    )
    search_fields: Texts | None = option(
        None, "Let words match this private field too.", Flag("NAME", ("--search-field",))
    )
