"""The FAISS cache, switched on at a small size."""

import shutil

import pytest
from helpers import add_variations, paths

from sketchspace import Index, train
from sketchspace.search import snapshot
from sketchspace.store.caches import flat, shortlist


@pytest.fixture
def large(index, photos, monkeypatch):
    add_variations(photos, 40)
    monkeypatch.setattr(shortlist, "LARGE", 30)
    monkeypatch.setattr(snapshot, "_SPARE", 8)
    monkeypatch.setattr(snapshot, "_MOST_READ_WHOLE", 2)
    index.update(photos)
    return index


def exact(home, sketch, k=3, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shortlist.Shortlister, "load", lambda *_: None)
        return Index(home).search(sketch, k, **options)


def test_the_lists_that_are_scanned_are_the_right_ones(large, home, demo, monkeypatch):
    sketches = sorted(demo.glob("sketches/*"))
    best = [paths(exact(home, sketch, 1)) for sketch in sketches]
    monkeypatch.setattr(shortlist, "_PROBES", 3)
    large.search(sketches[0])
    fast = large._searcher.snapshot.fast

    def recall():
        return sum(paths(large.search(s, 1)) == b for s, b in zip(sketches, best, strict=True)) / 20

    assert fast.index.nlist > 12
    assert recall() >= 0.9
    monkeypatch.setattr(fast, "_centres", -fast._centres)
    assert recall() < 0.3


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"folder": "mugs"},
        {"tags": "lamp"},
        {"k": 99},
        {"color": "red"},
        {"offset": 4},
        {"where": "tag!=teapot"},
    ],
)
def test_results_are_rescored_exactly(options, large, home, sketch):
    options = {"k": 3} | options
    found, expected = large.search(sketch, **options), exact(home, sketch, **options)
    assert large._searcher.snapshot.fast is not None
    assert paths(found) == paths(expected)
    assert [hit.score for hit in found] == pytest.approx([hit.score for hit in expected], abs=1e-5)


@pytest.mark.parametrize("disk_is_full", [False, True])
def test_the_cache_follows_additions_and_deletions_even_when_stale(
    disk_is_full, large, home, demo, photos, sketch, monkeypatch
):
    large.update(photos, model=train(demo))
    (old,) = home.glob("*.faiss")
    gone = large.search(sketch)[0].path
    (photos / "new.jpg").write_bytes((photos / gone).read_bytes() + b"\0")
    (photos / gone).unlink()
    if disk_is_full:
        write = shortlist.write_atomically
        monkeypatch.setattr(
            shortlist, "write_atomically", lambda _, data, **__: write(old / "x", data)
        )
    large.update(photos)
    (new,) = home.glob("*.faiss")
    found = paths(large.search(sketch, 3))
    assert (new == old, found[0], gone in found) == (disk_is_full, "new.jpg", False)
    assert found == paths(exact(home, sketch))
    assert large._searcher.snapshot.fast.index.ntotal == 60


def test_a_few_changes_leave_the_cache_and_are_found(
    large, home, demo, photos, sketch, monkeypatch
):
    monkeypatch.setattr(shortlist, "_MOST_STALE", 0.1)
    monkeypatch.setattr(flat, "BYTES_WORTH_A_FILE", 1)
    large.update(photos, model=train(demo))
    caches, gone = set(home.glob("*.faiss")), large.search(sketch)[0].path
    (photos / "new.jpg").write_bytes((photos / gone).read_bytes() + b"\0")
    (photos / gone).unlink()
    large.update(photos)
    found = paths(large.search(sketch, 3))
    assert (set(home.glob("*.faiss")), found[0]) == (caches, "new.jpg")
    assert found == paths(exact(home, sketch))


def test_a_search_at_any_moment_of_an_update_has_a_cache(large, home, photos, sketch):
    server, cached = Index(home), []

    def search(*progress):
        server.search(sketch)
        cached.append((len(server), server._searcher.snapshot.fast.index.ntotal))

    add_variations(photos, 50)
    large.update(photos, progress=search)
    search()
    assert set(cached) == {(60, 60), (70, 70)}


def test_a_damaged_cache_is_bypassed_reported_and_rebuilt(large, home, photos, sketch):
    (file,) = home.glob("*.faiss")
    file.write_bytes(file.read_bytes()[:-9] + b"123456789")
    server = Index(home)
    assert paths(server.search(sketch, 3)) == paths(exact(home, sketch))
    assert file.name in large.check()[0]
    large.update(photos)
    server.search(sketch)
    assert server._searcher.snapshot.fast is not None


def test_only_our_own_files_are_deleted(large, home, photos):
    (ours,) = home.glob("*.faiss")
    theirs = ["mine.faiss", "v1-mine-1-2.faiss", f"copy of {ours.name}", ".notes.partial"]
    for name in theirs:
        shutil.copy(ours, home / name)
    large.update(photos, rebuild=True)
    assert not ours.exists()
    assert all((home / name).exists() for name in theirs)


def test_shared_vector_files_follow_the_index_and_are_checked(
    index, home, photos, sketch, monkeypatch
):
    expected = index.search(sketch, color="red")
    monkeypatch.setattr(flat, "BYTES_WORTH_A_FILE", 1)
    index.update(photos)
    files = sorted(home.glob("*.vectors"))
    assert (len(files), index.search(sketch, color="red")) == (2, expected)
    assert sorted(index._searcher.snapshot._files) == [file.name for file in files]
    for file in files:
        file.write_bytes(bytes(64) + file.read_bytes()[64:-4] + b"1234")
    assert (len(index.check()), Index(home).search(sketch, color="red")) == (2, expected)
    (photos / expected[0].path).unlink()
    index.update(photos)
    assert (index.check(), len(list(home.glob("*.vectors")))) == ([], 2)
    assert expected[0].path not in paths(index.search(sketch, color="red"))
