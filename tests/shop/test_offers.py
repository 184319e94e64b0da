"""A product is shown and filtered as it is on offer: at that time, in that language, as asked."""

import shutil
import time
from datetime import UTC, datetime, timedelta

import pytest
from helpers import site_of

from sketchspace import Index
from sketchspace.errors import InputError

DAY = 86400


def feed(folder, *lines):
    (folder / "feed.csv").write_text("\n".join(lines) + "\n")
    return folder / "feed.csv"


def prices(index, *where, **options):
    hits = index.search(where=["product", *where], **options)
    return {hit.key: hit.product["price"] for hit in hits}


def test_a_dated_sale_begins_and_ends_without_another_update(index, tmp_path, monkeypatch):
    start, end = ((datetime.now(UTC) + timedelta(days)).isoformat() for days in (1, 3))
    header = "id,title,image_link,price,sale_price,sale_price_effective_date"
    rows = f"a,Mug,mug-01.jpg,100,40,{start}/{end}", "b,Mug,mug-02.jpg,70,,"
    index.update(products=feed(tmp_path, header, *rows))
    now = time.time()
    for days, price in ((0, 100), (2, 40), (4, 100)):
        monkeypatch.setattr(time, "time", lambda days=days: now + days * DAY)
        assert prices(index) == prices(index, text="mug") == {"a": price, "b": 70}
        assert prices(index, "price<50") == ({"a": 40} if price == 40 else {})
        assert index.search(where="id=a")[0].product["price_max"] == price
        assert index.fields()["price"]["min"] == min(price, 70)


def test_a_store_view_has_its_own_products_and_prices(index, sketch, tmp_path):
    header = "sku,store_view_code,name,price,product_online,base_image"
    rows = ["a,,Mug,10,1,mug-01.jpg", "b,,Mug,20,1,mug-02.jpg", "c,,Mug,30,2,mug-03.jpg"]
    index.update(products=feed(tmp_path, header, *rows, "a,de,,,2,", "b,de,,25,,", "c,de,,,1,"))
    for lang, expected in (("", {"a": 10, "b": 20}), ("de", {"b": 25, "c": 30})):
        for options in ({}, {"text": "mug"}, {"sketch": sketch}):
            assert prices(index, lang=lang, **options) == expected
        assert prices(index, "price>22", lang=lang) == {k: p for k, p in expected.items() if p > 22}
        unfiltered = index.search(sketch, 99, lang=lang)
        assert {hit.key for hit in unfiltered if hit.product} == expected.keys()


@pytest.fixture
def shirts(index, tmp_path):
    rows = [
        "s1,s,Shirt,mug-01.jpg,red,leather,10,007",
        "s2,s,Shirt,mug-02.jpg,black,canvas,20,007",
        "r,,Scarf,mug-03.jpg,Red,wool,30,7",
        "h,,Red hat,mug-04.jpg,,wool,40,1.10",
        "g,,Glove,vase-01.jpg,green,wool,50,1.1",
    ]
    header = "id,item_group_id,title,image_link,color,material,price,owner"
    index.update(products=feed(tmp_path, header, *rows))
    return index


def test_an_unwanted_word_takes_out_only_the_variants_that_have_it(shirts, sketch):
    assert (
        prices(shirts, without="red")
        == prices(shirts, without="red", sketch=sketch)
        == {"s": 20, "g": 50}
    )
    assert prices(shirts, "color=black", without="red") == {"s": 20}
    assert prices(shirts, "price<15", without="red") == {}
    assert prices(shirts, without="leather")["s"] == 20
    assert "s" not in prices(shirts, without="red, black") | prices(shirts, without="shirt")
    assert shirts.search(where="id=s", without="red")[0].path == "mugs/mug-02.jpg"


def test_a_feeds_text_is_equal_only_to_the_same_text(shirts):
    found = [sorted(prices(shirts, f"owner={owner}")) for owner in ("7", "007", "1.10", "1.1")]
    assert found == [["r"], ["s"], ["h"], ["g"]]
    assert sorted(prices(shirts, "price=30.00")) == sorted(prices(shirts, "price=30|99")) == ["r"]


def test_a_backup_at_another_path_has_its_own_downloads(photos, sketch, tmp_path):
    with site_of(photos) as url:
        rows = [f"{n},Teapot,{url}/teapots/teapot-0{n}.jpg" for n in (1, 2)]
        (index := Index(tmp_path / "index")).update(
            products=feed(tmp_path, "id,title,image_link", *rows)
        )
    assert index.backup(tmp_path / "copy") == []
    shutil.rmtree(tmp_path / "index")
    copy = Index(tmp_path / "copy")
    assert (copy.update().photos, copy.health().lost) == (2, 0)
    hit = copy.search(sketch)[0]
    assert copy.read_photo(hit.id) == (copy.root / hit.path).read_bytes()
    (copy.root / hit.path).unlink()
    assert "lacks 1 of its pictures" in copy.check()[0]


def test_a_spreadsheet_that_never_ends_its_last_line_may_lose_a_product(index, tmp_path):
    rows = [f"{number},Mug,mug-01.jpg,129" for number in range(10)]

    def update(*rows):
        (tmp_path / "feed.csv").write_text("\n".join(["id,title,image_link,price", *rows]))
        return index.update(products=tmp_path / "feed.csv").feed.products

    assert update(*rows) == 10
    with pytest.raises(InputError, match="cut short"):
        update(*rows[:8], rows[8][:-2])
    assert set(prices(index).values()) == {129}
    assert update(*rows[:9]) == 9
    assert update(*rows[1:9], "new,Mug,mug-02.jpg,5") == 9
