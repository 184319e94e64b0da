"""The FAISS cache, switched on at a small size."""

import shutil

import pytest
from helpers import add_variations, paths

from sketchspace import Index, train
from sketchspace.catalog import approximate, ranking


@pytest.fixture
def large(index, photos, monkeypatch):
    add_variations(photos, 40)
    monkeypatch.setattr(approximate, "LARGE", 30)
    monkeypatch.setattr(ranking, "_SHORTLIST", 8)
    monkeypatch.setattr(ranking, "_LARGEST_FOLDER_READ_WHOLE", 2)
    index.update(photos)
    return index


def exact(home, sketch, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(approximate, "LARGE", 10**9)
        return Index(home).search(sketch, 3, **options)


@pytest.mark.parametrize("options", [{}, {"folder": "mugs"}, {"tags": "lamp"}])
def test_results_are_rescored_exactly(options, large, home, sketch):
    found, expected = large.search(sketch, 3, **options), exact(home, sketch, **options)
    assert large._ranker._fast is not None
    assert paths(found) == paths(expected)
    assert [hit.score for hit in found] == pytest.approx([hit.score for hit in expected], abs=1e-5)


def test_the_cache_follows_additions_and_deletions_even_when_stale(
    large, home, demo, photos, sketch
):
    large.update(photos, model=train(demo))
    (old,) = home.glob("*.faiss")
    stale = old.read_bytes()
    gone = large.search(sketch)[0].path
    (photos / "new.jpg").write_bytes((photos / gone).read_bytes() + b"\0")
    (photos / gone).unlink()
    large.update(photos)
    (new,) = home.glob("*.faiss")
    assert paths(large.search(sketch, 3)) == paths(exact(home, sketch))
    assert large._ranker._fast.index.ntotal == 60
    shutil.move(new, old)
    old.write_bytes(stale)  # As if the run had been killed before it renewed the cache.
    found = paths(Index(home).search(sketch, 3))
    assert (found[0], gone in found) == ("new.jpg", False)


def test_a_damaged_cache_is_bypassed_and_rebuilt(large, home, photos, sketch):
    (file,) = home.glob("*.faiss")
    file.write_bytes(file.read_bytes()[:-9] + b"123456789")
    assert paths(Index(home).search(sketch, 3)) == paths(exact(home, sketch))
    large.update(photos)
    large.search(sketch)
    assert large._ranker._fast is not None
