"""Shops' exports, as their makers lay them out, and the pictures that they name."""

from datetime import datetime
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from types import SimpleNamespace

import pytest
from helpers import cli, paths, site
from hypothesis import given
from hypothesis import strategies as st

from sketchspace import Index
from sketchspace.errors import InputError
from sketchspace.shop.feeds import fetching, pictures, sales
from sketchspace.shop.feeds.prices import decimal_mark, price_of
from sketchspace.shop.feeds.reading import read_feed

# Each holds a mug in red (9.50, in stock) and in blue (12.00, sold out), a lamp, and a draft.
FEEDS = {
    "shopify": """\
Handle,Title,Body (HTML),Status,Option1 Name,Option1 Value,Variant Inventory Tracker,\
Variant Inventory Qty,Variant Price,Image Src,Variant Image,Cost per item
mug,Mug,"<p>Glazed
stoneware</p>",active,Colour,Red,shopify,3,9.50,https://cdn.example/mug-01_925x.jpg?v=1,,2
mug,,,,,Blue,shopify,0,12.00,,https://cdn.example/mug-02.jpg,2
lamp,Lamp,,active,Title,Default Title,,0,1299.00,https://cdn.example/lamp-01.jpg,,2
new,Secret,,draft,Title,Default Title,,0,5,https://cdn.example/vase-01.jpg,,2
""",
    "shopify today": """\
Title,URL handle,Description,Published on online store,Option1 name,Option1 value,Price,\
Inventory tracker,Inventory quantity,Continue selling when out of stock,Product image URL
Mug,mug,Glazed stoneware,TRUE,Color,Red,9.50,shopify,3,DENY,https://cdn.example/mug-01.jpg
,mug,,,,Blue,12,shopify,-1,DENY,
,mug,,,,,,,,,https://cdn.example/mug-02.jpg
Lamp,lamp,,TRUE,,,1299,,,,https://cdn.example/lamp-01.jpg
Secret,new,,FALSE,,,5,,,,https://cdn.example/vase-01.jpg
""",
    "woocommerce": """\
ID,Type,SKU,Name,Published,Description,"Date sale price ends","In stock?","Sale price",\
"Regular price",Images,Parent,"Attribute 1 name","Attribute 1 value(s)"
8,variation,m-r,Mug - Red,1,,,1,9.5,11,,id:7,Color,Red
7,variable,mug,Mug,1,Glazed\\nstoneware,,1,,,"https://a.example/mug-01.jpg, \
https://a.example/mug-02.jpg",,Color,"Red, Blue"
9,variation,m-b,Mug - Blue,1,,2001-01-01 0:00:00,0,3,12,,mug,Color,Blue
10,"simple, virtual",lamp,Lamp,1,,,1,,1299,https://a.example/lamp-01.jpg,,,
11,simple,new,Secret,-1,,,1,,5,https://a.example/vase-01.jpg,,,
""",
    "magento": """\
sku,store_view_code,name,description,product_online,price,base_image,is_in_stock,\
additional_attributes,configurable_variations
m-r,,Mug-Red,,1,9.5000,/m/u/mug-01.jpg,1,"color=Red,cost=2",
m-b,,Mug-Blue,,1,12.0000,/m/u/mug-02.jpg,0,"color=Blue,cost=2",
mug,,Mug,Glazed&nbsp;stoneware,1,,no_selection,1,,"sku=m-r,color=Red|sku=m-b,color=Blue"
mug,de,Becher,,,,,,,
lamp,,Lamp,,1,1299,/l/a/lamp-01.jpg,1,,
new,,Secret,,2,5,/v/a/vase-01.jpg,1,,
""",
    "google table": """\
id\titem group id\ttitle\tdescription\timage link\tprice\tavailability\tcolor\tcost
m-r\tmug\tMug - Red\tGlazed stoneware, 4" high\tmugs/mug-01.jpg\t9,50 €\tin stock\tRed\t2
m-b\tmug\tMug - Blue\t\tmugs\\mug-02.jpg\t12,00 €\tout of stock\tBlue\t2
lamp\t\tLamp\t\tlamp-01.jpg\t1.299 €\tin_stock\t\t2
""",
    "google rss": """<?xml version="1.0"?>
<rss xmlns:g="http://base.google.com/ns/1.0"><channel><title>Shop</title>
<item><g:id>m-r</g:id><g:item_group_id>mug</g:item_group_id><title>Mug</title>
 <description><![CDATA[<b>Glazed</b> stoneware]]></description><g:color>Red</g:color>
 <g:shipping><g:price>4.00 USD</g:price></g:shipping><g:price>USD 11.00</g:price>
 <g:sale_price>9.50 USD</g:sale_price><g:availability>in_stock</g:availability>
 <g:image_link>https://a.example/mug-01.jpg</g:image_link></item>
<item><g:id>m-b</g:id><g:item_group_id>mug</g:item_group_id><g:title>Mug</g:title>
 <g:price>12.00 USD</g:price><g:color>Blue</g:color><g:availability>out_of_stock</g:availability>
 <g:additional_image_link>https://a.example/mug-02.jpg</g:additional_image_link></item>
<item><g:id>lamp</g:id><title>Lamp</title><g:price>1,299.00 USD</g:price>
 <g:availability>in_stock</g:availability>
 <g:image_link>https://a.example/lamp-01.jpg</g:image_link></item>
</channel></rss>""",
}


