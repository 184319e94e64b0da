"""What an index remembers of one feed when it gets the next, which may be broken."""

import csv

import pytest
from helpers import paths

from sketchspace import Index
from sketchspace.errors import InputError
from sketchspace.shop.feeds.reading import read_feed

HEADER = "ID,Name,Published,Regular price,Images,Tags\n"
ROWS = [f"{n},Mug,1,1219.00,mug-0{n}.jpg,\n" for n in (1, 2, 3, 4)]
ROWS += ["5,Lamp,1,5,lamp-01.jpg,\n", "6,Secret,-1,5,vase-01.jpg,\n"]


def written(folder, rows):
    (folder / "feed").write_text(HEADER + "".join(rows))
    return folder / "feed"


def test_max_loss_counts_every_product_that_goes(index, tmp_path):
    index.update(products=written(tmp_path, ROWS))
    others = [*ROWS[:3], "7,A,1,5,lamp-02.jpg,\n", "8,B,1,5,lamp-03.jpg,\n"]
    with pytest.raises(InputError, match=r"drops 2 of .* limit of 39.5%"):
        index.update(products=written(tmp_path, others), max_loss=39.5)
    for limit in (-1, 101, float("nan")):
        with pytest.raises(InputError, match="max_loss must be"):
            index.update(max_loss=limit)
    assert index.update(products=written(tmp_path, others), max_loss=40).feed.products == 5


def test_lumas_export_cut_short(data, tmp_path):
    whole, index = data / "luma" / "magento-export.csv", Index(tmp_path / "index")
    with whole.open(newline="") as source, (tmp_path / "cut").open("w", newline="") as cut:
        csv.writer(cut).writerows(list(csv.reader(source))[:161])
    index.update(data / "luma", products=whole, features="shape")
    with pytest.raises(InputError, match="drops 137 of the index's 147"):
        index.update(products=tmp_path / "cut")


def test_a_drafts_picture_stays_out_until_it_is_published(index, photos, tmp_path):
    def is_indexed(rows, *folders):
        index.update(folders, products=written(tmp_path, rows))
        with_feed = "vases/vase-01.jpg" in paths(index.search(where="folder=vases"))
        assert len(index) == index.update().photos == 19 + with_feed
        return with_feed

    assert [is_indexed(ROWS), is_indexed(ROWS[:2]), is_indexed(ROWS[:2])] == [False] * 3
    assert not is_indexed(ROWS[:2], photos.rename(tmp_path / "moved"))
    assert is_indexed([ROWS[5].replace("-1,", "1,")])


def test_a_feed_that_lost_rows_and_its_line_end_is_refused(index, tmp_path):
    header, rows = "id,title,image_link,price\n", [f"{n},Mug,mug-0{n}.jpg,129\n" for n in (1, 2, 3)]
    (feed := tmp_path / "feed").write_text(header + "".join(rows))
    index.update(products=feed)
    feed.write_text(header + rows[0] + rows[1][:-3])
    with pytest.raises(InputError, match="cut short"):
        index.update(products=feed)
    assert [hit.product["price"] for hit in index.search(where="product")] == [129] * 3


def test_a_feed_cut_inside_its_last_row_is_refused(tmp_path):
    for length in range(1, ROWS[1].rindex(",") + 1):
        with pytest.raises(InputError, match="cut short: line 3"):
            read_feed(written(tmp_path, [ROWS[0], ROWS[1][:length]]))
    for whole in (ROWS[1].rstrip(), ROWS[1].replace(",\n", "\n")):
        assert len(read_feed(written(tmp_path, [ROWS[0], whole])).products) == 2


@pytest.mark.parametrize(
    ("column", "cells"),
    [
        ("price", ["9.50", "1,200.00", "129.00"]),
        ("price", ["9,50 EUR", "12,00 EUR", "129,00 EUR"]),
        ("image_link", ["a.jpg", "b.jpg", "c-12.jpg"]),
    ],
)
def test_a_feed_cut_inside_its_last_cell_is_refused(column, cells, tmp_path):
    text = "\n".join([f"id;title;{column}", *(f"{n};Mug;{c}" for n, c in enumerate(cells))])
    for lost in range(1, len(cells[-1])):
        (tmp_path / "feed").write_text(text[:-lost])
        with pytest.raises(InputError, match="cut short: line 4"):
            read_feed(tmp_path / "feed")
    for whole, is_unterminated in ((text, True), (text + "\n", False), (text[:-2] + "\n", False)):
        (tmp_path / "feed").write_text(whole)
        assert read_feed(tmp_path / "feed").ends_unterminated is is_unterminated


def test_a_whole_feed_needs_no_last_line_end(tmp_path):
    for prices in (["9.5", "12", "129"], ["5", "6", "7"], ["9.50", "", ""]):
        rows = [f"{n},Mug,{price}" for n, price in enumerate(prices)]
        (tmp_path / "feed").write_text("\n".join(["id,title,price", *rows]))
        assert len(read_feed(tmp_path / "feed").products) == 3


def test_the_shops_address_is_remembered(index, photos, tmp_path):
    def link(shop_url):
        index.update(photos, products=written(tmp_path, ROWS[:1]), shop_url=shop_url)
        return index.search(where="product")[0].product["link"]

    assert [link("https://a.example"), link(None)] == ["https://a.example/?p=1"] * 2
    assert link("https://b.example/shop") == "https://b.example/shop/?p=1"
    assert [link(""), link(None)] == ["/?p=1"] * 2
