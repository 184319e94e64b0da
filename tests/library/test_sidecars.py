"""What other programs say of a photo: in its file, in its name, and in sidecars."""

import io
import json
import shutil
import subprocess

import numpy as np
import pytest
from helpers import encoded, exif, paths, write_dng, xmp
from PIL import Image

from sketchspace import Index
from sketchspace.imaging.sources import photo_pixels

NOON, DATE = 1562241600, "2019-07-04T12:00:00"
LONG = "a-name-that-goes-on-and-on-and-on-and-on-and-on"
SPACES = {
    "dc": "http://purl.org/dc/elements/1.1/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "darktable": "http://darktable.sf.net/",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
}


def packet(body="", attributes=""):
    spaces = " ".join(f'xmlns:{name}="{address}"' for name, address in SPACES.items())
    return f"<rdf:RDF {spaces}><rdf:Description {attributes}>{body}</rdf:Description></rdf:RDF>"


def bag(name, *values):
    return (
        f"<{name}><rdf:Bag><rdf:li>{'</rdf:li><rdf:li>'.join(values)}</rdf:li></rdf:Bag></{name}>"
    )


def takeout(caption, seconds=NOON):
    return json.dumps({"description": caption, "photoTakenTime": {"timestamp": str(seconds)}})


def tags(**values):
    (given := Image.Exif()).update({int(name[1:]): value for name, value in values.items()})
    return {"exif": given}


def declared(encoding, keyword):
    text = f'<?xml version="1.0" encoding="{encoding}"?>' + packet(bag("dc:subject", keyword))
    return text.encode(encoding)


def flips(end, *steps):
    history = "".join(
        f'<rdf:li darktable:operation="flip" darktable:enabled="1" darktable:params="{step}"/>'
        for step in steps
    )
    history = f"<darktable:history><rdf:Seq>{history}</rdf:Seq></darktable:history>"
    return packet(history, f'darktable:history_end="{end}"')


CAMERA = {"exif": exif("2012:06:30 10:00:00")}
SAID = {"xmp": xmp(3, "old", caption="Old caption")}
# For each photo: what its file holds, its sidecars, and what is expected.
CASES = {
    **{
        photo: ({}, {sidecar: takeout(photo)}, {"taken": DATE, "caption": photo})
        for photo, sidecar in {
            "a.jpg": "a.jpg.json",
            "a(1).jpg": "a.jpg(1).json",
            "b.JPG": "b.JPG.supplemental-metadata.json",
            "b(2).jpg": "b.jpg.supplemental-metadata(2).json",
            "c(1).jpg": "c(1).jpg.supplemental-metadata.json",
            "d-edited.jpg": "d.jpg.json",
            f"{LONG[:30]}.jpg": f"{LONG[:30]}.jpg.supplementa.json",
            f"{LONG[:30]}(1).jpg": f"{LONG[:30]}.jpg.supplementa(1).json",
            f"{LONG[:44]}.jpg": f"{LONG[:44]}.j.json",
            f"{LONG}.jpg": f"{LONG[:46]}.json",
        }.items()
    },
    "a(3).jpg": ({}, {}, {"taken": None, "caption": None}),
    "zone.jpg": (
        {"exif": exif("2019:07:05 01:00:00")} | SAID,
        {"zone.jpg.json": takeout("")},
        {"taken": "2019-07-05T01:00:00", "caption": "Old caption"},
    ),
    "redated.jpg": (CAMERA, {"redated.jpg.json": takeout("")}, {"taken": DATE}),
    "other.jpg": (CAMERA, {"other.jpg.json": '{"description": "A tool\'s"}'}, {"caption": None}),
    "deep.jpg": ({}, {"deep.jpg.json": "[" * 99_999}, {"taken": None}),
    "huge.jpg": ({}, {"huge.jpg.json": takeout("Kept", 10**30)}, {"caption": "Kept"}),
    **{
        name: ({}, {}, {"taken": taken})
        for name, taken in {
            "IMG-20190704-WA0003.jpg": "2019-07-04T00:00:00",
            "PXL_20190704_120000123.jpg": DATE,
            "IMG20190704120000.jpg": DATE,
            "Screenshot 2019-07-04 at 12.00.00.jpg": DATE,
            "Screen Shot 2019-07-04 at 1.30.00 PM.jpg": "2019-07-04T13:30:00",
            "2019-07-04 picnic 123456.jpg": "2019-07-04T00:00:00",
            "2019070412.jpg": None,
            "20190704120000.jpg": None,
            "120190704.jpg": None,
            "20190704_10153456789012345_n.jpg": None,
            "fa20190704be.jpg": None,
            "20190231.jpg": None,
            "20990704.jpg": None,
        }.items()
    },
    "IMG_20190704_120000.jpg": (CAMERA, {}, {"taken": "2012-06-30T10:00:00"}),
    "changed.heic": (tags(t306="2019:07:04 12:00:00"), {}, {"taken": DATE}),
    **{
        f"make-{n}.jpg": (tags(t270=text), {}, {"caption": None})
        for n, text in enumerate(["OLYMPUS DIGITAL CAMERA   ", "SONY DSC", "DCIM\\100GOPRO"])
    },
    "copied.jpg": ({"xmp": xmp(0, caption="OLYMPUS DIGITAL CAMERA")}, {}, {"caption": None}),
    "mount.jpg": (tags(t270="Olympus"), {}, {"caption": "Olympus"}),
    "heron.jpg": (
        {},
        {
            "heron.xmp": packet(
                bag("dc:subject", "heron", "format")
                + bag("lr:hierarchicalSubject", "Animals|Birds|Heron", "darktable|format|jpg")
                + bag("digiKam:TagsList", "Places/AC\\/DC", "_Digikam_Internal_Tags_/Pick")
            )
        },
        {"keywords": ["heron", "Animals", "Birds", "Places", "AC/DC"]},
    ),
    **{
        f"{code}.jpg": ({}, {f"{code}.xmp": declared(code, word)}, {"keywords": [word]})
        for code, word in {
            **dict.fromkeys(["utf-16", "utf-16-be", "utf-16-le", "utf-32", "shift_jis"], "椅子"),
            **{"iso-8859-1": "crème", "koi8-r": "стул"},
        }.items()
    },
    "titled.jpg": (
        SAID,
        {
            "titled.xmp": packet(
                """<dc:title><rdf:Alt><rdf:li xml:lang="de">Titel</rdf:li>
                <rdf:li xml:lang="x-default">Title</rdf:li></rdf:Alt></dc:title>""",
                'xmp:CreateDate="1974-06" digiKam:PickLabel="1"',
            )
        },
        {"caption": "Title · Old caption", "taken": "1974-06-01T00:00:00", "rating": -1},
    ),
    "cleared.jpg": (SAID, {"cleared.xmp": xmp(0)}, {"caption": None, "keywords": [], "rating": 0}),
    "undone.jpg": ({}, {"undone.jpg.xmp": flips(1, "ffffffff", "05000000")}, {"width": 48}),
    "flipped.jpg": ({}, {"flipped.jpg.xmp": flips(2, "ffffffff", "05000000")}, {"width": 32}),
    "pair.jpg": ({}, {"pair.xmp": packet("", 'tiff:Orientation="6"')}, {"width": 48}),
}


