"""Reading a photo's EXIF, IPTC and XMP metadata. Whatever is flawed is skipped."""

import io
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from typing import Any

from defusedxml.ElementTree import fromstring
from PIL import ExifTags, Image, IptcImagePlugin

from sketchspace.common.names import composed
from sketchspace.imaging.io.decoding import opened, quietly
from sketchspace.imaging.io.raw import read_raw

Facts = dict[str, Any]
"""Those that are known of taken, rating, camera, keywords, caption, width and height."""

MAX_XMP_BYTES = 4 * 2**20
_LONGEST_TEXT, _MOST_KEYWORDS = 2000, 200
_TAG = ExifTags.Base
_ADOBE, _DC = "{http://ns.adobe.com/", "{http://purl.org/dc/elements/1.1/}"
_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
_XMP_DATES = ("exif/1.0/}DateTimeOriginal", "photoshop/1.0/}DateCreated", "xap/1.0/}CreateDate")
_PSD_IPTC, _PSD_EXIF, _PSD_XMP = 1028, 1058, 1060
_DATE = re.compile(r"(\d{4})[-:/]?(\d\d)[-:/]?(\d\d)(?:[T ](\d\d):?(\d\d)(?::?(\d\d))?)?")


def facts_of(data: bytes) -> Facts:
    """XMP has the last word, since editors write there. The size is that of the upright photo."""
    facts: Facts = {}
    with suppress(Exception):  # Each reader has its own exceptions for damaged data.
        raw = read_raw(io.BytesIO(data), develop=False)
        if (picture := raw.preview if raw else data) and isinstance(picture, bytes):
            with suppress(Exception), opened(io.BytesIO(picture)) as image:
                facts = _of_image(image)
        if raw:
            facts |= _size(raw.size, raw.orientation)
            with quietly():
                exif = Image.Exif()
                # Some makers put a number of their own in place of TIFF's.
                exif.load({b"II": b"II*\0", b"MM": b"MM\0*"}[data[:2]] + data[4:])
                facts = _merged(facts | _of_exif(exif), of_xmp(exif.get(_TAG.XMLPacket, b"")))
    return facts


def of_xmp(packet: bytes | str) -> Facts:
    """From a packet within a file, or from a sidecar."""
    values: dict[str, list[str]] = {}
    with suppress(Exception):
        data = packet.encode() if isinstance(packet, str) else bytes(packet)
        root = fromstring(data[: min(data.rindex(b">") + 1, MAX_XMP_BYTES)].lstrip())
        for description in root.iterfind(f".//{_RDF}RDF/*") if "RDF" not in root.tag else root:
            values |= {name: [value] for name, value in description.attrib.items()}
            values |= {part.tag: list(filter(str.strip, part.itertext())) for part in description}

    def first(*names: str) -> str:
        return next((value for name in names for value in values.get(name, ())), "")

    return _known(
        taken=_date(first(*(_ADOBE + name for name in _XMP_DATES))),
        rating=_rating(first(_ADOBE + "xap/1.0/}Rating")),
        camera=_camera(first(_ADOBE + "tiff/1.0/}Make"), first(_ADOBE + "tiff/1.0/}Model")),
        keywords=_keywords(values.get(f"{_DC}subject", ())),
        caption=_joined(first(f"{_DC}title"), first(f"{_DC}description")),
    )


def _of_image(image: Image.Image) -> Facts:
    facts = _size(image.size, 1)
    resources = {number: data for number, _, data in getattr(image, "resources", ())}
    with suppress(Exception), quietly():
        # Asked for EXIF that it has not met yet, a PNG would be decoded whole.
        exif = Image.Image.getexif(image) if image.format == "PNG" else image.getexif()
        if _PSD_EXIF in resources:
            exif.load(resources[_PSD_EXIF])
        elif image.format != "TIFF":  # Pillow gives a TIFF's size upright already.
            facts = _size(image.size, exif.get(_TAG.Orientation, 1))
        facts |= _of_exif(exif)
    with suppress(Exception), quietly():
        if _PSD_IPTC in resources:
            facts = _merged(facts, _of_iptc(_iptc_records(resources[_PSD_IPTC])))
        else:
            facts = _merged(facts, _of_iptc(IptcImagePlugin.getiptcinfo(image) or {}))  # type: ignore[arg-type]
    return _merged(facts, of_xmp(resources.get(_PSD_XMP) or image.info.get("xmp") or b""))


