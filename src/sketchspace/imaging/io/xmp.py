"""XMP, as Lightroom, digiKam, darktable and Windows write it into files and sidecars."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from xml.etree.ElementTree import Element

from defusedxml.ElementTree import fromstring

from sketchspace.imaging.io import facts
from sketchspace.imaging.io.facts import Facts
from sketchspace.imaging.io.limits import MAX_SIDECAR_BYTES

_SPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "xml": "http://www.w3.org/XML/1998/namespace",
    "dc": "http://purl.org/dc/elements/1.1/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "xmpDM": "http://ns.adobe.com/xmp/1.0/DynamicMedia/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "iptc": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
    "iptcExt": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "mwg-rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "MPReg": "http://ns.microsoft.com/photo/1.2/t/Region#",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "darktable": "http://darktable.sf.net/",
}
_DATES = "exif:DateTimeOriginal", "photoshop:DateCreated", "xmp:CreateDate"
_PLACES = "iptc:Location", "photoshop:City", "photoshop:State", "photoshop:Country"
_BOOKKEEPING = "darktable|", "_Digikam_"
# The parameters of darktable's flip module, as EXIF's orientations.
_FLIPS = {f"0{bits}000000": turn for bits, turn in enumerate((1, 4, 2, 3, 5, 6, 8, 7))}
_DECLARATION = re.compile(rb"\s*<\?xml[^>]*encoding\s*=\s*[\"']([\w.-]+)")


def of_xmp(packet: bytes | str) -> Facts:
    """Keywords, a title or a caption that it names and leaves empty are given as empty."""
    with suppress(Exception):  # Codecs and the parser each have their own exceptions.
        source = packet if isinstance(packet, str) else _decoded(bytes(packet))
        source = source[source.index("<") : min(source.rindex(">") + 1, MAX_SIDECAR_BYTES)]
        (top, *_) = fromstring(source).iter(_full("rdf:RDF"))
        return _facts(_Resource(*top), top)
    return {}


class _Resource:
    """The properties of some elements, whether these hold them as attributes or as children."""

    def __init__(self, *elements: Element) -> None:
        self._values: dict[str, list[str]] = {}
        for element in elements:
            self._values |= {name: [value] for name, value in element.attrib.items()}
            for part in element:
                items = part.findall("*/rdf:li", _SPACES) or [part]
                items.sort(key=lambda item: item.get(_full("xml:lang")) != "x-default")
                texts = ("".join(item.itertext()).strip() for item in items)
                self._values[part.tag] = list(filter(None, texts))

    def has(self, *names: str) -> bool:
        return any(_full(name) in self._values for name in names)

    def all(self, *names: str) -> list[str]:
        return [value for name in names for value in self._values.get(_full(name), ())]

    def first(self, *names: str) -> str:
        return next(iter(self.all(*names)), "")


def _facts(photo: _Resource, top: Element) -> Facts:
    is_rejected = photo.first("digiKam:PickLabel") == "1" or photo.first("xmpDM:pick") == "-1"
    people = [*photo.all("iptcExt:PersonInImage"), *_faces(top)]
    found = facts.known(
        taken=next(filter(None, map(facts.date, photo.all(*_DATES))), None),
        rating=-1 if is_rejected else facts.rating(photo.first("xmp:Rating")),
        camera=facts.camera(photo.first("tiff:Make"), photo.first("tiff:Model")),
        names=facts.keywords([*people, *photo.all(*_PLACES)]),
        orientation=_flip(photo, top) or facts.orientation(photo.first("tiff:Orientation")),
    )
    if photo.has("dc:subject", "lr:hierarchicalSubject", "digiKam:TagsList"):
        found["keywords"] = _keywords(photo)
    if photo.has("dc:title", "photoshop:Headline"):
        found["title"] = facts.caption(photo.first("dc:title"), photo.first("photoshop:Headline"))
    if photo.has("dc:description", "tiff:ImageDescription"):
        found["caption"] = facts.caption(photo.first("dc:description", "tiff:ImageDescription"))
    return found


def _keywords(photo: _Resource) -> list[str]:
    """Without the tags that the programs keep for themselves."""
    paths = photo.all("lr:hierarchicalSubject")
    for path in photo.all("digiKam:TagsList"):
        paths.append(re.sub(r"(?<!\\)/", "|", path).replace("\\/", "/"))
    internal = set(facts.keywords(path for path in paths if path.startswith(_BOOKKEEPING)))
    flat = (keyword for keyword in photo.all("dc:subject") if keyword not in internal)
    return facts.keywords(path for path in (*flat, *paths) if not path.startswith(_BOOKKEEPING))


def _faces(top: Element) -> Iterator[str]:
    for name in map(_full, ("mwg-rs:Name", "MPReg:PersonDisplayName")):
        for element in top.iter():
            yield (element.text if element.tag == name else element.get(name)) or ""


def _flip(photo: _Resource, top: Element) -> int | None:
    """darktable turns a photo by a step of its history, which counts up to where it was undone."""
    steps = [_Resource(item) for item in top.iterfind("*/darktable:history/*/rdf:li", _SPACES)]
    end = photo.first("darktable:history_end")
    done = steps[: int(end)] if end.isdecimal() else steps
    for step in [step for step in done if step.first("darktable:operation") == "flip"][-1:]:
        is_off = step.first("darktable:enabled") == "0"
        return 1 if is_off else _FLIPS.get(step.first("darktable:params"))
    return None


def _decoded(data: bytes) -> str:
    """XML's own parser knows few encodings. JSON tells UTF-16 and UTF-32 by the same rules."""
    declared = _DECLARATION.match(data)
    return data.decode(declared[1].decode() if declared else json.detect_encoding(data), "replace")


def _full(name: str) -> str:
    space, _, local = name.partition(":")
    return f"{{{_SPACES[space]}}}{local}"
