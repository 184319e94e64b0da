"""Finds pairs in folders, where sketch `NAME.ext` or `NAME_3.ext` is of photo `NAME.ext`."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PurePath, PurePosixPath
from typing import TypeVar

from sketchspace.common.names import composed
from sketchspace.errors import InputError
from sketchspace.imaging.io.folders import names_in
from sketchspace.imaging.sources import PHOTO_SUFFIXES, SKETCH_SUFFIXES

SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("test", "testing"), "test"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "validation"),
}
# trainA and trainB are how QMUL's V2 sets are distributed.
_SKETCH_FOLDER = re.compile(r"sketch|drawing|^(train|test)_?a$", re.IGNORECASE)
_PHOTO_FOLDER = re.compile(r"photo|image|^imgs?$|^(train|test)_?b$", re.IGNORECASE)
_DATA_WORDS = r"(?:[\W\d_]|sketch(?:es)?|(?:drawing|photo|image|img|picture|set|split)s?|data)*"
# With a space or nothing between the words, the others must be plain: "test tube" is a kind.
_SPLIT_FOLDER = re.compile(
    rf"(?:^|[_-])(train|test)(?:ing|a|b)?(?:$|[_-])|^{_DATA_WORDS}(train|test)(?:ing)?{_DATA_WORDS}$"
    r"|\b(train|test)(?:ing)?\W+(?:sketch|drawing|photo|image|set|data)"
    r"|(?:sketch(?:es)?|drawings?|photos?|images?)\W+(?:for\W+)?(train|test)(?:ing)?\b",
    re.IGNORECASE,
)

P = TypeVar("P", bound=PurePath)

log = logging.getLogger("sketchspace")


def match_by_name(root: Path) -> list[tuple[Path, Path, str | None, str | None]]:
    """Each sketch with its photo, and the class and the split that their folders name."""
    sketches, photos = [], defaultdict[str, list[PurePosixPath]](list)
    for path in map(PurePosixPath, names_in(root, SKETCH_SUFFIXES)):
        for folder in reversed(path.parent.parts):
            if _SKETCH_FOLDER.search(folder):
                sketches.append(path)
            elif _PHOTO_FOLDER.search(folder):
                photos[composed(path.stem)] += [path] * (path.suffix.lower() in PHOTO_SUFFIXES)
            else:
                continue
            break
    if not sketches or not photos:
        raise InputError(f"{root} has no pairs.csv, nor folders named sketches and photos.")
    first = originals(sorted(photo for named in photos.values() for photo in named))
    # Beside single photos, sketches of one name are rather by several people.
    first |= originals(sorted(sketches)) if len(set(first.values())) < len(first) else {}
    if repeated := sorted(path for path, original in first.items() if path != original):
        log.warning(
            "%d files in %s repeat a picture in another folder, as %s does %s, and are left out. "
            "To choose otherwise, write a pairs.csv.",
            *(len(repeated), root, repeated[0], first[repeated[0]]),
        )
    sketches = [sketch for sketch in sketches if first.get(sketch, sketch) == sketch]
    photos.update({stem: [p for p in named if first[p] == p] for stem, named in photos.items()})
    stems = {sketch: composed(sketch.stem) for sketch in sorted(sketches)}
    found = {s: photos[stem] or photos[re.sub(r"[_-]\d+$", "", stem)] for s, stem in stems.items()}
    found = {s: candidates for s, candidates in found.items() if candidates or s.suffix != ".pdf"}
    if orphans := [str(sketch) for sketch, candidates in found.items() if not candidates]:
        raise InputError(f"These sketches in {root} have no photo: {', '.join(orphans[:20])}.")
    chosen = {sketch: _closest(sketch, candidates) for sketch, candidates in found.items()}
    splits = {sketch: _split(sketch) or _split(photo) for sketch, photo in chosen.items()}
    hinted = {s: splits[s] or _hinted(s) or _hinted(photo) for s, photo in chosen.items()}
    # Beside a folder that names another split, "Shoes Test" is one too.
    splits = hinted if len(set(hinted.values()) - {None}) > 1 else splits
    labels = {s: _class(s) if _class(s) == _class(photo) else None for s, photo in chosen.items()}
    if None in labels.values() or len({str(label).casefold() for label in labels.values()}) < 2:
        labels = {}
    return [(root / s, root / photo, labels.get(s), splits[s]) for s, photo in chosen.items()]


def originals(files: Iterable[P]) -> dict[P, P]:
    """For each file, the first of its renderings: those of its name, class folder and split.

    Some sets ship every picture several times, cropped or scaled. A name that several classes use,
    or a mere number, identifies nothing. Nor has a picture in memory any other rendering.
    """
    files, classes = list(dict.fromkeys(files)), defaultdict[str, set[str | None]](set)
    paths = [file for file in files if isinstance(file, PurePath)]
    for path in paths:
        classes[path.name].add(_class(path))
    first: dict[object, P] = {}
    found = {file: file for file in files}
    for path in paths:
        if _class(path) and len(classes[path.name]) == 1 and not path.stem.isdecimal():
            named = (_split(one) or _hinted(one) for one in (PurePath(f, "_") for f in path.parts))
            found[path] = first.setdefault((path.name, *filter(None, named)), path)
    return found


def _class(path: PurePath) -> str | None:
    """The name of its folder, unless that says what kind of picture or which split it holds."""
    name = path.parent.name
    is_plain = not any(p.search(name) for p in (_SKETCH_FOLDER, _PHOTO_FOLDER, _SPLIT_FOLDER))
    return composed(name) if name and is_plain and name.lower() not in SPLITS else None


def _hinted(path: PurePath) -> str | None:
    words = re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", str(path.parent))
    return next((SPLITS[word.lower()] for word in words if word.lower() in SPLITS), None)


def _split(path: PurePath) -> str | None:
    matches = (_SPLIT_FOLDER.search(folder) for folder in path.parent.parts)
    return next((match[match.lastindex or 0].lower() for match in matches if match), None)


def _closest(sketch: PurePosixPath, photos: list[PurePosixPath]) -> PurePosixPath:
    """Among photos of one name, the one in the sketch's own split and category."""
    likeness = [
        (_split(photo) == _split(sketch), len(set(photo.parts) & set(sketch.parent.parts)))
        for photo in photos
    ]
    best = [photo for photo, score in zip(photos, likeness, strict=True) if score == max(likeness)]
    if len(best) > 1:
        raise InputError(f"{sketch} could belong to {best[0]} or {best[1]}; write a pairs.csv.")
    return best[0]