def small(demo, number):
    picture = Image.open(demo / "photos/teapots/teapot-01.jpg").resize((48, 32))
    return picture.point(lambda value: value - number)


@pytest.fixture(scope="module")
def library(demo, tmp_path_factory):
    (folder := tmp_path_factory.mktemp("sidecars") / "photos").mkdir()
    for number, (name, (held, sidecars, _)) in enumerate(CASES.items()):
        small(demo, number).save(folder / name, **held)
        for sidecar, text in sidecars.items():
            (folder / sidecar).write_bytes(text if isinstance(text, bytes) else text.encode())
    write_dng(folder / "pair.dng", small(demo, 99))
    (index := Index(folder.with_name("index"))).update(folder, model=Index(demo / "index").model)
    return index


@pytest.mark.parametrize("name", CASES)
def test_what_is_said_of_a_photo(name, library):
    details, expected = library.details(name), CASES[name][2]
    assert {fact: details[fact] for fact in expected} == expected


def test_it_can_be_searched_for(library):
    assert paths(library.search(text="birds")) == ["heron.jpg"]
    assert paths(library.search(text="kept")) == ["huge.jpg"]
    assert "a(1).jpg" in paths(library.search(k=99, where="taken=2019-07-04"))
    assert library.details("pair.dng")["orientation"] == "portrait"


def exiftool(*arguments):
    if not shutil.which("exiftool"):
        pytest.skip("exiftool is not installed")
    return subprocess.run(["exiftool", *map(str, arguments)], capture_output=True).stdout


