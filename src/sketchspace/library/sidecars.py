"""What is said of a photo outside its file: in XMP, in Google Takeout's JSON, and in its name."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from sketchspace.common.disks import is_in_cloud
from sketchspace.common.names import caseless
from sketchspace.imaging.io import facts
from sketchspace.imaging.io.facts import Facts
from sketchspace.imaging.io.limits import MAX_SIDECAR_BYTES
from sketchspace.imaging.io.raw import RAW_SUFFIXES
from sketchspace.imaging.io.xmp import of_xmp

SIDECAR_SUFFIXES = (".xmp", ".json")

# Takeout cuts a name to 51 characters with ".json", and only then numbers it.
_SUPPLEMENT, _LONGEST_STEM = ".supplemental-metadata", 46
_NUMBER, _RAW = re.compile(r"\(\d+\)$"), tuple(RAW_SUFFIXES)
_EDITED = re.compile(
    "-(edited|bearbeitet|modifié|editado|ha editado|modificato|bewerkt|edytowane)$"
)
_DATE_IN_NAME = re.compile(
    r"""(?:(?P<camera>IMG|VID|PANO|BURST|Screenshot)|(?<![^\W_]))
    (?P<year>(?:19|20)\d\d) (?P<mark>[-_.]?) (?P<month>\d\d) (?P=mark) (?P<day>\d\d)
    (?:(?:[-_T ]|\ at\ |\ um\ |(?(camera)|(?!)))
       (?P<hour>\d\d|\d(?=[-_.:])) [-_.:]? (?P<minute>[0-5]\d) [-_.:]? (?P<second>[0-5]\d)
       (?:\d{3})? (?:\s?(?P<half>[AP]M))? )?
    (?![^\W_]|[-_]\d{10})""",
    re.VERBOSE,
)


class _Sidecar(NamedTuple):
    name: str
    status: os.stat_result


class Sidecars:
    """Those of one folder, by their names within it. Unless it may `fetch`, it downloads none."""

    def __init__(self, root: Path, fetch: bool) -> None:
        self._root, self._fetch = root, fetch
        self._xmp: dict[str, _Sidecar] = {}
        self._takeout: dict[tuple[str, str], _Sidecar] = {}
        self._raw_stems: set[str] = set()

    def note(self, name: str, status: os.stat_result) -> bool:
        """Take note of any file that the walk comes to, and return whether it is a sidecar."""
        if name.lower().endswith(_RAW):
            self._raw_stems.add(_stem(caseless(name)))
        if not name.lower().endswith(SIDECAR_SUFFIXES):
            return False
        stem, sidecar = _stem(caseless(name)), _Sidecar(name, status)
        if name.lower().endswith(".xmp"):
            self._xmp[stem] = sidecar
            return True
        stem, number = _unnumbered(stem)
        self._takeout[stem, number] = sidecar
        if _SUPPLEMENT.startswith(stem[len(_stem(stem)) :] or "?"):
            self._takeout[_stem(stem), number] = sidecar
        return True

    def stamp(self, photo: str) -> str | None:
        """It changes with a photo's sidecars. None while one of them is only in the cloud."""
        if not all(map(self._may_read, found := self._of(photo))):
            return None
        return " ".join(f"{one.status.st_size} {one.status.st_mtime_ns}" for one in found)

    def facts(self, photo: str) -> Facts:
        """Besides the usual ones, a date `by_name` and one `in_utc`, which are less sure."""
        said = facts.known(by_name=_date_in(photo.rpartition("/")[2]))
        for sidecar in filter(self._may_read, self._of(photo)):
            with suppress(OSError):
                file = self._root / sidecar.name
                if file.is_file() and sidecar.status.st_size <= MAX_SIDECAR_BYTES:
                    is_xmp = sidecar.name.lower().endswith(".xmp")
                    said |= (of_xmp if is_xmp else _of_takeout)(file.read_bytes())
        # A JPEG that shares a RAW file's sidecar may have been made from it, upright.
        name = caseless(photo)
        if _stem(name) in self._raw_stems and not name.endswith(_RAW) and name not in self._xmp:
            said.pop("orientation", None)
        return said

    def _of(self, photo: str) -> list[_Sidecar]:
        """The later has the last word."""
        if not (self._xmp or self._takeout):
            return []
        name = caseless(photo)
        takeout = map(self._takeout.get, _takeout_names(name) if self._takeout else ())
        found = next(filter(None, takeout), None), self._xmp.get(name) or self._xmp.get(_stem(name))
        return list(filter(None, found))

    def _may_read(self, sidecar: _Sidecar) -> bool:
        return self._fetch or not is_in_cloud(sidecar.status)


def _takeout_names(photo: str) -> Iterator[tuple[str, str]]:
    """How its JSON's name may begin, and its number: a(1).jpg has a.jpg(1).json."""
    folder, slash, name = photo.rpartition("/")
    stem, suffix = _stem(name), name[len(_stem(name)) :]
    bare, number = _unnumbered(stem)
    for start, end in dict.fromkeys([(stem, ""), (bare, number), (_EDITED.sub("", bare), number)]):
        for length in dict.fromkeys([None, _LONGEST_STEM, _LONGEST_STEM - len(end)]):
            yield folder + slash + (start + suffix)[:length], end
    yield folder + slash + bare, number


def _unnumbered(stem: str) -> tuple[str, str]:
    number = _NUMBER.search(stem)
    return (stem[: number.start()], number[0]) if number else (stem, "")


def _stem(name: str) -> str:
    return os.path.splitext(name)[0]  # noqa: PTH122 (Path is too slow for a million files)


def _of_takeout(data: bytes) -> Facts:
    said: Facts = {}
    with suppress(ValueError, LookupError, TypeError, OverflowError, OSError, RecursionError):
        record = json.loads(data)
        seconds = record["photoTakenTime"]["timestamp"]  # Any other program's JSON lacks it.
        said |= facts.known(caption=facts.caption(record.get("description")))
        said |= facts.known(names=facts.keywords(one["name"] for one in record.get("people", ())))
        if int(seconds):
            said["in_utc"] = (datetime(1970, 1, 1) + timedelta(seconds=int(seconds))).isoformat()
    return said


def _date_in(name: str) -> str | None:
    for found in _DATE_IN_NAME.finditer(name):
        hour = int(found["hour"] or 0)
        hour = hour % 12 + 12 * (found["half"] == "PM") if found["half"] else hour
        day = "{year}-{month}-{day}".format(**found.groupdict())
        taken = facts.date(f"{day} {hour:02}:{found['minute']}:{found['second']}") or facts.date(
            day
        )
        if taken and day <= (date.today() + timedelta(days=1)).isoformat():
            return taken
    return None