def written(folder, text):
    (folder / "feed").write_text(text)
    return folder / "feed"


def ids(hits):
    return [hit.product["id"] for hit in hits if hit.product]


@pytest.mark.parametrize("kind", FEEDS)
def test_every_format_gives_the_same_shop(kind, index, photos, sketch, tmp_path):
    changes = index.update(photos, products=written(tmp_path, FEEDS[kind]))
    report, hits = changes.feed, index.search(sketch, 99)
    assert (changes.encoded, report.products, report.variants) == (0, 2, 3)
    assert (report.matched_photos, report.unmatched) == (3, {})
    found = {h.product["id"]: (h.product["title"], h.product["price"]) for h in hits if h.product}
    assert found == {"mug": ("Mug", 9.5), "lamp": ("Lamp", 1299)}
    assert len(hits) == 19 - report.unpublished
    assert ("vases/vase-01.jpg" in paths(hits)) == kind.startswith("google")
    assert ids(index.search(text="glaze")) == ["mug"]
    (blue,) = index.search(sketch, where=["color=blue", "availability=out of stock"])
    assert blue.product["price"] == 12
    assert not index.search(sketch, where=["color=blue", "price<10"])
    assert not index.fields().get("cost", {}).get("shown")
    assert index.update(photos).photos == 20 - report.unpublished


def test_the_real_exports(data):
    feed = read_feed(data / "luma" / "magento-export.csv")
    kind, items = feed.format, feed.products
    assert (kind, len(items), sum(len(item.offers) for item in items)) == ("Magento", 147, 1847)
    feed = read_feed(data / "feeds" / "shopify-apparel.csv")
    kind, items = feed.format, feed.products
    assert (kind, len(items), items[0].link) == ("Shopify", 20, "/products/ocean-blue-shirt")


@pytest.mark.parametrize(
    ("text", "amount", "currency"),
    [
        ("1.299,00 €", 1299, "€"),
        ("USD 15.00", 15, "USD"),
        ("$1,299.5", 1299.5, "$"),
        ("1 299,90 kr", 1299.9, "kr"),
        ("CHF 1'299.-", 1299, "CHF"),
        ("¥1,299", 1299, "¥"),
        ("1.299 KWD", 1.299, "KWD"),
        ("Rs. 1,23,456.00", 123456, "Rs"),
        ("9.50E+00", 9.5, None),
        ("0,299", 0.299, None),
        ("52.000000", 52, None),
        ("1,299,000", 1299000, None),
    ],
)
def test_prices_as_people_write_them(text, amount, currency):
    assert price_of(text) == (amount, currency)


