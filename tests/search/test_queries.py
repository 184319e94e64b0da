"""Filters, pages, colours, photos and mixes of them, with no network."""

import json
import operator
import shutil
from contextlib import suppress

import cv2
import numpy as np
import pytest
from helpers import cli, paths, strokes_of
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps

from sketchspace import Index, Model, evaluate
from sketchspace.errors import InputError
from sketchspace.features import colour
from sketchspace.imaging.sketch.kinds import is_photo
from sketchspace.imaging.sources import photo_pixels
from sketchspace.search import snapshot
from sketchspace.store.caches import shortlist

SIGNS = {"<": operator.lt, ">=": operator.ge, "=": operator.eq, "!=": operator.ne}


@pytest.mark.parametrize("large", [False, True])
def test_filters_and_pages_equal_a_plain_reading_of_the_feed(
    large, index, photos, sketch, tmp_path, monkeypatch
):
    if large:
        monkeypatch.setattr(shortlist, "LARGE", 10)
        monkeypatch.setattr(snapshot, "_MOST_READ_WHOLE", 1)
    rng, plain = np.random.default_rng(0), index.search(sketch, 20)
    variants = [
        {"group": str(rng.integers(9)), "photo": rng.choice(paths(plain)[2:])}
        | {"price": int(rng.integers(1, 6)), "size": int(rng.integers(3))}
        for _ in range(30)
    ]
    rows = ["{0},{group},T,{photo},{price},{size}".format(n, **v) for n, v in enumerate(variants)]
    (tmp_path / "feed.csv").write_text(
        "\n".join(["id,item_group_id,title,image_link,price,size", *rows])
    )
    index.update(photos, products=tmp_path / "feed.csv")
    score = {hit.path: hit.score for hit in plain}
    best = {
        v["group"]: max(score[w["photo"]] for w in variants if w["group"] == v["group"])
        for v in variants
    }
    everything = index.search(sketch, 99)
    assert len(everything) == len(best) + len(score.keys() - {v["photo"] for v in variants})
    for _ in range(25):
        asked = [(name, rng.choice(list(SIGNS)), rng.integers(4)) for name in ("price", "size")]
        passing = [v for v in variants if all(SIGNS[sign](v[name], n) for name, sign, n in asked)]
        where = ["{}{}{}".format(*condition) for condition in asked]
        hits = index.search(sketch, 99, where=where)
        assert {h.product["id"]: h.score for h in hits} == pytest.approx(
            {v["group"]: best[v["group"]] for v in passing}, abs=1e-5
        )
        for hit in hits:
            own = [v for v in passing if v["group"] == hit.product["id"]]
            assert hit.product["price"] == min(v["price"] for v in own)
            assert hit.path in [v["photo"] for v in own]
        for query in ({"sketch": sketch}, {}, {"color": "red"}):
            whole = [h.product["id"] for h in index.search(k=99, where=where, **query)]
            pages = [index.search(k=2, offset=n, where=where, **query) for n in range(0, 12, 2)]
            assert [h.product["id"] for page in pages for h in page] == whole


def test_tags_filter_and_whatever_is_unknown_is_named(shop, sketch, caplog):
    assert {path[:4] for path in paths(shop.search(sketch, where="tag=Lamp|mug"))} == {
        "lamp",
        "mugs",
    }
    assert all(p[:4] == "lamp" for p in paths(shop.similar("mugs/mug-01.jpg", where="tag=lamp")))
    assert len(shop.search(sketch, 99, where="folder!=mugs")) == 16
    hits = shop.search(sketch, tags="red nonsense")
    assert (len(hits), hits.warnings) == (10, ["No photo has the tag 'nonsense'."])
    assert "nowhere" in shop.search(sketch, folder="nowhere").warnings[0]
    assert "nowhere" in caplog.text
    with pytest.raises(InputError, match="the fields are availability, color, folder, id, price"):
        shop.search(sketch, where="cost<3")
    for condition in ("price", "price<cheap", "price<1,299", "tag<3", "price=<3"):
        with pytest.raises(InputError, match=r"price|tag"):
            shop.search(sketch, where=condition)


def test_a_colour_is_matched_on_the_object_and_not_its_backdrop(tmp_path):
    things = {"red": "#c02020", "green": "#208030", "blue": "#2040b0", "yellow": "#f0d020"}
    for number, (name, fill) in enumerate((things | {"black": "#101010"}).items()):
        picture = Image.new("RGB", (300, 300), list(things.values())[(number + 1) % 4])
        picture.paste(fill, (100, 90, 200, 220))
        picture.save(tmp_path / f"{name}.png")
    index = Index(tmp_path / "index")
    index.update(tmp_path, features="shape")
    for name, swatch in things.items():
        for asked in (name.upper(), swatch):
            first, second = index.search(color=asked, k=2)
            assert (first.path, first.score > 0.9, second.score < 0.2) == (
                f"{name}.png",
                True,
                True,
            )
    assert paths(index.search(color="navy", k=1) + index.search(color="black", k=1)) == [
        "blue.png",
        "black.png",
    ]
    with pytest.raises(InputError, match="no colour 'plaid'"):
        colour.wanted("plaid")


@pytest.mark.parametrize(("part", "word"), [("color", 0), ("text", 1)])
def test_a_true_colour_or_title_raises_the_right_photo(part, word, shop, demo):
    ranks = []
    for hit in shop.search(where="product", k=20):
        said = {part: hit.product["title"].split()[word]}
        for drawn in (hit.product["id"], "bottle-01"):  # Its own sketch, and a misleading one.
            sketch = demo / f"sketches/{drawn}.ndjson"
            ranks.append([paths(shop.search(sketch, 20, **m)).index(hit.path) for m in ({}, said)])
    alone, helped = np.transpose(ranks)
    assert (helped <= alone + 1).all()
    assert helped[1::2].mean() < 0.6 * alone[1::2].mean()


