"""What each maker's export means, and the same export after a spreadsheet has had it."""

import csv
from datetime import datetime
from types import SimpleNamespace

import pytest

from sketchspace.errors import InputError
from sketchspace.shop.feeds import sales
from sketchspace.shop.feeds.reading import read_feed
from sketchspace.shop.feeds.translations import translate


@pytest.fixture
def read(tmp_path):
    """The published products by id, from a text or from rows of cells by heading."""

    def read(*rows):
        with (tmp_path / "feed").open("w", newline="", encoding="utf-8") as file:
            if isinstance(rows[0], str):
                file.write(rows[0])
            else:
                writer = csv.DictWriter(file, list({name: 0 for row in rows for name in row}))
                writer.writeheader()
                writer.writerows(rows)
        return {item.id: item for item in read_feed(tmp_path / "feed").products if item.published}

    return read


def magento(sku, **cells):
    return {"sku": sku, "name": sku, "product_online": 1} | cells


def prices(item, day="2030-06-21 12:00", view=""):
    when = datetime.fromisoformat(day).timestamp()
    return [o.payable and o.payable.amount for o in item.offers if o.holds(when, view)]


def stock(item):
    return [state for offer in item.offers for state in offer.fields["availability"]]


TABLES = [
    "id,title,image link,price,availability,quantity\na,Mug,a.jpg,5,{},3\n",
    "SKU,Name,Images,Regular price,In stock?,Stock\na,Mug,a.jpg,5,{},3\n",
    "Name,SKU,Images,Regular price,In stock?,Stock\nMug,a,a.jpg,5,{},3\n",
    "sku,name,base_image,price,is_in_stock,qty\na,Mug,a.jpg,5,{},3\n",
    "Handle,Title,Image Src,Variant Price,Published,Variant Grams\na,Mug,a.jpg,5,{},3\n",
]


@pytest.mark.parametrize("table", TABLES)
def test_totals_and_odd_spaces_change_nothing(table, read):
    clean = read(table.format(1))
    assert prices(clean["a"]) == [5]
    assert read(table.format(1) + 'Total,,,"1,234",1,3\n') == clean
    for space in ("\xa0", "\u202f", "  ", " \u200b"):
        assert read(table.format(1).replace(" ", space)) == clean


@pytest.mark.parametrize("table", TABLES[:4])
def test_stock_in_peoples_words(table, read, caplog):
    for state, words in {
        "in_stock": ["In Stock", "TRUE", "1.0", "12", "Auf Lager", "https://schema.org/InStock"],
        "out_of_stock": [
            "Sold out",
            "Out of Stock",
            "Nicht auf Lager",
            "0.00",
            "FALSE",
            "No",
            "-1",
            "ÉPUISÉ",
        ],
        "backorder": ["On backorder"],
    }.items():
        assert {stock(read(table.format(word))["a"])[0] for word in words} == {state}
    assert not caplog.text
    with pytest.raises(InputError, match="row 2: the stock 'Ask' is not understood; write one of"):
        read(table.format("Ask"))


def test_shopify_without_quantities_and_with_metafields(read):
    first = {
        "Handle": "a",
        "Title": "A",
        "Variant Price": 5,
        "Variant Inventory Tracker": "shopify",
    }
    first["Farbe (product.metafields.shopify.color-pattern)"] = "red; blue"
    first["product.metafields.custom.care"] = "Wash cold, dry flat"
    with pytest.raises(InputError, match=r"row 2: .* no quantity .* Variant Inventory Qty"):
        read(first)
    first["Variant Inventory Policy"] = "continue"
    item = read(first, {"Handle": "a", "Variant Price": 6})["a"]
    assert stock(item) == ["in_stock", "in_stock"]
    assert item.fields == {"color": ["red", "blue"], "care": ["Wash cold, dry flat"]}


def test_magentos_visibility_in_any_language(read):
    shown = ["Catalog, Search", "Search", "Katalog, Suche", "Rechercher", "カタログ、検索", "4"]
    hidden = ["Not Visible Individually", "Catalog", "1", "Einzeln nicht sichtbar", "Katalog"]
    assert list(read(*(magento(v, visibility=v) for v in shown + hidden))) == shown
    assert list(read(magento("a", visibility="Hledat"))) == ["a"]
    with pytest.raises(InputError, match="row 2: the visibility 'Leita' is not understood"):
        read(magento("a", visibility="Leita"))
    labels = ["Vörulisti, Leita", "Leita", "Vörulisti", "Ekki sýnilegt"]
    rows = [magento(label, visibility=label) for label in labels]
    rows[0]["configurable_variations"] = "sku=Ekki sýnilegt,size=S"
    assert list(read(*rows)) == labels[:2]
    rows = [magento("a", product_websites="base"), magento("b"), magento("a", store_view_code="de")]
    assert list(read(*rows)) == ["a"]


