"""Why a hit came, what is said of words that add nothing, and the order of a bare listing."""

import pytest
from helpers import exif, paths
from PIL import Image

from sketchspace.features import words
from sketchspace.search import weak_match

BOXES = [[[x, x, x + 150, x + 150, x], [150, 300, 300, 150, 150]] for x in (30, 290)]


def shares(hit):
    return {(reason["part"], reason.get("thing")): reason["share"] for reason in hit.reasons}


def test_reasons_come_only_when_asked_for_and_change_nothing(index, sketch):
    plain, explained = index.search(sketch), index.search(sketch, explain=True)
    assert [(h.path, h.score) for h in plain] == [(h.path, h.score) for h in explained]
    assert plain[0].reasons == ()
    assert explained[0].reasons == ({"part": "sketch", "share": 1, "box": list(plain[0].box)},)


def test_shares_are_in_proportion_to_what_each_part_adds_to_the_score(index, sketch):
    asked = {"k": 20, "color": "red", "explain": True}
    before = {hit.path: hit.score for hit in index.search(sketch, **asked)}
    for hit in index.search(sketch, text="teapot", **asked):
        own = shares(hit)
        assert sum(map(abs, own.values())) == pytest.approx(1, abs=0.01)
        assert (("text", None) in own) == ("teapot" in hit.path)
        gained = own.get(("text", None), 0) / sum(own.values()) * hit.score
        assert gained == pytest.approx(hit.score - before[hit.path], abs=0.01)


def test_each_thing_and_mark_has_its_reason(index):
    things, marks = [{"strokes": [0]}, {"color": "red"}], {"unlike": "lamps/lamp-01.jpg"}
    hit = index.search(BOXES, things=things, explain=True, **marks)[0]
    assert list(shares(hit)) == [("sketch", 0), ("sketch", 1), ("color", 1), ("unlike", None)]
    assert [reason["box"] for reason in hit.reasons[:2]] == list(map(list, hit.boxes))


def test_words_that_no_product_has_are_told_of_beside_a_sketch(shop, sketch):
    assert [notice.code for notice in shop.search(sketch, text="zzzz").notices] == ["no_text_match"]
    assert shop.search(sketch, text="teapot").notices == []


def test_words_that_no_photo_shows_are_told_of_beside_a_sketch(
    tiny_networks, index, sketch, monkeypatch
):
    index.update(words=True)
    monkeypatch.setattr("sketchspace.search.terms.SIGLIP2", words.SIGLIP2)
    for bar, codes in ((2.0, ["no_text_match"]), (-2.0, [])):
        monkeypatch.setattr(weak_match, "_WORDS_COSINE", bar)
        assert [notice.code for notice in index.search(sketch, text="zzzz").notices] == codes


def test_newest_lists_by_date_with_undated_photos_last(index, photos):
    dated = {"mugs/mug-02.jpg": 2021, "vases/vase-01.jpg": 2019, "lamps/lamp-03.jpg": 2003}
    for path, year in dated.items():
        Image.open(photos / path).save(photos / path, exif=exif(f"{year}:01:01 00:00:00"))
    index.update()
    listed = [hit.path for n in range(0, 21, 7) for hit in index.search(k=7, offset=n, newest=True)]
    assert (listed[:3], len(set(listed))) == (list(dated), 20)
    assert paths(index.search(folder="lamps", newest=True))[0] == "lamps/lamp-03.jpg"