def test_exiftool_reads_the_same_from_what_it_wrote(demo, tmp_path):
    (folder := tmp_path / "photos").mkdir()
    names = [f"a.{suffix}" for suffix in ("jpg", "png", "tif", "webp")]
    for number, name in enumerate([*names, "b.jpg", "c.jpg"]):
        small(demo, number).save(folder / name)
    common = ["-n", "-DateTimeOriginal=2019:07:04 12:00:00", "-Orientation=6"]
    in_xmp = ["-Subject=Crème brûlée", "-Subject=Mum & Dad", "-Description=日本の <椅子>"]
    in_iptc = ["-IPTC:Keywords=living room", "-IPTC:Caption-Abstract=By the window"]
    about = ["-XMP-photoshop:City=Łódź", "-RegionName=Zoë", "-RegionType=Face"]
    exiftool(
        *(*in_xmp, *(folder / name for name in names), "-execute"),
        *(*in_iptc, folder / "b.jpg", "-execute"),
        *(*in_xmp, *about, folder / "c.xmp", "-common_args", "-overwrite_original", *common),
    )
    (index := Index(tmp_path / "index")).update(folder, model=Index(demo / "index").model)
    for theirs in json.loads(
        exiftool("-j", "-n", *(folder / n for n in (*names, "b.jpg", "c.xmp")))
    ):
        ours = index.details(theirs["FileName"].replace(".xmp", ".jpg"))
        keywords = theirs.get("Subject") or [theirs["Keywords"]]
        assert ours["keywords"] == keywords + [
            theirs[n] for n in ("RegionName", "City") if n in theirs
        ]
        assert ours["caption"] == (theirs.get("Description") or theirs["Caption-Abstract"])
        assert ours["taken"] == theirs["DateTimeOriginal"].replace(":", "-", 2).replace(" ", "T")
        assert (theirs["Orientation"], ours["width"], ours["height"]) == (6, 32, 48)


def assert_shows(index, name, expected):
    thumbnail = np.asarray(Image.open(io.BytesIO(index.thumbnail(name))))
    for shown in (thumbnail, photo_pixels(index.read_photo(name))):
        assert shown.shape == expected.shape
        assert np.abs(shown.astype(int) - expected).mean() < 4


@pytest.mark.parametrize("own", range(1, 9))
def test_a_sidecars_orientation_stands_in_for_the_files_own(own, demo):
    from PIL import ImageOps

    from sketchspace.imaging.sources import Reoriented

    for wanted in range(1, 9):
        file, meant = (encoded(small(demo, 0), **tags(t274=n)) for n in (own, wanted))
        expected = ImageOps.exif_transpose(Image.open(io.BytesIO(meant)))
        assert np.array_equal(photo_pixels(Reoriented.of(file, own, wanted)), expected)


def test_a_photo_is_encoded_again_only_when_a_sidecar_turns_it(index, photos, sketch):
    upright = Image.open(photos / "teapots/teapot-01.jpg").resize((300, 200))
    upright.rotate(90, expand=True).save(photos / "side.jpg")
    upright.rotate(90, expand=True).save(photos / "agreed.jpg", **tags(t274=6))
    shutil.copy(photos / "side.jpg", photos / "a copy.jpg")
    index.update()
    before = index.details("side.jpg")

    def score(name):
        return next(hit.score for hit in index.search(sketch, 99) if hit.path == name)

    sideways = score("side.jpg")
    for name in ("side.xmp", "agreed.xmp"):
        (photos / name).write_text(packet("", 'tiff:Orientation="6"'))
    assert index.update().encoded == 1
    assert score("side.jpg") == pytest.approx(score("agreed.jpg"), abs=0.01) != sideways
    assert index.details("side.jpg") == before | {
        "width": 300,
        "height": 200,
        "orientation": "landscape",
    }
    (photos / "side.xmp").write_text(packet("", 'tiff:Orientation="6" xmp:Rating="5"'))
    (index._home / "thumbnails.sqlite").unlink()
    assert index.update().encoded == 0
    for name in ("side.jpg", "agreed.jpg"):
        assert_shows(index, name, np.asarray(upright))
    assert index.read_photo("side.jpg") == (photos / "side.jpg").read_bytes()
    (photos / "side.xmp").unlink()
    assert (index.update().encoded, index.details("side.jpg"), index.check()) == (1, before, [])


def test_an_earlier_index_gains_the_facts_and_encodes_only_what_looks_different(
    demo, tmp_path, request
):
    shutil.unpack_archive(request.path.parents[1] / "stored/formats-5.zip", tmp_path)
    index, photos = Index(tmp_path / "index"), tmp_path / "photos"
    (photos / "mugs/mug-01.jpg.json").write_text(takeout("Breakfast"))
    (photos / "vases/vase-01.xmp").write_text(packet("", 'tiff:Orientation="3"'))
    assert index.update(photos).encoded == 1
    assert paths(index.search(text="breakfast", where="taken=2019")) == ["mugs/mug-01.jpg"]
    assert (index.update().encoded, index.check()) == (0, [])
