"""What users stored with a released version opens whole, with the same numbers."""

import json
import shutil
from datetime import date
from pathlib import Path

import pytest
from helpers import sql

from sketchspace import Index, Model
from sketchspace.datasets import read_pairs
from sketchspace.index import SearchLog

SKETCH = "sketches/teapot-01.ndjson"


@pytest.fixture(
    params=sorted(Path(__file__).with_name("stored").glob("*.zip")), ids=lambda p: p.stem
)
def expected(request, tmp_path, monkeypatch):
    shutil.unpack_archive(request.param, tmp_path)
    monkeypatch.chdir(tmp_path)
    return json.loads(Path("expected.json").read_text())


def test_a_stored_index_searches_updates_and_exports(expected):
    index = Index("index")
    for _ in range(2):
        scores = {hit.path: hit.score for hit in index.search(SKETCH, tags="red")}
        assert scores == pytest.approx(expected["index"], abs=0.01)
        assert index.update("photos").encoded == 0
    index.export_pairs("exported")
    originals = [Path("photos", pair.path).read_bytes() for pair in index.pairs()]
    assert [pair.photo.read_bytes() for pair in read_pairs("exported")] == originals
    assert len(originals) == 2
    if "words" in expected:
        assert index.search(text="beaker", lang="de")[0].product["title"] == expected["words"]
    if "board" in expected:
        assert [pin.path for pin in index.boards.photos("Finds")] == expected["board"]
    if Path("added").exists():
        (item,) = Index("added").items("made>2029")
        assert (item.key, item.text, item.fields) == ("u7/1", "oak", {"made": date(2030, 5, 1)})
        assert Index("added").read_photo(item.photos[0]) in originals


@pytest.mark.parametrize("with_network", [False, True])
def test_the_stored_models_give_the_same_scores(with_network, expected):
    if with_network:
        pytest.importorskip("transformers", reason="the deep extra is not installed")
    if with_network and "scene-index" in expected:
        index = Index("scene-index")
        for _ in range(2):  # The second time, its vectors are made again from its blocks.
            scores = {hit.path: hit.score for hit in index.search(SKETCH)}
            assert scores == pytest.approx(expected["scene-index"], abs=0.05)
            sql("scene-index/catalog.sqlite", "INSERT INTO outdated SELECT id FROM contents")
            assert index.update("photos", quick=True).encoded == 0
    for file in Path().glob("*.model"):
        if (file.stem in ("deep", "scene")) == with_network:
            model, photos = Model.load(file), sorted(Path().glob("photos/*/*"))
            scores = model.embed_sketches([SKETCH]) @ model.embed_photos(photos).T
            # Only some processors multiply in bfloat16.
            rounding = 0.05 if with_network else 0.01
            assert scores[0] == pytest.approx(expected[file.stem], abs=rounding)


def test_a_stored_search_log_opens_whole(tmp_path):
    shutil.copy(
        Path(__file__).with_name("stored") / "searches-1.sqlite", tmp_path / "searches.sqlite"
    )
    log = SearchLog(tmp_path, days=36_500)
    numbers = log.report(36_500)
    assert [numbers[name] for name in ("searches", "clicked", "empty", "weak")] == [3, 1, 1, 1]
    assert [words["name"] for words in numbers["top_words"]] == ["sofa", "weiße"]
    assert numbers["ranks"] == [{"rank": 2, "clicks": 1}]
    assert log.possible_pair(1) == ([[[0, 9, 9], [0, 0, 9]]], "ab" * 16)
