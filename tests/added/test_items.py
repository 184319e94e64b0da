"""Items that a caller adds, in Python and over HTTP."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta, timezone

import numpy as np
import pytest
from helpers import OWNER, cli, in_process, sql
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from sketchspace import Index, Item
from sketchspace.errors import ArgumentError, InputError, LimitError, NotFoundError
from sketchspace.search.fields import Field
from sketchspace.search.query import Comparison
from sketchspace.store.catalog.items import Column

FIELDS = {
    "a": {"owner": "007", "size": 7, "made": date(2026, 3, 1), "sold": True, "Tag": ["Gift"]},
    "b": {"owner": "7", "size": 7.5, "made": datetime(2025, 12, 31, 23, 30), "sold": False},
    "c": {"owner": "1.10", "size": 2**60 + 1, "code": "aB3"},
    "d": {"owner": "1.1", "size": 2**60, "code": "Ab3", "note": None},
}


def photo(demo, name):
    return (demo / "photos" / f"{name.partition('-')[0]}s" / f"{name}.jpg").read_bytes()


def keys(found):
    return sorted(one.key for one in found)


@pytest.fixture(scope="module")
def made(demo, tmp_path_factory):
    names = ("teapot-01", "mug-01", "lamp-01", "vase-01")
    items = [
        Item(key, [photo(demo, name)], f"Oak {name}", fields)
        for (key, fields), name in zip(FIELDS.items(), names, strict=True)
    ]
    Index(home := tmp_path_factory.mktemp("added") / "index").add(items, features="shape")
    return home


@pytest.fixture
def own(made, tmp_path):
    """At another path than it was made at."""
    return Index(shutil.copytree(made, tmp_path / "own"))


def test_items_are_found_by_sketch_and_words_with_their_keys_and_typed_fields(own, sketch, demo):
    hit = own.search(sketch)[0]
    assert (hit.key, hit.fields, hit.product) == ("a", FIELDS["a"], None)
    assert (own.root / hit.path).read_bytes() == own.read_photo(hit.id) == photo(demo, "teapot-01")
    assert json.loads(json.dumps(hit.as_record()))["fields"]["made"] == "2026-03-01"
    assert (
        keys(own.search(text="oak lamps"))[0] == "a" and own.search(text="oak lamps")[0].key == "c"
    )
    assert {item.key: item.fields for item in own.items()} == FIELDS
    assert own.item("a") == Item("a", [hit.id], "Oak teapot-01", FIELDS["a"])


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("owner=7", "b"),
        ("owner=007", "a"),
        ("owner=1.10", "c"),
        ("owner!=1.1", "abc"),
        ("owner=7|007", "ab"),
        ("owner<1.2", "acd"),
        ("code=aB3", "c"),
        ("code=ab3", ""),
        ("size=7.0", "a"),
        ("size<8", "ab"),
        (f"size={2**60 + 1}", "c"),
        ("made=2026", "a"),
        ("made<2026-01-01", "b"),
        ("made<=2026-03", "ab"),
        ("made>2025-12-31 23:00", "ab"),
        ("sold=true", "a"),
        ("sold=False", "b"),
        ("tag=gift", "a"),
    ],
)
def test_a_field_is_compared_as_what_it_is(where, expected, made, sketch):
    index = Index(made)
    assert keys(index.items(where)) == keys(index.search(sketch, where=where)) == list(expected)


@given(
    st.lists(st.integers(-9, 9), min_size=1),
    st.integers(-9, 9),
    st.sampled_from(["<", ">=", "=", "!="]),
)
def test_whole_numbers_compare_as_in_python(values, typed, sign):
    distinct, codes = np.unique(values, return_inverse=True)
    field = Field(Column(distinct.tolist(), np.arange(len(values)), codes), len(values))
    expected = [eval(f"{value} {'==' if sign == '=' else sign} {typed}") for value in values]
    assert field.passing(Comparison("n", sign, (str(typed),))).tolist() == expected


def test_a_time_with_a_zone_is_compared_in_utc(own, demo):
    moment = datetime(2026, 1, 1, 0, 30, tzinfo=timezone(timedelta(hours=2)))
    own.add(Item("e", [photo(demo, "mug-02")], fields={"at": moment}))
    assert [item.fields["at"] for item in own.items("at=2025-12-31T22")] == [moment.astimezone(UTC)]


def test_an_item_is_replaced_by_its_key_and_may_have_any_kind_of_photo(own, demo, sketch):
    file = demo / "photos/bottles/bottle-01.jpg"
    photos = [
        Image.open(file),
        np.asarray(Image.open(file).rotate(5)),
        file,
        own.item("b").photos[0],
    ]
    changes = own.add([Item("a", photos, fields={"owner": "x"})])
    assert (changes.photos, changes.removed, len(own.item("a").photos)) == (6, 1, 4)
    assert (keys(own.search(sketch, 99)), keys(own.items("owner=007"))) == (list("abcd"), [])
    assert own.remove("b") == 1
    assert own.read_photo(own.item("a").photos[3]) == photo(demo, "mug-01")


def test_a_removed_item_leaves_no_picture_behind(own, demo, tmp_path):
    (photo_id,) = own.item("a").photos
    pieces = [
        data[len(data) // 2 :][:200] for data in (own.thumbnail(photo_id), photo(demo, "teapot-01"))
    ]

    def holders():
        files = (file for file in (tmp_path / "own").rglob("*") if file.is_file())
        return [file.name for file in files if any(piece in file.read_bytes() for piece in pieces)]

    assert len(holders()) == 2
    assert (own.remove(["a", "never added"]), holders(), own.check()) == (1, [], [])
    assert sql(tmp_path / "own/catalog.sqlite", "SELECT count(*) FROM contents") == [(3,)]
    for asking in (lambda: own.thumbnail(photo_id), lambda: own.item("a")):
        with pytest.raises(NotFoundError):
            asking()


def test_one_owners_name_never_stands_for_another(own, demo):
    odd = ["x|007", " 007", "007, size=7", "=007"]
    assert [own.items(f"owner=={name}") for name in odd] == [[]] * 4
    own.add(Item(name, [photo(demo, "mug-02")], fields={"owner": name}) for name in odd)
    assert [keys(own.items(f"owner=={name}")) for name in odd] == [[name] for name in odd]
    assert keys(own.items("owner=x|007")) == ["x|007"]


def test_an_index_may_be_empty(own, demo, sketch, tmp_path):
    own.remove(FIELDS)
    (fresh := Index(tmp_path / "fresh")).add([], features="hog")
    for index in (own, fresh):
        assert (len(index), index.items(), index.check(), index.info()["photos"]) == (0, [], [], 0)
        assert index.search(sketch, where="owner=007", text="oak") == []
        assert index.update().photos == 0
        index.add([Item("z", [photo(demo, "mug-01")])])
        assert keys(index.search(sketch)) == ["z"]
    assert fresh.model.info["features"] == "hog"


def test_no_update_removes_an_added_item_and_no_add_touches_a_folder(own, photos, demo, sketch):
    own.update(photos, products=demo / "feed.csv")
    shutil.rmtree(photos / "mugs")
    assert own.add([Item("e", [photo(demo, "mug-02")])]).photos == 25
    for options in ({"max_loss": 100}, {"rebuild": True}, {"features": "hog"}, {"forget": photos}):
        own.update(**options)
        assert set("abcde") <= set(keys(own.search(sketch, 99)))
    assert len(own) == 5


def test_added_items_outlive_the_catalogue(own, tmp_path):
    (tmp_path / "own/catalog.sqlite").write_bytes(b"damaged")
    own.update(rebuild=True)
    assert {item.key: item.fields for item in own.items()} == FIELDS


@pytest.mark.parametrize(
    ("changed", "error"),
    [
        ({"photos": [b"no picture"]}, InputError),
        ({"photos": []}, InputError),
        ({"photos": [5]}, ArgumentError),
        ({"key": ""}, InputError),
        ({"key": 5}, ArgumentError),
        ({"key": "k" * 1001}, LimitError),
        ({"text": ["oak"]}, ArgumentError),
        ({"fields": {"a": {"nested": 1}}}, ArgumentError),
        ({"fields": {"a": float("nan")}}, InputError),
        ({"fields": {"a=b": 1}}, InputError),
        ({"fields": [1]}, ArgumentError),
    ],
)
def test_one_bad_item_adds_none(changed, error, own, demo, tmp_path):
    good = {"key": "good", "photos": [photo(demo, "bottle-01")]}
    with pytest.raises(error):
        own.add([Item(**good), Item(**good | {"key": "bad"} | changed)])
    assert keys(own.items()) == list("abcd")
    assert len(list(tmp_path.glob("own/added-pictures/*"))) == 4


def test_writers_in_one_process_take_turns(own, demo, tmp_path):
    def add(number):
        Index(tmp_path / "own").add([Item(f"t{number}", [photo(demo, f"bottle-0{number}")])])

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(add, range(1, 5)))
    assert len(own.items()) == 8


def test_items_over_http_are_the_owners_alone(demo, sketch, tmp_path):
    cli("index", "--index", home := tmp_path / "index", "--features", "shape")
    files = [("photo", photo(demo, name)) for name in ("teapot-01", "teapot-02")]
    form = {"text": "oak", "fields": '{"owner": "007", "size": 7}'}
    with in_process(home, show_unlisted=True) as api:
        assert api.post("api/search?text=oak", headers=OWNER).json()["results"] == []
        answer = api.put("api/items/u7/1", files=files, data=form, headers=OWNER).json()
        assert (answer["key"], answer["fields"], len(answer["photos"])) == (
            "u7/1",
            {"owner": "007", "size": 7},
            2,
        )
        assert api.get("api/items/u7/1", headers=OWNER).json() == answer
        assert api.get("api/items?where=owner=007", headers=OWNER).json() == {"items": [answer]}
        found = api.post(
            "api/search?where=owner=007", files={"sketch": sketch.read_bytes()}, headers=OWNER
        )
        assert [hit["key"] for hit in found.json()["results"]] == ["u7/1"]
        seen = api.post("api/search?text=oak")
        assert len(seen.json()["results"]) == 1
        assert not [word for word in ("u7", "owner", str(tmp_path)) if word in seen.text]
        assert api.post("api/search?where=owner=007").status_code == 400
        for method in ("PUT", "GET", "DELETE"):
            assert api.request(method, "api/items/u7/1").status_code == 401
        for bad in ({"fields": "{"}, {"fields": "[1]"}):
            assert api.put("api/items/x", files=files, data=bad, headers=OWNER).status_code == 400
        assert [api.delete("api/items/u7/1", headers=OWNER).status_code for _ in "12"] == [204, 404]
