"""One text search, for files' names and keywords as for products."""

import shutil

import pytest
from helpers import paths, sql, xmp

from sketchspace import Index
from sketchspace.store.caches import text_cache
from sketchspace.store.caches.text_index import _STEMMERS


def feed(folder, *titles):
    rows = (f"{n},{title},mug-0{n}.jpg\n" for n, title in enumerate(titles, start=1))
    (folder / "feed.csv").write_text("id,title,image_link\n" + "".join(rows))
    return folder / "feed.csv"


def test_a_librarys_words_are_found_in_any_form(index, photos):
    (photos / "vases/vase-01.jpg").rename(photos / "vases/Hiking trip.jpg")
    (photos / "lamps/lamp-01.xmp").write_bytes(xmp(0, "lampe dorée", caption="Grey boxes"))
    index.update()
    for text, expected in (
        ("hike", "vases/Hiking trip.jpg"),
        ("doré", "lamps/lamp-01.jpg"),
        ("gray box", "lamps/lamp-01.jpg"),
    ):
        assert paths(index.search(text=text)) == [expected]


@pytest.mark.parametrize("with_feed", [False, True])
def test_a_whole_file_name_comes_first(with_feed, index, photos, demo, sketch):
    for name in ("old mug-01", "mug-01 copy", "mug-0-1", "01-mug"):
        shutil.copy(photos / "teapots/teapot-01.jpg", photos / f"{name}.jpg")
    index.update(products=demo / "feed.csv" if with_feed else None)
    for file in sorted(photos.glob("**/*.jpg")):
        for query in ({}, {"sketch": sketch}):
            assert photos / index.search(text=file.name.upper(), **query)[0].path == file


def test_a_feed_leaves_names_searchable_but_not_for_visitors(index, photos, tmp_path):
    index.update(products=feed(tmp_path, "Beaker", "Cup"))
    assert sorted(paths(index.search(text="vases"))) == [
        f"vases/vase-0{n}.jpg" for n in range(1, 5)
    ]
    assert [hit.key for hit in index.search(text="beaker")] == ["1"]
    assert index.search(text="vases", details=False) == []


@pytest.mark.parametrize("typed", ["doré", "dorée", "DORÉES", "doree", "dore"])
def test_accents_go_after_stemming(typed, index, tmp_path):
    index.update(products=feed(tmp_path, "Tasse bleue", "Tasse dorée"), languages={"fr": None})
    assert [hit.key for hit in index.search(text=f"tasse {typed}", details=False)] == ["2", "1"]


def test_every_language_that_has_a_stemmer_can_be_searched(index, tmp_path):
    titles = feed(tmp_path, "çanta", "τσάντα", "حقيبة", "பை")
    index.update(products=titles, languages=dict.fromkeys(_STEMMERS, titles))
    for language in _STEMMERS:
        for key, word in enumerate(("çanta", "τσάντα", "حقيبة", "பை"), start=1):
            assert index.search(text=word, lang=language)[0].key == str(key)


def test_a_text_file_that_lags_behind_gives_no_stale_hit(index, home, photos, monkeypatch):
    monkeypatch.setattr(text_cache, "DOCUMENTS_WORTH_A_FILE", 1)
    monkeypatch.setattr(text_cache, "_MOST_STALE", 0.5)
    index.update()
    (file,) = home.glob("*.words")
    (photos / "vases/vase-01.jpg").rename(photos / "heron.jpg")
    index.update()
    assert list(home.glob("*.words")) == [file]
    assert len(sql(home / "catalog.sqlite", "SELECT * FROM stale_texts")) == 2
    assert paths(Index(home).search(text="heron")) == ["heron.jpg"]
    assert len(Index(home).search(text="vase")) == 3
    photos.joinpath("mugs").rename(photos / "cups"), photos.joinpath("lamps").rename(photos / "x")
    index.update()
    assert file not in list(home.glob("*.words")) and len(index.search(text="cups")) == 4