def test_a_photo_or_a_box_in_one_finds_its_copy(index, home, photos, tmp_path):
    files = sorted(photos.glob("*/*"))
    assert all(index.search(photo=file)[0].path.endswith(file.name) for file in files)
    Image.fromarray(np.hstack([photo_pixels(f) for f in (files[0], files[9])])).save(
        tmp_path / "two.png"
    )
    for box, file in (("0,0,0.5,1", files[0]), ("0.5,0,0.5,1", files[9])):
        done = cli(
            "search", "--index", home, "--photo", tmp_path / "two.png", "--box", box, "--json"
        )
        assert json.loads(done.stdout)["results"][0]["path"].endswith(file.name)
    assert "looks like a photo" in index.search(files[0]).warnings[0]
    for options in ({"photo": files[0], "box": (10, 10, 90, 90)}, {"box": (0, 0, 1, 1)}, {}):
        with pytest.raises(InputError, match=r"box|Give a sketch"):
            index.search(**options)
    with pytest.raises(InputError, match="--words"):
        index.search(text="a teapot", details=False)


def test_real_photos_are_told_from_real_sketches(data):
    for folder in ("shoes/test/{}", "chairs/test/{}", "sketchy/test/{}", "fscoco/test/{}"):
        for kind, names in ((True, ("photos", "images")), (False, ("sketches",))):
            files = sorted(f for name in names for f in (data / folder.format(name)).rglob("*.*"))
            assert (
                np.mean([is_photo(photo_pixels(f)) == kind for f in files[:: len(files) // 25]])
                > 0.9
            )


def test_mirror_matching_can_be_switched_off(index, sketch):
    flipped = [[[-x for x in xs], ys] for xs, ys in strokes_of(sketch)]
    with_it, without = (index.search(flipped, 1, mirror=mirror)[0] for mirror in (True, False))
    assert with_it.path == "teapots/teapot-01.jpg"
    assert without.score < with_it.score - 0.1


@pytest.mark.parametrize(
    ("border", "fill"),
    [
        ((0, 90), "black"),
        ((70, 0), "black"),
        (25, "#303030"),
        (12, "#a02020"),
        ((0, 40, 0, 90), "black"),
    ],
)
def test_bars_and_frames_do_not_matter(border, fill, index, photos, sketch, tmp_path):
    clean = index.search(sketch, 1)[0]
    for file in photos.glob("*/*"):
        ImageOps.expand(Image.open(file), border, fill).save(file, quality=70)
    index.update(photos)
    hit = index.search(sketch, 1)[0]
    assert (hit.path, hit.score) == (clean.path, pytest.approx(clean.score, abs=0.08))
    assert hit.box[2] * Image.open(photos / hit.path).width == pytest.approx(
        clean.box[2] * 480, abs=20
    )


def test_a_square_product_is_no_frame(index, photos):
    for backdrop, thing in ((255, 90), (0, 230)):
        cabinet = cv2.rectangle(
            np.full((300, 300), backdrop, np.uint8), (60, 20), (240, 280), thing, -1
        )
        Image.fromarray(cabinet).save(photos / "cabinet.png")
        index.update(photos)
        assert index.search(photo=cabinet)[0].box == pytest.approx((0.2, 0.07, 0.6, 0.87), abs=0.02)


def test_evaluation_among_a_whole_folder_and_within_the_label(demo, photos):
    shutil.copy(photos / "mugs/mug-04.jpg", photos / "copy.jpg")
    among = evaluate(demo, gallery=photos)
    assert (among["photos"], among["results"]["sketch_to_photo"]["chance"]["acc@1"]) == (
        20,
        pytest.approx(0.05),
    )
    within = evaluate(demo, gallery=demo / "photos", within_label=True)["results"][
        "sketch_to_photo"
    ]
    assert (within["chance"]["acc@1"], within["model"]["acc@10"]) == (pytest.approx(0.25), 1)


def test_wrong_types_get_a_sentence(index, sketch):
    calls = [
        lambda: Index(None),
        lambda: index.update(5),
        lambda: index.search(3.5),
        lambda: index.search(sketch, "3"),
        lambda: index.search(sketch, tags=[1]),
        lambda: index.search(sketch, folder=3),
        lambda: index.similar(None),
        lambda: index.delete_pair("1"),
        lambda: Model.load(None),
        lambda: index.model.embed_photos(None),
    ]
    for call in calls:
        with pytest.raises(InputError, match="must be"):
            call()


def test_the_contact_sheet_spells_any_name_whole(index, home, photos, sketch, tmp_path):
    from sketchspace.imaging.display.sheets import wrapped

    name = "théière-чайник-" + "long" * 20 + "\u202e.jpg"
    (photos / "teapots/teapot-01.jpg").rename(photos / name)
    index.update(photos)
    done = cli("search", sketch, "--index", home, "--sheet", tmp_path / "sheet.png", "-k", 2)
    assert "\u202e" not in done.stdout
    assert "".join(wrapped(name[:-5], 160)) == name[:-5]
    assert Image.open(tmp_path / "sheet.png").height > 160 + 4 * 15


@given(st.text("a\"'*(-:|<=!%_ \0\udc80é", max_size=8))
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_any_words_and_conditions_are_only_text(shop, text):
    assert set(paths(shop.search(text=f"{text} teapot", k=99))) >= {
        f"teapots/teapot-0{number}.jpg" for number in range(1, 5)
    }
    for field in ("tag", "folder", "color", "price"):
        with suppress(InputError):
            assert len(shop.search(where=f"{field}={text}", k=99)) < 20 or field == "folder"
