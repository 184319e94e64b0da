"""Words as shoppers type them."""

import csv
import shutil

import pytest
from helpers import cli, paths, sql
from hypothesis import given
from hypothesis import strategies as st

from sketchspace import Index
from sketchspace.errors import InputError, NotFoundError
from sketchspace.features import words
from sketchspace.store.caches import text_cache
from sketchspace.store.catalog.catalog import reading

COLUMNS = ("id", "item_group_id", "title", "description", "product_type", "color", "size", "gtin")
ROWS = [
    ("MJ-1-S", "mj", "Summit Shell", "For wind.", "Men > Jackets", "Gray", "S", "0012345678905"),
    ("MJ-1-XL", "mj", "Summit Shell", "For wind.", "Men > Jackets", "Gray Café", "XL", ""),
    ("wj", "", "Jacket Jade", "A jacket cut like a men's jacket.", "Women > Jackets", "Blue"),
    ("mp", "", "Men's Track Pants", "", "Men > Pants", "Black"),
    ("bag", "", "Leather Bag™", "Holds an iPhone15.", "Bags"),
    ("tee", "", "Plain T-Shirt", "", "Tops"),
    ("shirt", "", "Oxford Shirt", "", "Tops"),
    ("sweat", "", "Grey Sweatshirt", "", "Tops"),
    ("short", "", "Running Short", "", "Bottoms"),
    ("sofa", "", "Corner Sofa"),
    ("heels", "", "新款女士高跟鞋红色"),
    ("flats", "", "女士平底鞋"),
    ("bluse", "", "Weiße Bluse aus Crêpe", "Passt zur Jacke."),
    ("regen", "", "Grüne Regenjacke"),
    ("skirt", "", "レディーススカート"),
    ("coat", "", "ウールコート"),
    ("7", "", "Ёлочная игрушка Łódź"),
    ("hindi", "", "चमड़े के जूते"),
    ("thai", "", "รองเท้าผ้าใบสีขาว"),
    ("arabic", "", "حَقِيبَة أزرق"),
]


def write_feed(path, photos, rows=ROWS, price=10):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(("image_link", "price", "supplier", *COLUMNS))
        for n, (photo, row) in enumerate(zip(sorted(photos.glob("*/*")), rows, strict=False)):
            writer.writerow((photo.name, price + n, "Hushco", *row))
    return path


@pytest.fixture(scope="module")
def store(demo, tmp_path_factory):
    """Do not change it."""
    folder = tmp_path_factory.mktemp("words")
    (folder / "synonyms.txt").write_text("# Ours\nsofa, couch\nrunning gear => pants, short\n")
    index = Index(shutil.copytree(demo / "index", folder / "index"))
    feed = write_feed(folder / "feed.csv", demo / "photos")
    index.update(products=feed, synonyms=folder / "synonyms.txt")
    return index


def found(index, text, sketch=None, k=30, **options):
    return [hit.product["id"] for hit in index.search(sketch, k, text=text, **options)]


@pytest.mark.parametrize(
    ("text", "expected"),
    {
        "men's jacket": ["mj", "wj", "mp"],
        "jacket for a woman": ["wj", "mj"],
        "xl": ["mj"],
        "lether": ["bag"],
        "laether": ["bag"],
        "leat": ["bag"],
        "shirt": ["shirt", "tee", "sweat"],
        "shorts": ["short"],
        "tshirt": ["tee"],
        "sweat shirt": ["sweat", "shirt", "tee"],
        "trackpants": ["mp"],
        "iphone 15": ["bag"],
        "bag": ["bag"],
        "gray": ["sweat", "mj"],
        "GREY": ["sweat", "mj"],
        "mj1xl": ["mj"],
        "12345678905": ["mj"],
        "0 012345 678905": ["mj"],
        "7": ["7"],
        "sofa 7": ["sofa"],
        "couches": ["sofa"],
        "cuoch": ["sofa"],
        "running gear": ["mp", "short"],
        "pants": ["mp"],
        "高跟鞋": ["heels"],
        "红色高跟鞋": ["heels"],
        "鞋": ["flats", "heels"],
        "すかーと": ["skirt"],
        "ｽｶｰﾄ": ["skirt"],
        "weisse crepe": ["bluse"],
        "gruene": ["regen"],
        "jacke": ["regen", "bluse"],
        "елочная": ["7"],
        "lodz": ["7"],
        "जूते": ["hindi"],
        "जीत": [],
        "ผ้าใบ": ["thai"],
        "حقيبه ازرق": ["arabic"],
        "hushco": [],
        'title:" OR * NEAR(': [],
    }.items(),
)
def test_what_words_find(text, expected, store):
    assert found(store, text) == expected


