"""What an index remembers of one feed when it gets the next, which may be broken."""

import csv

import pytest

from sketchspace.common.work import silent
from sketchspace.errors import InputError
from sketchspace.ingest.products import Feed, withheld
from sketchspace.shop.feeds.reading import read_feed
from sketchspace.store.catalog.catalog import writing

HEADER = "ID,Name,Published,Regular price,Images,Tags\n"
ROWS = [f"{n},Mug,1,1219.00,mug-0{n}.jpg,\n" for n in (1, 2, 3, 4)]
ROWS += ["5,Lamp,1,5,lamp-01.jpg,\n", "6,Secret,-1,5,vase-01.jpg,\n"]


def written(folder, rows):
    (folder / "feed").write_text(HEADER + "".join(rows))
    return folder / "feed"


def test_a_large_loss_is_reported_or_refused(index, home, photos, tmp_path, caplog):
    index.update(photos, products=written(tmp_path, ROWS))
    with writing(home) as catalog:
        Feed(written(tmp_path, ROWS[:4]), None).check_loss(catalog, 20)
        assert "drops" not in caplog.text
        # New products do not make up for those that go.
        cut = Feed(written(tmp_path, [*ROWS[:3], "7,A,1,5,a.jpg,\n", "8,B,1,5,b.jpg,\n"]), None)
        cut.check_loss(catalog, None)
        assert "drops 2 of the index's 5 products" in caplog.text
        with pytest.raises(InputError, match=r"drops 2 of .* limit of 39.5%"):
            cut.check_loss(catalog, 39.5)
        for limit in (-1, 101, float("nan")):
            with pytest.raises(InputError, match="from 0 to 100"):
                cut.check_loss(catalog, limit)


def test_lumas_export_cut_short(data, index, home, photos, tmp_path):
    whole = data / "luma" / "magento-export.csv"
    with whole.open(newline="") as source, (tmp_path / "cut").open("w", newline="") as cut:
        csv.writer(cut).writerows(list(csv.reader(source))[:161])
    with writing(home) as catalog:
        Feed(whole, None).check_loss(catalog, 0)
    index.update(photos, products=whole)
    with writing(home) as catalog, pytest.raises(InputError, match="drops 137 of the index's 147"):
        Feed(tmp_path / "cut", None).check_loss(catalog, 20)


def test_a_drafts_picture_stays_out_until_it_is_published(index, home, photos, tmp_path):
    index.update(photos, products=written(tmp_path, ROWS))

    def left_out(rows, folder):
        feed = Feed(written(tmp_path, rows), None)
        with writing(home) as catalog:
            feed.check_loss(catalog, None)
            feed.find_pictures([folder], tmp_path / "downloads", silent)
            with catalog.transaction():
                feed.publish(catalog)
            assert withheld(catalog, [folder]) == feed.withheld
        return feed.withheld

    for _ in range(2):
        assert left_out(ROWS[:2], photos) == {str(photos / "vases/vase-01.jpg")}
    assert left_out(ROWS[:2], photos / "mugs") == {str(photos / "vases/vase-01.jpg")}
    moved = photos.rename(tmp_path / "moved")
    assert left_out(ROWS[:2], moved) == {str(moved / "vases/vase-01.jpg")}
    assert left_out([ROWS[5].replace("-1,", "1,")], moved) == set()


def test_a_feed_cut_inside_its_last_row_is_refused(tmp_path):
    for length in range(1, ROWS[1].rindex(",") + 1):
        with pytest.raises(InputError, match="cut short: line 3"):
            read_feed(written(tmp_path, [ROWS[0], ROWS[1][:length]]))
    for whole in (ROWS[1].rstrip(), ROWS[1].replace(",\n", "\n")):
        assert len(read_feed(written(tmp_path, [ROWS[0], whole]))[1]) == 2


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
