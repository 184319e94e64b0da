"""Which decoders a visitor's file may reach in the server's process."""

import io
import struct
import zlib

import pytest
from helpers import OWNER, encoded, in_process
from PIL import Image, JpegImagePlugin

from sketchspace.imaging.io import decoding

ROUTES = [("search", "sketch"), ("search", "photo"), ("trace", "sketch"), ("preview", "photo")]
WEB = ["JPEG", "PNG", "WEBP"]


@pytest.fixture
def api(shop, home):
    with in_process(home) as api:
        yield api


@pytest.fixture
def picture(demo):
    return Image.open(demo / "photos/teapots/teapot-01.jpg")


@pytest.fixture
def offered(monkeypatch):
    """Every format that a file has been offered to."""
    formats_seen, real = set(), Image.open

    def noting(file, formats=None):
        formats_seen.update(formats or ["any"])
        return real(file, formats=formats)

    monkeypatch.setattr(Image, "open", noting)
    monkeypatch.setattr(JpegImagePlugin, "jpeg_factory", lambda file: noting(file, ["JPEG"]))
    return formats_seen


def test_other_formats_are_the_owners_alone(api, picture, offered):
    others = [encoded(picture, kind) for kind in ("HEIF", "AVIF", "TIFF", "GIF", "BMP")]
    for data in others:
        for route, part in ROUTES:
            answer = api.post(f"/api/{route}", files={part: data})
            assert (answer.status_code, "JPEG, PNG or WebP" in answer.text) == (400, True)
        second = [("photo", encoded(picture)), ("photo", data)]
        assert api.post("/api/search", files=second).status_code == 400
    assert not offered
    for kind in WEB:
        assert api.post("/api/search", files={"photo": encoded(picture, kind)}).is_success
    for data in others:
        assert api.post("/api/preview", files={"photo": data}, headers=OWNER).is_success


def test_a_file_that_starts_as_one_format_reaches_no_other(api, picture, offered, monkeypatch):
    heic, raws = encoded(picture, "HEIF"), []
    monkeypatch.setattr(decoding, "read_raw", lambda *given, **_: raws.append(given))
    starts = (b"\xff\xd8\xff\xe0", b"\x89PNG", b"{\0\0\0", b"[\0\0\0")
    for data in (*(start + heic[4:] for start in starts), b"RIFFftypWEBP" + heic[12:]):
        for route, part in ROUTES:
            assert api.post(f"/api/{route}", files={part: data}).status_code == 400
    assert (offered, raws) == (set(WEB), [])


def test_flawed_metadata_does_not_hide_a_pictures_size(api):
    data = encoded(Image.new("1", (8000, 7000)))
    flawed = struct.pack(">I4s3sI", 3, b"tEXt", b"a\0b", zlib.crc32(b"wrong"))
    with pytest.raises(OSError):
        Image.open(io.BytesIO(data := data[:33] + flawed + data[33:]))
    assert api.post("/api/preview", files={"photo": data}).status_code == 413