@pytest.mark.parametrize(
    "text", ["1,299", "$1.299", "10-20", "-5", "1.2.3", "1e3", "#DIV/0!", "5k", "12,34,5"]
)
def test_an_ambiguous_price_is_refused_and_changes_nothing(text, shop, photos, tmp_path):
    with pytest.raises(InputError, match=r"row 2: .*price"):
        shop.update(photos, products=written(tmp_path, f'id,title,price\n1,Mug,"{text}"\n'))
    assert shop.info()["products"] == 20


@given(
    st.integers(0, 10**9),
    st.sampled_from([",.", ".,", " ,", "'."]),
    st.sampled_from(["{} €", "${}"]),
)
def test_any_price_with_cents_reads_back(cents, marks, layout):
    text = layout.format(f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks)))
    assert price_of(text).amount == cents / 100
    assert price_of(f"1{marks[0]}299", decimal_mark([text])).amount == 1299


@given(st.sampled_from(sorted(FEEDS)), st.integers(0, 900), st.text('",;\t\n<>&=|\0x1', max_size=6))
def test_a_mangled_feed_is_read_or_refused(tmp_path_factory, kind, position, junk):
    text = FEEDS[kind][:position] + junk + FEEDS[kind][position + 3 :]
    file = written(tmp_path_factory.mktemp("feed"), text)
    try:
        assert all(item.id for item in read_feed(file).products)
    except InputError as error:
        assert str(file) in str(error)


def test_xml_with_entities_or_great_depth_is_refused(tmp_path):
    for text in ('<!DOCTYPE r [<!ENTITY a "b">]><rss>&a;</rss>', "<a>" * 99 + "</a>" * 99):
        with pytest.raises(InputError, match=r"entities|nested"):
            read_feed(written(tmp_path, text))


def test_a_name_that_could_be_two_pictures_matches_neither():
    files = [
        Path(f"/p/{name}") for name in ("1/main.jpg", "2/main.jpg", "a/x.jpg", "Cafe\u0301 1.JPG")
    ]
    names = ["http://s/2/main.jpg", "main.jpg", "http://s/a/x.jpg", "http://s/b/x.jpg"]
    found = pictures.Files(files).match([*names, "http://s/caf%C3%A9%201.webp"])
    assert found == {
        names[0]: files[1],
        names[2]: files[2],
        "http://s/caf%C3%A9%201.webp": files[3],
    }


def test_pictures_are_downloaded_once_with_retries_and_limits(demo, sketch, tmp_path, monkeypatch):
    served, asked = {f"/{file.name}": file.read_bytes() for file in demo.glob("photos/t*/*")}, []
    served |= {"/page.jpg": b"<html>Not found</html>", "/huge.jpg": bytes(2**20)}

    class Pictures(BaseHTTPRequestHandler):
        def do_GET(self):
            body = served.get(self.path)
            status = (
                304 if self.headers["if-none-match"] == str(hash(body)) else 200 if body else 404
            )
            asked.append((self.path, status := 429 if not asked else status))
            self.send_response(status)
            self.send_header("etag", str(hash(body)))
            self.end_headers()
            self.wfile.write(body if status == 200 else b"")

    monkeypatch.setattr(fetching, "MOST_BYTES", 2**19)
    index = Index(tmp_path / "index")
    (tmp_path / "empty").mkdir()
    with site(Pictures) as url:
        links = [url + name for name in (*served, "/gone.jpg")] + ["file:///none/x.jpg"]
        rows = [f"{n},Teapot,{link},5" for n, link in enumerate(links)]
        feed = written(tmp_path, "\n".join(["id,title,image_link,price", *rows]))
        first = index.update(tmp_path / "empty", products=feed)
        assert (first.encoded, len(ids(index.search(sketch)))) == (4, 4)
        reasons = " ".join(first.feed.unmatched.values())
        assert all(why in reasons for why in ("not a picture", "limit", "404", "no one file"))
        feed.write_text(feed.read_text().replace(",5", ",6"))
        assert index.update(tmp_path / "empty", products=feed).encoded == 0
        assert [status for path, status in asked[-7:] if "teapot" in path] == [304] * 4
        assert index.search(sketch)[0].product["price"] == 6
        served["/teapot-01.jpg"] = (demo / "photos/mugs/mug-01.jpg").read_bytes()
        assert index.update(tmp_path / "empty", products=feed).encoded == 1
    assert index.update(tmp_path / "empty", products=feed).feed.matched_photos == 4
    assert index.update(tmp_path / "empty").photos == 4


