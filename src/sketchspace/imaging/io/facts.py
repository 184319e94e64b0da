"""What metadata says of a photo, cleaned in one way whichever standard it came by."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from typing import Any

from sketchspace.common.names import composed

Facts = dict[str, Any]
"""Those that are known of taken, rating, camera, keywords, names (of people and places), title,
caption, orientation (as in EXIF), width and height."""

_LONGEST_TEXT, _MOST_KEYWORDS = 2000, 200
_DATE = re.compile(
    r"(\d{4})(?:[-:/]?(\d\d)(?:[-:/]?(\d\d)(?:[T ](\d\d):?(\d\d)(?::?(\d\d))?)?)?)?(?!\d)"
)
# What cameras, phones and editors write where nobody has written anything.
_NO_CAPTION = re.compile(
    r"(\w+ ){0,2}DIGITAL (STILL )?CAMERA|(LEICA|Minolta) Digital Camera|Digital (Still ?)?Camera"
    r"|(SONY|MINOLTA) DSC|SAMSUNG( CSC| CAMERA PICTURES| TECHWIN.*)?|<.*(Digimax|KENOX|Samsung).*>"
    r"|DCIM[\\/]\d{3}\S*|Exif_JPEG_\w+|default|Default|binary comment|Created with (The )?GIMP"
    r"|Processed with VSCO.*|cof|dav|dig|fbt|hdr|mde|nor|ptr|rhdr|sdr|edf|btf|oznor|Camera360"
)


def known(**facts: Any) -> Facts:
    return {name: value for name, value in facts.items() if value or value == 0}


def text(value: object) -> str:
    """These fields name no encoding. What is not UTF-8 is nearly always Latin-1."""
    read = value.decode("latin-1") if isinstance(value, bytes) else str(value or "")
    with suppress(UnicodeError):
        read = read.encode("latin-1").decode()
    return composed(" ".join(re.sub("[\0-\x1f\ud800-\udfff]", " ", read[:_LONGEST_TEXT]).split()))


def caption(*texts: object) -> str:
    """Each once, and none that a machine wrote."""
    written = (one for one in map(text, texts) if one and not _NO_CAPTION.fullmatch(one))
    return " · ".join(dict.fromkeys(written))


def keywords(texts: Iterable[object]) -> list[str]:
    """Each once, whatever its case. Every level of a path such as Animals|Birds is one."""
    found: dict[str, str] = {}
    for level in (level.strip() for path in map(text, texts) for level in path.split("|")):
        found.setdefault(level.casefold(), level)
    return list(filter(None, found.values()))[:_MOST_KEYWORDS]


def date(value: object) -> str | None:
    """A year or a month alone, as scans have, stands for its first day."""
    with suppress(ValueError):
        if found := _DATE.match(text(value)):
            year, month, day = map(int, found.groups("1")[:3])
            hour, minute, second = map(int, found.groups("0")[3:])
            return datetime(year, month, day, hour, minute, second).isoformat()
    return None


def rating(value: Any) -> int | None:
    with suppress(ValueError, TypeError, OverflowError):
        return max(-1, min(5, round(float(value))))
    return None


def orientation(value: object) -> int | None:
    return int(str(value)) if re.fullmatch("[1-8]", str(value)) else None


def camera(make: object, model: object) -> str:
    maker, name = text(make), text(model)
    is_named = name.casefold().startswith(maker.casefold().partition(" ")[0])
    return name if is_named else f"{maker} {name}".strip()
