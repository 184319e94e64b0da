"""What the files say, RAW and PSD files, and stacks."""

import shutil
import struct

import numpy as np
import pytest
from helpers import encoded, exif, paths, write_dng, xmp
from PIL import Image

from sketchspace import Index
from sketchspace.errors import InputError
from sketchspace.imaging.io.metadata import facts_of
from sketchspace.imaging.sources import photo_pixels

TEAPOT = "teapots/teapot-01.jpg"


def resources(*records):
    iptc = b"".join(struct.pack(">BBBH", 28, 2, n, len(text)) + text for n, text in records)
    return b"8BIM\4\4\0\0" + struct.pack(">I", len(iptc)) + iptc + b"\0" * (len(iptc) % 2)


def psd(picture, blocks=b""):
    header = struct.pack(">4sH6xHIIHH", b"8BPS", 1, 3, picture.height, picture.width, 8, 3)
    planes = np.asarray(picture).transpose(2, 0, 1).tobytes()
    return header + struct.pack(">II", 0, len(blocks)) + blocks + bytes(6) + planes


@pytest.fixture(scope="module")
def library(demo, tmp_path_factory):
    folder = tmp_path_factory.mktemp("library") / "photos"
    (folder / "Cafés 2019").mkdir(parents=True)
    a, b, c, d, e = (Image.open(f) for f in sorted(demo.glob("photos/*/*-01.jpg")))
    a.resize((400, 300)).save(folder / "a.jpg", exif=exif("2012:06:30 10:00:00", orientation=6))
    said = {
        "exif": exif("2013:01:02 03:04:05", "Canon EOS 5D Mark II"),
        "xmp": xmp(4, "Living room"),
    }
    b.save(folder / "Cafés 2019/redBoxes.webp", **said)
    segment = b"Photoshop 3.0\0" + resources((25, b"cr\xe8me"), (120, "日本の椅子".encode()))
    plain = encoded(c, "JPEG")
    marker = b"\xff\xed" + struct.pack(">H", len(segment) + 2)
    (folder / "c.jpg").write_bytes(plain[:2] + marker + segment + plain[2:])
    write_dng(folder / "d.dng", d)
    (folder / "d.xmp").write_bytes(xmp(2, "oak", caption="By the window"))
    (folder / "e.psd").write_bytes(psd(e, resources((25, b"poster"))))
    (index := Index(folder.with_name("index"))).update(folder, features="shape")
    return index


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({"where": "taken>=2013-01-02"}, "dr"),
        ({"where": "taken<=2012"}, "a"),
        ({"where": "taken!=2012-06"}, "cder"),
        ({"where": "rating>=2"}, "dr"),
        ({"where": "rating<2"}, "ace"),
        ({"where": "camera=canon"}, "ar"),
        ({"where": "camera=Canon EOS 5D|leica"}, "ad"),
        ({"where": ["orientation=portrait", "width=300", "height>399"]}, "a"),
        ({"where": "width=800"}, "d"),
        ({"where": "tag=living room|Crème|poster"}, "cer"),
        ({"text": "cafe"}, "r"),
        ({"text": "a box"}, "r"),
        ({"text": "windows oak"}, "d"),
        ({"text": "椅子"}, "c"),
        ({"text": "library"}, ""),
    ],
)
def test_what_the_files_say_can_be_asked_for(query, expected, library):
    found = sorted(path.rpartition("/")[2][0] for path in paths(library.search(**query)))
    assert "".join(found) == expected


@pytest.mark.parametrize(
    "where", ["taken>June", "taken=2012-13", "rating>x", "orientation=up", "camera>a"]
)
def test_a_bad_condition_is_explained(where, library):
    with pytest.raises(InputError, match=r"needs a|takes =|landscape"):
        library.search(where=where)


