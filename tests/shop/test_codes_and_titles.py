"""Codes in part, whole titles, numbers, and page builders' markup."""

import csv
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sketchspace import Index
from sketchspace.shop.feeds.markup import plain_text

TITLES = {
    "QRB-TX720": "Router",
    "QRB-TX721-W": "White Router",
    "QRB-TX7": "Old Router",
    "15": "Speakers 5.1",
    "b": "Bottle 1.5 L",
    "c": "Bottle 15 L",
    "d": "Bottle 1,000 ml",
    "e": "Rug 2 x 3",
    "f": "Rug 3 x 2",
    "g": "Rice 5 kg, 2 pack",
    "h": "Rice of the finest kind 2 kg, 5 pack",
    "i": "Bolt 1/2 inch",
    "j": "Bolt 1½ inch",
    "k": "Phone S24",
    "l": "Phone S24+",
    "m": "Vitamin",
    "n": "Vitamin A",
    "o": "Lamp Table",
    "p": "Table Lamp",
    "q": "Table Lamps",
}


@pytest.fixture(scope="module")
def store(demo, tmp_path_factory):
    """Each description praises the next product, so that BM25 alone would choose wrongly."""
    folder, titles = tmp_path_factory.mktemp("titles"), list(TITLES.values())
    with (folder / "feed.csv").open("w", newline="", encoding="utf-8") as file:
        (writer := csv.writer(file)).writerow(
            ("id", "item_group_id", "title", "description", "image_link", "price")
        )
        for n, (code, photo) in enumerate(
            zip(TITLES, sorted(demo.glob("photos/*/*")), strict=True)
        ):
            praise = f"{titles[(n + 1) % 20]}. " * 3 * (n > 11)
            writer.writerow((code, "", TITLES[code], praise, photo.name, 10))
        for code, price in (("ZZ-AB100-S", 1), ("ZZ-AB200-S", 2)):
            writer.writerow(
                (code, "z", "Cap", '[vc_btn color="green"]Soft[/vc_btn]', photo.name, price)
            )
    index = Index(shutil.copytree(demo / "index", folder / "index"))
    index.update(products=folder / "feed.csv")
    return index


def found(index, text, sketch=None):
    return [hit.product["id"] for hit in index.search(sketch, 30, text=text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    {
        "QRB-TX72": {"QRB-TX720", "QRB-TX721-W"},
        "qrbtx72": {"QRB-TX720", "QRB-TX721-W"},
        "qrb tx 72": {"QRB-TX720", "QRB-TX721-W"},
        "TX721": {"QRB-TX721-W"},
        "qrb": {"QRB-TX720", "QRB-TX721-W", "QRB-TX7"},
        "QRB-TX720": {"QRB-TX720"},
        "1.5": {"b"},
        "1,5": {"b"},
        "1000": {"d"},
        "1/2": {"i", "j"},
        "green": set(),
        "soft": {"z"},
    }.items(),
)
def test_what_is_found(text, expected, store):
    assert set(found(store, text)) == expected


@pytest.mark.parametrize(
    ("text", "first"),
    {
        "QRB-TX7": "QRB-TX7",
        "white QRB-TX72": "QRB-TX721-W",
        "1.5l bottle": "b",
        "15l bottle": "c",
        "3×2 rug": "f",
        "2x3 rug": "e",
        "2kg rice": "h",
        "1 1/2 bolt": "j",
        **{title: code for code, title in TITLES.items()},
    }.items(),
)
def test_what_comes_first(text, first, store):
    assert found(store, text)[0] == found(store, text.upper())[0] == first


def test_a_whole_title_leads_a_sketch_unless_it_is_one_word(store, demo):
    assert found(store, "table lamp", demo / "sketches/vase-02.ndjson")[0] == "p"
    assert found(store, "router", demo / "sketches/bottle-02.ndjson")[0] == "QRB-TX721-W"


def test_part_of_a_code_shows_its_variant(store):
    assert [store.search(text=code)[0].product["price"] for code in ("ZZ-AB1", "ab20")] == [1, 2]


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ('[vc_row][vc_column width="1/2"]Oak[/vc_column][/vc_row]', "Oak"),
        ("[et_pb_text admin_label=&#8221;Text&#8221;]<p>Oak</p>[vc_separator]", "Oak"),
        ("[row]Oak[/row] [gallery ids='1,2'] [icon /]", "Oak"),
        ("[vc_raw_html]JTNDcCUzRQ==[/vc_raw_html]Oak", "Oak"),
        ('{{widget type="Magento\\Cms" color="red"}}Oak{% if sale %}', "Oak"),
        ('<!-- wp:paragraph {"color":"red"} --><p>Oak</p><style>a{}</style>', "Oak"),
        ('<div data-content-type="html">&lt;b class="red"&gt;Oak&lt;/b&gt;</div>', "Oak"),
        ("Oak [new] [2 pack] [limited edition] [1 = small]", None),
    ],
)
def test_markup_is_no_text(markup, text):
    assert plain_text(markup) == (text or markup)


@given(st.text("[]/{}%=\"' avc_", max_size=60))
def test_no_markup_swallows_the_text_around_it(noise):
    first, *_, last = plain_text(f"oak {noise} ash").split()
    assert (first, last) == ("oak", "ash")