@pytest.mark.parametrize(
    "text",
    [
        "SKU,Name,Regular price,Published\na,A,5,1\nb,B,5,\nc,C,5\n",
        "SKU,Name,Regular price,Type\na,A,5,simple\nb,B,5,variation\n",
        "sku,name,product_online\na,A,1\nb,B,\nc,C\n",
        "Handle,Title,Image Src,Status\na,A,a.jpg,active\nb,B,b.jpg,\nc,,c.jpg,\n",
        "Handle,Title,Image Src,Published\na,A,a.jpg,TRUE\nb,B,b.jpg,\n",
    ],
)
def test_what_is_not_known_to_be_published_is_not(text, read):
    assert list(read(text)) == ["a"]


def test_another_languages_feed_has_its_own_prices_and_range(read, tmp_path):
    header = "id,item_group_id,title,price,color,image_link\n"
    own = header + "s,mug,Mug,5 USD,Red,s.jpg\nm,mug,Mug,6 USD,Blue,m.jpg\nx,,Lamp,9 USD,,x.jpg\n"
    (tmp_path / "de.csv").write_text(header + "s,mug,Becher,4 EUR,Rot,de.jpg\n")
    (tmp_path / "fr.csv").write_text("id,title,price\nmug,Tasse,7 EUR\n")
    found = read(own)
    translate(list(found.values()), {tag: str(tmp_path / f"{tag}.csv") for tag in ("de", "fr")})
    assert {sku: [prices(p, view=v) for v in ("", "de", "fr")] for sku, p in found.items()} == {
        "mug": [[5, 6], [4], [7, 7]],
        "x": [[9], [], [9]],
    }
    (german,) = (offer for offer in found["mug"].offers if offer.holds(0, "de"))
    assert (german.payable.currency, german.fields["color"]) == ("EUR", ["Red"])
    assert found["mug"].all_pictures() == ["s.jpg", "m.jpg"]


def test_magentos_children(read):
    found = read(
        magento("own", price=5, visibility="Catalog, Search", base_image="own.jpg"),
        magento("part", price=7, visibility="Not Visible Individually"),
        magento("off", price=1, product_online=2, base_image="off.jpg"),
        magento("all", configurable_variations="sku=own,size=S|sku=part,size=M|sku=off,size=L"),
        magento("set", associated_skus="own=1.0000,part=0.0000,off=1.0000"),
        magento("shy", additional_images="a.jpg,b.jpg", hide_from_product_page="b.jpg"),
    )
    assert list(found) == ["own", "all", "set", "shy"]
    assert prices(found["all"]) == prices(found["set"]) == [5, 7]
    assert (found["all"].all_pictures(), found["all"].hidden_pictures) == (["own.jpg"], ["off.jpg"])
    assert (found["shy"].all_pictures(), found["shy"].hidden_pictures) == (["a.jpg"], ["b.jpg"])


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ({"bundle_price_type": "dynamic", "price": 999}, [16, 30 + 8 + 30]),
        ({"bundle_price_type": "dynamic", "special_price": 50}, [8, 34]),
        ({"bundle_price_type": "fixed", "price": 200, "special_price": 80}, [161.6, 183.2]),
        ({"price": 200, "special_price": 80, "bundle_values": ""}, [160]),
        ({"bundle_values": "name=A,type=radio,required=1,sku=gone"}, [None]),
    ],
)
def test_a_bundles_price_comes_from_its_parts(cells, expected, read):
    parts = [
        "name=Ball,type=radio,required=1,sku=a,price=1.0000,default_qty=2.0000,price_type=fixed",
        "name=Ball,type=radio,required=1,sku=b,price=10,default_qty=1,price_type=percent",
        "name=More,type=checkbox,required=0,sku=a,price=4,default_qty=1,price_type=fixed",
        "name=More,type=checkbox,required=0,sku=b,price=5,default_qty=1,price_type=fixed",
    ]
    kit = magento("kit", product_type="bundle", bundle_values="|".join(parts)) | cells
    found = read(kit, magento("a", price=10, special_price=8), magento("b", price=30))
    assert prices(found["kit"]) == expected


@pytest.mark.parametrize(
    ("end", "created", "price"),
    [
        ("02/11/2030", "25/01/2029, 10:00", 5),
        ("2/11/30", "1/25/29, 10:00 AM", 9),
        ("02.11.30", "", 5),
        ("02-11-30 00:00", "", 5),
        ("2030. 11. 02.", "", 5),
        ("2030-06-21 00:00:00", "", 5),
        ("2/11/30", "1/2/29", None),
    ],
)
def test_magentos_dates_follow_the_admins_locale(end, created, price, read, monkeypatch):
    monkeypatch.setattr(sales, "time", SimpleNamespace(time=datetime(2030, 1, 1).timestamp))
    row = magento("a", price=9, special_price=5, special_price_to_date=end, created_at=created)
    if price:
        assert prices(read(row)["a"]) == [price]
    else:
        with pytest.raises(InputError, match="day or the month first"):
            read(row)