def test_raw_and_psd_files_are_seen_by_their_pictures(library, demo, tmp_path):
    assert library.search(demo / "sketches/teapot-01.ndjson")[0].path == "d.dng"
    assert library.search(demo / "sketches/vase-01.ndjson")[0].path == "e.psd"
    picture = Image.open(demo / "photos" / TEAPOT).resize((400, 300))
    write_dng(tmp_path / "turned.dng", picture, orientation=6)
    assert np.array_equal(photo_pixels(tmp_path / "turned.dng"), np.rot90(picture, -1))
    assert facts_of((tmp_path / "turned.dng").read_bytes())["height"] == 800
    write_dng(tmp_path / "bare.dng", None)
    assert photo_pixels(tmp_path / "bare.dng").shape == (300, 400, 3)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF"])
def test_each_format_gives_its_date_and_upright_size(kind):
    tags = exif("2012:06:30 10:00:00", orientation=6).tobytes()
    facts = facts_of(data := encoded(Image.new("RGB", (40, 30)), kind, exif=tags))
    assert (facts["height"], facts["width"]) == photo_pixels(data).shape[:2] == (40, 30)
    assert (facts["taken"], facts["camera"]) == ("2012-06-30T10:00:00", "Canon EOS 5D")


def test_a_sidecar_is_followed_and_a_flawed_one_costs_nothing(index, photos, sketch):
    sidecar = photos / "teapots/teapot-03.jpg.xmp"
    for content, expected in ((xmp(5, "gift"), 1), (xmp(1), 0), (xmp(5), 1), (b"<x:", 0)):
        sidecar.write_bytes(content)
        assert index.update().encoded == 0
        assert len(index.search(where="rating=5")) == expected
    sidecar.write_bytes(xmp(5, "gift"))
    index.update()
    assert "gift" in index.info()["tags"]
    assert index.search(sketch, text="gift")[0].path == "teapots/teapot-03.jpg"
    sidecar.unlink()
    index.update()
    assert "gift" not in index.info()["tags"]


def test_copies_exports_bursts_and_raw_pairs_stack_and_nothing_else(index, photos, sketch):
    teapot, lamp = Image.open(photos / TEAPOT), Image.open(photos / "lamps/lamp-01.jpg")
    shutil.copy(photos / TEAPOT, photos / "copy.jpg")
    teapot.resize((teapot.width // 2, teapot.height // 2)).save(photos / "small.png")
    write_dng(photos / "teapots/teapot-01.dng", teapot.point(lambda value: 0.8 * value))
    Image.merge("RGB", teapot.split()[::-1]).save(photos / "other colour.jpg")
    for n, time in enumerate(("10:00:00", "10:00:02", "10:00:04", "10:05:00"), start=1):
        moved = Image.fromarray(np.roll(lamp, 12 * n, axis=1))
        moved.save(photos / f"burst-{n}.jpg", exif=exif(f"2020:01:01 {time}"))
    index.update()
    hits = index.search(sketch, 99, stack=True)
    assert sorted(sorted(hit.stack) for hit in hits if len(hit.stack) > 1) == [
        ["burst-1.jpg", "burst-2.jpg", "burst-3.jpg"],
        ["copy.jpg", "small.png", "teapots/teapot-01.dng", TEAPOT],
    ]
    assert sorted(p for hit in hits for p in hit.stack) == sorted(paths(index.search(sketch, 99)))
    pages = [
        hit for at in range(0, 30, 3) for hit in index.search(sketch, 3, offset=at, stack=True)
    ]
    assert pages == hits
    (found,) = index.search(text="small", k=1, stack=True, where="width<500")
    assert (found.path, found.largest["path"]) == ("small.png", "copy.jpg")
    assert len(index.search(sketch, stack=True, folder="teapots")[0].stack) == 2


def test_different_shoes_that_look_alike_do_not_stack(data, tmp_path):
    (folder := tmp_path / "shoes").mkdir()
    for name in ("2135675634", "2008210102", "2045110102", "2041910553"):
        shutil.copy(next(data.glob(f"shoe-photos/**/{name}.jpg")), folder)
    (index := Index(tmp_path / "index")).update(folder, features="shape")
    assert len(index.search(where="width>0", stack=True)) == 4
