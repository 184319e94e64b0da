"""Reading a photo's EXIF, IPTC and XMP metadata. Whatever is flawed is skipped."""

import io
from contextlib import suppress
from typing import Any

from PIL import ExifTags, Image, IptcImagePlugin

from sketchspace.imaging.io import facts
from sketchspace.imaging.io.colours import coded_colours
from sketchspace.imaging.io.decoding import opened, quietly
from sketchspace.imaging.io.facts import Facts, known
from sketchspace.imaging.io.raw import read_raw
from sketchspace.imaging.io.xmp import of_xmp

VERSION = 2
"""It rises when files are read differently, and indexes then read theirs again."""

_TAG = ExifTags.Base
_PSD_IPTC, _PSD_EXIF, _PSD_XMP = 1028, 1058, 1060


def facts_of(data: bytes) -> Facts:
    """XMP has the last word, since editors write there. The size is that of the upright photo.

    A photo is `converted` if its colours are, which they were not before version 2.
    """
    found: Facts = {}
    with suppress(Exception):  # Each reader has its own exceptions for damaged data.
        raw = read_raw(io.BytesIO(data), develop=False)
        if (picture := raw.preview if raw else data) and isinstance(picture, bytes):
            with suppress(Exception), opened(file := io.BytesIO(picture)) as image:
                found = _of_image(image)
                found |= {"converted": True} if coded_colours(image, file) else {}
        if raw:
            found |= _size(raw.size, raw.orientation)
            with quietly():
                exif = Image.Exif()
                # Some makers put a number of their own in place of TIFF's.
                exif.load({b"II": b"II*\0", b"MM": b"MM\0*"}[data[:2]] + data[4:])
                found = _merged(found | _of_exif(exif), of_xmp(exif.get(_TAG.XMLPacket, b"")))
    # When the file last changed is the only date that some phones and RAW previews give.
    return known(taken=found.pop("changed", None)) | found


def _of_image(image: Image.Image) -> Facts:
    found = _size(image.size, 1)
    resources = {number: data for number, _, data in getattr(image, "resources", ())}
    with suppress(Exception), quietly():
        # Asked for EXIF that it has not met yet, a PNG would be decoded whole.
        exif = Image.Image.getexif(image) if image.format == "PNG" else image.getexif()
        turn = facts.orientation(exif.get(_TAG.Orientation)) or 1
        if _PSD_EXIF in resources:
            exif.load(resources[_PSD_EXIF])
        elif image.format in ("TIFF", "HEIF"):  # Their sizes are upright already.
            found["orientation"] = facts.orientation(image.info.get("original_orientation")) or turn
        else:
            found = _size(image.size, turn)
        found |= _of_exif(exif)
    with suppress(Exception), quietly():
        if _PSD_IPTC in resources:
            found = _merged(found, _of_iptc(_iptc_records(resources[_PSD_IPTC])))
        else:
            found = _merged(found, _of_iptc(IptcImagePlugin.getiptcinfo(image) or {}))  # type: ignore[arg-type]
    return _merged(found, of_xmp(resources.get(_PSD_XMP) or image.info.get("xmp") or b""))


def _merged(older: Facts, newer: Facts) -> Facts:
    """Keywords add up. A camera's own date is surer than the day on which an editor made a file.

    The orientation stays the one by which the pixels are decoded.
    """
    lists = {n: facts.keywords(older.get(n, []) + newer.get(n, [])) for n in ("keywords", "names")}
    kept = {name: older.get(name) for name in ("taken", "orientation")}
    return older | known(**newer) | known(**kept, **lists)


def _of_exif(exif: Image.Exif) -> Facts:
    own = exif.get_ifd(ExifTags.IFD.Exif)
    dates = (
        tags.get(t) for t in (_TAG.DateTimeOriginal, _TAG.DateTimeDigitized) for tags in (own, exif)
    )
    title, comment, keywords = (
        bytes(exif.get(tag, b"")).decode("utf-16-le", "ignore")
        for tag in (_TAG.XPTitle, _TAG.XPComment, _TAG.XPKeywords)
    )
    return known(
        taken=next(filter(None, map(facts.date, dates)), None),
        changed=facts.date(exif.get(_TAG.DateTime)),
        rating=facts.rating(exif.get(_TAG.Rating)),
        camera=facts.camera(exif.get(_TAG.Make), exif.get(_TAG.Model)),
        keywords=facts.keywords(keywords.split(";")),
        title=facts.caption(title),
        caption=facts.caption(exif.get(_TAG.ImageDescription), comment),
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
    def texts(*numbers: int) -> list[str]:
        each = (records.get((2, number)) or [] for number in numbers)
        return [
            facts.text(v) for some in each for v in (some if isinstance(some, list) else [some])
        ]

    return known(
        taken=facts.date(" ".join(texts(55, 60))),
        keywords=facts.keywords(texts(25)),
        names=facts.keywords(texts(92, 90, 95, 101)),
        title=facts.caption(*texts(5, 105)),
        caption=facts.caption(*texts(120)),
    )


def _size(size: tuple[int, int], orientation: int) -> Facts:
    width, height = size[::-1] if orientation > 4 else size
    return {"width": width, "height": height, "orientation": orientation}