def test_all_the_words_go_before_a_sketch_that_shows_something_else(store, demo):
    womens = demo / "sketches/bottle-03.ndjson"
    assert found(store, None, womens)[0] == "wj"
    assert found(store, "men's jacket", womens)[:2] == ["mj", "wj"]
    assert found(store, "men's jacket zzz", womens)[:2] == ["mj", "wj"]
    assert found(store, "jacket", womens)[:2] == ["wj", "mj"]
    assert found(store, "thing like no sofa", womens)[0] == "wj"


def test_picture_words_rank_behind_the_texts_and_are_spared_a_code(store, monkeypatch):
    """The sketch space stands in for the network's, with words that mean the women's jacket."""
    with store._searcher.opened() as (catalog, snapshot):
        vector = catalog.vectors.of_photo(catalog.photos.find("bottles/bottle-03.jpg").content)
        real, asked = snapshot.similarities, []
        monkeypatch.setattr(snapshot, "spaces", [*snapshot.spaces, "words"])
        monkeypatch.setattr(snapshot, "unread", lambda _: vector[1][0] > 9)
        monkeypatch.setattr(snapshot, "similarities", lambda c, _, p: real(c, "sketch", p))
    monkeypatch.setattr(words, "of_text", lambda _, text: asked.append(text) or vector[1][0])
    assert found(store, "zzz")[0] == "wj"
    assert found(store, "men's jacket")[:2] == ["mj", "wj"]
    assert (found(store, "MJ-1-XL")[0], asked) == ("mj", ["zzz", "men's jacket"])


def test_a_code_or_a_colour_shows_its_variant(store):
    for text, price in (("summit", 10), ("MJ-1-XL", 11), ("grey caffe", 11), ("grey shell", 10)):
        (hit,) = store.search(text=text, k=1)
        assert (hit.product["price"], hit.path) == (price, f"bottles/bottle-0{price - 9}.jpg")
        assert (hit.product["price_max"] == price) == (text != "summit")
        assert "codes" not in hit.product
    assert found(store, None, where="color=grey") == ["mj"]


def test_grey_is_gray_in_names_and_tags_too(index, photos, tmp_path):
    (photos / "mugs/mug-01.jpg").rename(photos / "gray cup.jpg")
    (tmp_path / "tags.csv").write_text("photo,tags\nlamps/lamp-01.jpg,grey\n")
    index.update(tags=tmp_path / "tags.csv")
    assert paths(index.search(text="grey")) == ["gray cup.jpg"]
    assert paths(index.search(where="tag=gray")) == ["lamps/lamp-01.jpg"]


@given(st.text(max_size=40), st.sampled_from(["sofa", "bluse", "高跟鞋"]))
def test_no_text_beside_a_word_loses_its_product(store, noise, word):
    assert set(found(store, word)) <= set(found(store, f"{word} {noise[:20]}"))
    assert len(hits := found(store, f"{noise}?")) == len(set(hits))


def test_similar_products_by_id_or_sku(store):
    by_photo = [hit.product["id"] for hit in store.similar("bottles/bottle-02.jpg", 30)]
    by_sku, by_id = (store.similar(product=name, k=30) for name in ("MJ-1-XL", "mj"))
    assert [hit.product["id"] for hit in by_sku] == by_photo
    assert (by_id, len(by_id)) == (store.similar("bottles/bottle-01.jpg", 30), 18)
    with pytest.raises(NotFoundError, match="no product 'summit'"):
        store.similar(product="summit")
    with pytest.raises(InputError, match="either"):
        store.similar()