def _merged(older: Facts, newer: Facts) -> Facts:
    """Keywords add up. A camera's own date is surer than the day on which an editor made a file."""
    keywords = _keywords([*older.get("keywords", ()), *newer.get("keywords", ())])
    return older | newer | _known(taken=older.get("taken"), keywords=keywords)


def _of_exif(exif: Image.Exif) -> Facts:
    own = exif.get_ifd(ExifTags.IFD.Exif)
    dates = (
        tags.get(t) for t in (_TAG.DateTimeOriginal, _TAG.DateTimeDigitized) for tags in (own, exif)
    )
    title, comment, keywords = (
        bytes(exif.get(tag, b"")).decode("utf-16-le", "ignore")
        for tag in (_TAG.XPTitle, _TAG.XPComment, _TAG.XPKeywords)
    )
    return _known(
        taken=next(filter(None, map(_date, dates)), None),
        rating=_rating(exif.get(_TAG.Rating)),
        camera=_camera(exif.get(_TAG.Make), exif.get(_TAG.Model)),
        keywords=_keywords(keywords.split(";")),
        caption=_joined(title, exif.get(_TAG.ImageDescription), comment),
    )


def _iptc_records(data: bytes) -> dict[tuple[int, int], list[bytes]]:
    records: dict[tuple[int, int], list[bytes]] = {}
    at = 0
    while data[at : at + 1] == b"\x1c":
        end = at + 5 + int.from_bytes(data[at + 3 : at + 5])
        records.setdefault((data[at + 1], data[at + 2]), []).append(data[at + 5 : end])
        at = end
    return records


def _of_iptc(records: dict[tuple[int, int], Any]) -> Facts:
    def texts(number: int) -> list[str]:
        given = records.get((2, number)) or []
        return list(map(_text, given if isinstance(given, list) else [given]))

    return _known(
        taken=_date(" ".join(texts(55) + texts(60))),
        keywords=_keywords(texts(25)),
        caption=_joined(*texts(5), *texts(120)),
    )


def _size(size: tuple[int, int], orientation: object) -> Facts:
    width, height = size[::-1] if orientation in (5, 6, 7, 8) else size
    return {"width": width, "height": height}


def _known(**facts: Any) -> Facts:
    return {name: value for name, value in facts.items() if value or value == 0}


def _text(value: object) -> str:
    """These fields name no encoding. What is not UTF-8 is nearly always Latin-1."""
    text = value.decode("latin-1") if isinstance(value, bytes) else str(value or "")
    with suppress(UnicodeError):
        text = text.encode("latin-1").decode()
    return composed(" ".join(re.sub("[\0-\x1f\ud800-\udfff]", " ", text[:_LONGEST_TEXT]).split()))


def _joined(*texts: object) -> str:
    return " · ".join(dict.fromkeys(filter(None, map(_text, texts))))


def _keywords(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(_text, texts))))[:_MOST_KEYWORDS]


def _date(value: object) -> str | None:
    with suppress(ValueError):
        if found := _DATE.match(_text(value)):
            year, month, day, hour, minute, second = map(int, found.groups("0"))
            return datetime(year, month, day, hour, minute, second).isoformat()
    return None


def _rating(value: Any) -> int | None:
    with suppress(ValueError, TypeError, OverflowError):
        return max(-1, min(5, round(float(value))))
    return None


def _camera(make: object, model: object) -> str:
    maker, name = _text(make), _text(model)
    is_named = name.casefold().startswith(maker.casefold().partition(" ")[0])
    return name if is_named else f"{maker} {name}".strip()