def test_the_command_reports_and_links_are_web_addresses(home, photos, tmp_path):
    rows = ["1,A,mug-01.jpg,javascript:alert(1)", "2,B,mug-02.jpg,/b", "3,C,nowhere.jpg,"]
    feed = written(tmp_path, "\n".join(["id,title,image_link,link", *rows]))
    done = cli(
        "index", photos, "--index", home, "--products", feed, "--shop-url", "https://s.example"
    )
    assert "3 products" in done.stdout and "2 photos matched, 18 in no row" in done.stdout
    assert "nowhere.jpg" in done.stderr
    (photos / "mugs/mug-02.jpg").rename(photos / "renamed.jpg")
    Index(home).update(photos)
    links = {hit.product["id"]: hit.product["link"] for hit in Index(home).search(where="product")}
    assert links == {"1": None, "2": "https://s.example/b"}


@pytest.mark.parametrize(
    ("sale", "start", "end", "price"),
    [
        ("5", "12/13/2999 0:00", "", 20),
        ("5", "01.12.2999 00:00", "", 20),
        ("5", "12/1/2001", "12/31/2999", 5),
        ("5", "1/12/2001", "31/12/2999", 5),
        ("5", "", "2001-12-31", 20),
        ("0.00", "", "", 20),
        ("N/A", "", "", 20),
        ("25", "", "", 20),
    ],
)
def test_a_sale_counts_if_it_is_on_and_lower(sale, start, end, price, index, photos, tmp_path):
    header = "Name,Regular price,Images,Sale price,Date sale price starts,Date sale price ends"
    feed = written(tmp_path, f"{header}\nMug,20,mug-01.jpg,{sale},{start},{end}")
    index.update(photos, products=feed)
    assert [hit.product["price"] for hit in index.search(where="product")] == [price]


def test_a_sale_date_is_refused_if_its_readings_disagree(monkeypatch):
    monkeypatch.setattr(sales, "time", SimpleNamespace(time=datetime(2030, 6, 21).timestamp))
    for start, end in (("", "2/11/2030"), ("", "7/8/2030"), ("1/2/2031", "")):
        with pytest.raises(InputError, match=r"row 7: .* day or the month first"):
            sales.read_sale(7, "5", start, end)
    with pytest.raises(InputError, match="cannot be read"):
        sales.read_sale(7, "5", "47000", "")
    sale = sales.read_sale(7, "5", "", "11/2/30, 1:30 PM", month_first=True)
    assert sale.until == datetime(2030, 11, 2, 13, 30).timestamp()
    assert sales.read_sale(7, "5", "1/2/2030", "9999-12-31").since < sale.until