def test_a_dated_sale_is_three_offers_also_in_groups_and_bundles(read):
    dates = {"special_price_from_date": "2030-06-01", "special_price_to_date": "2030-06-30"}
    parts = "name=A,type=radio,required=1,sku=a,default_qty=2"
    found = read(
        magento("a", price=10, special_price=8, **dates),
        magento("set", associated_skus="a=1"),
        magento("kit", bundle_values=parts, bundle_price_type="dynamic", special_price=50)
        | {"special_price_from_date": "2030-06-30"},
    )
    days = ["2030-05-31 23:59", "2030-06-01", "2030-06-30 23:59", "2030-07-01"]
    for sku, amounts in {
        "a": [10, 8, 8, 10],
        "set": [10, 8, 8, 10],
        "kit": [20, 16, 8, 10],
    }.items():
        assert [prices(found[sku], day) for day in days] == [[amount] for amount in amounts]
        assert found[sku].variant_count == 1


def test_a_store_view_has_its_own_offers(read):
    found = read(
        magento("s", price=5, visibility="Not Visible Individually"),
        magento("m", price=6, visibility="Not Visible Individually"),
        magento("shirt", configurable_variations="sku=s,size=S|sku=m,size=M"),
        *(magento(sku, price=9) for sku in ("off", "hidden", "same")),
        magento("local", price=3, product_online=2),
        {"sku": "s", "store_view_code": "german", "product_online": 2},
        {"sku": "m", "store_view_code": "german", "price": 7},
        {"sku": "off", "store_view_code": "german", "product_online": 2},
        {"sku": "hidden", "store_view_code": "fr", "visibility": "Not Visible Individually"},
        {"sku": "local", "store_view_code": "fr", "product_online": 1},
        magento("lone", price=4, store_view_code="fr"),
    )
    translate(list(found.values()), {"de": "german"})
    assert {sku: [prices(p, view=v) for v in ("", "de", "fr")] for sku, p in found.items()} == {
        "shirt": [[5, 6], [7], [5, 6]],
        "off": [[9], [], [9]],
        "hidden": [[9], [9], []],
        "same": [[9], [9], [9]],
        "local": [[], [], [3]],
        "lone": [[], [], [4]],
    }
    assert [product.variant_count for product in found.values()] == [2, 1, 1, 1, 1, 1]


def test_woocommerces_kinds_and_visibility(read, caplog):
    found = read("""\
ID,Type,SKU,Name,Published,Visibility in catalog,Regular price,Parent,Grouped products
1,variable-subscription,box,Box,1,visible,,,
2,"subscription_variation, virtual",,Box - S,1,visible,9,box,
3,subscription_variation,,Box - L,TRUE,visible,19,id:1,
4,simple,cup,Cup,1,search,4,,
5,simple,lid,Lid,1,hidden,2,,
6,simple,jug,Jug,1,catalog,6,,
7,simple,pot,Pot,2,visible,1,,
8,grouped,set,Set,1,visible,,,"cup, id:5, pot"
9,variation,,Secret - S,1,visible,3,secret,
""")
    expected = {"box": [9, 19], "cup": [4], "set": [4, 2]}
    assert {sku: prices(item) for sku, item in found.items()} == expected
    assert "Row 10 is a variation of a product that the feed lacks" in caplog.text


@pytest.mark.parametrize(
    ("cells", "names"),
    [
        ('"Home > Pots, Pans & Lids",', ["Home", "Pots, Pans & Lids"]),
        ('"Food, Drink > Tea",', ["Food, Drink", "Tea"]),
        ('Sale,"Home > Pots, Pans > Woks"', ["Sale", "Home", "Pots, Pans", "Woks"]),
    ],
)
def test_googles_repeated_columns_and_commas(cells, names, read):
    text = (
        f"id,title,product_highlight,product_highlight,product_type,product_type\n1,A,x,y,{cells}"
    )
    fields = read(text)["1"].offers[0].fields
    assert fields["product_highlight"] == ["x", "y"]
    assert [name for name in fields["product_type"] if ">" not in name] == names


def test_a_comma_in_one_cell_or_element_of_product_type(read):
    xml = "<rss><item><id>1</id><title>A</title><product_type>{}</product_type></item></rss>"
    fields = read(xml.format("A > B, C > D"))["1"].offers[0].fields
    assert fields["product_type"] == ["A > B, C > D", "A", "B, C", "D"]
    for cell, names in (("A > B, C", {"A", "B, C"}), ("A > B, C > D", {*"ABCD"})):
        fields = read({"id": 1, "title": "A", "product_type": cell})["1"].offers[0].fields
        assert {name for name in fields["product_type"] if ">" not in name} == names


@pytest.mark.parametrize(
    "text",
    [
        'id\tstructured_title\n1\ttrained_algorithmic_media:"Mug: tall"\n',
        "id\ttitle\tstructured_title(digital_source_type:content)\n1\t\t:Mug: tall\n",
        "id\ttitle\tstructured_title\n1\tMug: tall\tdefault:Cup\n",
        """<rss xmlns:g="http://base.google.com/ns/1.0"><item><g:id>1</g:id><g:structured_title>
        <g:digital_source_type>default</g:digital_source_type><g:content>
        Mug: tall</g:content></g:structured_title></item></rss>""",
    ],
)
def test_googles_structured_title(text, read):
    assert read(text)["1"].title == "Mug: tall"
