"""A product's texts in each store view or language."""

import json

import pytest
from helpers import cli, sql

from sketchspace.errors import InputError

MAGENTO = """\
sku,store_view_code,name,description,price,base_image,url_key
mug,,Mug,Glazed stoneware,9,mug-01.jpg,mug
mug,de_CH,Chacheli,,,,
mug,german,Becher,Für heiße Getränke aus Häusern,,,becher
mug,fr,,Grès émaillé,12,,
lamp,,Lamp,A gift,30,lamp-01.jpg,lamp
"""
SHOPIFY = """\
Handle,Title,Variant SKU,Variant Barcode,Variant Price,Image Src
mug,Mug,M-1,'0012345678905,9,mug-01.jpg
lamp,Lamp,L-1,,30,lamp-01.jpg
"""
TRANSLATIONS = {
    "table": "id;title;description;link\nmug;Becher;Steinzeug;/de/products/becher\n",
    "by variant": "id,title,description,link\nM-1,Becher,Steinzeug,/de/products/becher\n",
    "shopify": """\
Type,Identification,Field,Locale,Market,Status,Default content,Translated content
PRODUCT,'1,title,de,,,Mug,Becher
PRODUCT,'1,title,de,Austria,,Mug,Häferl
PRODUCT,'1,title,fr,,,Mug,Tasse
PRODUCT,'1,body_html,de,,,,<p>Steinzeug</p>
PRODUCT,'1,handle,de,,,mug,becher
COLLECTION,'1,title,de,,,Mugs,Alle
PRODUCT,'2,title,de,,,Lamp,
PRODUCT,'2,handle,de,,,lamp,
""",
}


def written(path, text):
    path.write_text(text, encoding="utf-8")
    return path


def shown(index, text, lang=None):
    hits = index.search(text=text, lang=lang, details=False)
    return [(hit.product["title"], hit.product["link"]) for hit in hits]


def test_store_views_are_languages(index, home, tmp_path):
    feed = written(tmp_path / "feed.csv", MAGENTO)
    assert index.update(products=feed).feed.languages == {"de-ch": 1, "german": 1, "fr": 1}
    assert shown(index, "gres", "fr-CA") == shown(index, "mug", "ja") == [("Mug", "/mug.html")]
    assert shown(index, "becher") == shown(index, "gres", "german") == []
    cli("index", "--index", home, "--products", feed, "--language", "de=german", "--language", "en")
    index.update(products=feed)
    assert index.info()["languages"] == ["de", "de-ch", "en", "fr"]
    becher = [("Becher", "/becher.html?___store=german")]
    assert shown(index, "haus", "de-AT") == shown(index, "stoneware", "DE") == becher
    assert shown(index, "mug", "de-CH") == [("Chacheli", "/mug.html")]
    assert shown(index, "eine lampe", "de") == [("Lamp", "/lamp.html")]
    assert index.similar(product="lamp", lang="de")[0].product["title"] == "Becher"
    done = cli("search", "--index", home, "--text", "becher", "--lang", "de", "--json")
    assert json.loads(done.stdout)["results"][0]["product"]["title"] == "Becher"
    sql(home / "catalog.sqlite", "UPDATE state SET value = '' WHERE key = 'languages'")
    index.update()
    assert shown(index, "mug", "de") == [("Mug", "/mug.html")]


def test_the_feeds_own_language_chooses_its_grammar(index, tmp_path):
    feed = written(tmp_path / "feed.csv", "id,title,image_link\n1,Cheval à bascule,mug-01.jpg\n")
    index.update(products=feed)
    assert shown(index, "chevaux") == []
    index.update(products=feed, languages={"fr": None})
    assert shown(index, "chevaux") == [("Cheval à bascule", None)]


@pytest.mark.parametrize("kind", TRANSLATIONS)
def test_a_file_of_translations_is_read_with_every_feed(kind, index, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    feed, file = written(tmp_path / "feed.csv", SHOPIFY), tmp_path / "de.csv"
    written(file, TRANSLATIONS[kind])
    index.update(products=feed, languages={"de": "de.csv"}, shop_url="https://shop.example")
    for text in ("steinzeug", "12345678905"):
        assert shown(index, text, "de") == [("Becher", "https://shop.example/de/products/becher")]
    monkeypatch.chdir(tmp_path.parent)
    written(file, TRANSLATIONS[kind].replace("Becher", "Krug"))
    index.update(products=feed)
    assert [shown(index, text, "de")[0][0] for text in ("mug", "lamp")] == ["Krug", "Lamp"]
    file.unlink()
    with pytest.raises(InputError, match="is no file"):
        index.update(products=feed)
    assert shown(index, "krug", "de")
    index.update(products=feed, languages={})
    assert (shown(index, "krug", "de"), index.info()["languages"]) == ([], [])


def test_mistakes_change_nothing(index, tmp_path):
    feed = written(tmp_path / "feed.csv", MAGENTO)
    strangers = written(tmp_path / "de.csv", "id,title\nvase,Vase\n")
    for languages, complaint in (
        ({"de": "deutsch"}, "The store views are de-ch, fr, german"),
        ({"de": strangers}, "for none of the feed's products"),
        ({"de.csv": None}, "a tag such as de"),
        ({"de": None, "en": None}, "cannot be in both"),
        (7, "must be a dictionary"),
    ):
        with pytest.raises(InputError, match=complaint):
            index.update(products=feed, languages=languages)
    with pytest.raises(InputError, match="give --products too"):
        index.update(languages={"de": strangers})
    assert index.info()["products"] == 0