@pytest.mark.parametrize(
    ("first", "second", "title"),
    [
        ("Women's Black Boot", "Women's Brown Boot", "Women's Boot"),
        ("Red Leather Boot", "Blue Leather Boot", "Leather Boot"),
        ("Mug in Red (S)", "Mug in Sky Blue (M)", "Mug"),
        ("Ruby", "Sapphire", "Ruby"),
    ],
)
def test_a_product_has_the_title_that_its_variants_share(first, second, title, tmp_path):
    feed = written(tmp_path, f"id,item_group_id,title\n1,g,{first}\n2,g,{second}")
    assert [item.title for item in read_feed(feed).products] == [title]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('id,title,image_link\n1,"Tall boot,a.jpg\n2,14" boot,b.jpg', "never closed"),
        ('id,title,image_link\n1,"Tall boot,a.jpg\n2,Boot 14",b.jpg', "lines 2 to 3"),
        ('id\ttitle\tprice\n1\tMug\t"12', "never closed"),
        ("Type,Name,Published,Regular price,Parent\nvariation,A,1,5,a", "only variations"),
        ("Handle,Title,Variant Price,Image Src\nmug,,5,a.jpg", "no row has a title"),
        ("id,title\n1.2E+12,Mug\n1.2E+12,Lamp", "rows 2 and 3 have the id"),
        ("Handle,Title,Published,Image Src\nmug,Mug,perhaps,a.jpg", "TRUE or FALSE"),
        ("PK\x03\x04", "workbook"),
    ],
)
def test_a_feed_that_would_be_misread_is_refused(text, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        read_feed(written(tmp_path, text))


@pytest.mark.parametrize("fifth", ['Boot 14"', '14" boot', "Boot", '"Boot', '"Big" or "tall"'])
def test_stray_quotes_in_a_tab_separated_feed_are_text(fifth, tmp_path):
    titles = ['"Tall boot', "B", "C", "D", fifth, "F", '"G, ""the"" one"', "H"]
    rows = [f"{n}\t{title}\t{n}.jpg\t{n}.50\n" for n, title in enumerate(titles)]
    feed = read_feed(written(tmp_path, "id\ttitle\timage_link\tprice\n" + "".join(rows)))
    titles[6] = 'G, "the" one'
    assert [(p.title, p.offers[0].payable.amount) for p in feed.products] == [
        (title, n + 0.5) for n, title in enumerate(titles)
    ]


def test_a_spreadsheets_own_language_and_repeated_picture_columns(tmp_path):
    text = "Handle;Title;Published;Image Src\na;A;WAHR;a.jpg\nb;B;FALSCH;b.jpg"
    assert [item.published for item in read_feed(written(tmp_path, text)).products] == [True, False]
    text = "id,image_link,additional_image_link,additional_image_link\n1,a.jpg,b.jpg,c.jpg"
    assert read_feed(written(tmp_path, text)).products[0].all_pictures() == [
        "a.jpg",
        "b.jpg",
        "c.jpg",
    ]


def test_one_file_is_not_two_products_pictures():
    files = [Path(f"/p/{name}.jpg") for name in ("rug-120x180", "boot", "mug")]
    names = ["rug-120x180.jpg", "rug-80x300.jpg", "boot.jpg?id=2", "boot.jpg?id=5"]
    names = [f"http://s/{name}" for name in (*names, "mug.jpg?v=1", "mug_925x.jpg?width=9")]
    found = pictures.Files(files).match(names)
    assert found == {names[0]: files[0], names[4]: files[2], names[5]: files[2]}


def test_a_colour_word_shows_that_variant_and_facets_count_what_can_be_found(
    index, photos, tmp_path
):
    index.update(
        photos, products=written(tmp_path, FEEDS["google table"] + "x\t\tX\t\t\t\t\tPink\n")
    )
    assert paths(index.search(text="red mug", where="product")) == ["mugs/mug-01.jpg"]
    assert paths(index.search(text="blue mug"))[0] == "mugs/mug-02.jpg"
    assert paths(index.search(text="blue mug", where="price<10")) == ["mugs/mug-01.jpg"]
    assert index.fields()["color"]["values"] == ["Red", "Blue"]


@pytest.mark.parametrize(
    "text", ["price<50 and color=red", "color=red,price<50", "price<50;x=y", "price<50 or less"]
)
def test_no_part_of_a_condition_is_dropped(text, shop):
    with pytest.raises(InputError, match=r"several conditions|needs a number"):
        shop.search(where=text)