def test_pages_of_equal_products_neither_overlap_nor_miss_any(index, photos, tmp_path):
    files = [file.name for file in sorted(photos.glob("*/*"))]
    rows = (f"{n},Mug,{files[-n % 20] * (n % 7 > 0)},{n}" for n in range(700))
    (tmp_path / "feed.csv").write_text("\n".join(["id,title,image_link,price", *rows]))
    index.update(products=tmp_path / "feed.csv")
    pages = [found(index, "mug", k=100, offset=offset) for offset in range(0, 700, 100)]
    assert sorted(int(n) for page in pages for n in page) == [n for n in range(700) if n % 7]
    assert found(index, "mug", where="price>697") == ["698", "699"]


def test_the_file_of_words_outlasts_new_prices_and_is_never_stale(
    index, home, photos, tmp_path, monkeypatch
):
    def update(rows=ROWS, price=10):
        index.update(products=write_feed(tmp_path / "feed.csv", photos, rows, price))
        with reading(home) as catalog:
            return home / catalog.state.text_files["items"]

    monkeypatch.setattr(text_cache, "DOCUMENTS_WORTH_A_FILE", 1)
    first = update()
    with monkeypatch.context() as patch:
        patch.setattr(text_cache, "_write", None)
        assert (update(price=50), found(index, "lether")) == (first, ["bag"])
    second = update([*ROWS[:4], ("bag", "", "Canvas Bag"), *ROWS[6:]])
    assert (found(index, "leather"), found(index, "canvas oxford")) == ([], ["bag", "shirt"])
    second.write_bytes(second.read_bytes()[:-99])
    assert found(Index(home), "canvas") == ["bag"]
    assert second.name in index.check()[0]
    index.update()
    assert index.check() == []


@pytest.mark.parametrize("release", ["formats-2", "formats-3"])
def test_an_earlier_index_answers_as_it_is(release, request, tmp_path):
    for name in ("whole", "damaged"):
        shutil.unpack_archive(request.path.parents[1] / f"stored/{release}.zip", tmp_path / name)
    index = Index(tmp_path / "whole/index")
    assert (found(index, "taepots"), index.check()) == (["teapot-01"], [])
    assert len(index.similar(product="mug-01")) == 4
    sql(tmp_path / "damaged/index/catalog.sqlite", "UPDATE product_texts SET body = 'x'")
    assert "5 bad rows in item_texts" in Index(tmp_path / "damaged/index").check()[0]


def test_the_owners_settings_are_kept_until_others_are_given(index, home, photos, tmp_path):
    (file := tmp_path / "synonyms.csv").write_text('"sofa";"couch";\r\n;;\r\n', "utf-8-sig")
    feed = write_feed(tmp_path / "feed.csv", photos)
    assert index.update(products=feed, search_fields="Supplier").feed.lacks_currency
    assert (found(index, "couch"), index.search(text="sofa")[0].product["currency"]) == ([], None)
    cli("index", "--index", home, "--synonyms", file, "--currency", "chf")
    assert not index.update(products=feed).feed.lacks_currency
    assert index.search(text="couch")[0].product["currency"] == "CHF"
    assert len(found(index, "hushco")) == 19
    for line in ("sofa couch", "sofa =>", "a => b => c"):
        file.write_text(f"tee, shirt\n{line}\n")
        with pytest.raises(InputError, match="line 2, must be like"):
            index.update(synonyms=file)
    with pytest.raises(InputError, match="three letters"):
        index.update(currency="$")
    assert found(index, "couch") == ["sofa"]
    index.update(synonyms="")
    assert found(index, "couch") == []


def test_descriptive_fields_are_searched_and_private_ones_are_not(index, photos, tmp_path):
    (feed := tmp_path / "feed.csv").write_text(
        "id,title,image_link,Style General,season,style_supplier,warehouse\n"
        "a,Lamp,lamps/lamp-01.jpg,Bauhaus,Autumn,Hushco,Leeds\nb,Mug,mugs/mug-01.jpg,,,,\n"
    )
    index.update(products=feed)
    words = ("bauhaus", "autumn", "hushco", "leeds")
    assert [found(index, word) for word in words] == [["a"], ["a"], [], []]
