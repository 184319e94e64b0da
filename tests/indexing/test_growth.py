"""An index answers while it grows, and ends as one that was built in a single go."""

import json
import shutil
from contextlib import suppress

import pytest
from helpers import add_variations, cli, paths, ranking, sql

from sketchspace import Index, train
from sketchspace.errors import BusyError
from sketchspace.features import colour, shape
from sketchspace.indexing import growth


@pytest.fixture
def every_batch(monkeypatch):
    monkeypatch.setattr(
        growth.Growth, "is_due", property(lambda self: self.in_batches and self._read >= 32)
    )


def watched(index, sketch, *folders, **options):
    """The different rankings that a search gave during an update."""
    seen = []

    def search(*progress):
        with suppress(BusyError):
            seen.append(ranking(index, sketch))

    changes = index.update(*folders, progress=search, **options)
    return changes, [now for n, now in enumerate(seen) if now not in seen[:n]]


@pytest.mark.parametrize("is_trained", [False, True])
def test_a_new_index_grows_from_all_folders_and_ends_as_if_built_at_once(
    is_trained, demo, photos, sketch, tmp_path, every_batch
):
    add_variations(photos, 120)
    for number, file in enumerate(sorted(photos.glob("*.jpg"))):
        file.rename(sorted(photos.glob("*/"))[number // 24] / file.name)
    index, whole = Index(tmp_path / "index"), Index(tmp_path / "whole")
    model = train(demo) if is_trained else None
    changes, seen = watched(index, sketch, photos, model=model)
    assert (list(map(len, seen)), changes.added) == (list(range(32, 140, 16)), 140)
    assert len({path.split("/")[0] for path, _ in seen[0]}) == 5
    refitted = dict(seen[-2]).items() <= dict(seen[-1]).items()
    assert (dict(seen[0]).items() <= dict(seen[1]).items(), refitted) == (True, is_trained)
    assert watched(whole, sketch, photos, model=model, rebuild=True)[1] == []
    for query in ({"sketch": sketch}, {"where": "folder!=none"}):
        assert index.search(k=999, **query) == whole.search(k=999, **query)
    assert (len(index.models()), index.info()["progress"]) == (1 + is_trained, None)


def test_search_and_info_say_how_much_is_done(photos, sketch, tmp_path):
    add_variations(photos, 60)
    index, said = Index(home := tmp_path / "index"), {}

    def stop(task, done, total):
        if done == 16:
            with pytest.raises(BusyError, match="first photos"):
                index.search(sketch)
        if done == 32:
            said.update(index.info()["progress"], warnings=index.search(sketch).warnings)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        index.update(photos, progress=stop)
    assert (said["done"], said["total"], said["running"]) == (32, 80, True)
    assert said["warnings"] == ["The index is being made. 32 of 80 photos can be searched so far."]
    assert "run sketchspace index. 32 of 80" in cli("search", sketch, "--index", home).stderr
    assert "Stopped" in cli("info", "--index", home).stdout
    assert not json.loads(cli("info", "--index", home, "--json").stdout)["progress"]["running"]
    assert (index.update(photos).encoded, index.search(sketch).warnings) == (48, [])


@pytest.mark.parametrize("change", ["feed", "rebuild", "model", "features"])
def test_anything_but_more_photos_switches_at_once(change, shop, demo, photos, sketch, every_batch):
    before = ranking(shop, sketch)
    add_variations(photos, 60)
    options = {
        "feed": {"products": demo / "feed.csv"},
        "rebuild": {"rebuild": True},
        "model": {"model": train(demo) if change == "model" else None},
        "features": {"features": "hog"},
    }.get(change, {})
    assert watched(shop, sketch, photos, **options)[1] == [before]
    assert len(shop) == 80


def test_a_rename_amid_many_new_photos_keeps_its_tags(index, photos, sketch, every_batch):
    add_variations(photos, 60)
    (photos / "lamps/lamp-01.jpg").rename(photos / "light.jpg")
    changes, seen = watched(index, sketch, photos)
    assert (len(seen) > 2, changes.added, changes.removed) == (True, 61, 1)
    assert "light.jpg" in paths(index.search(where="tag=lamp"))


def test_a_block_with_a_new_version_is_made_again(index, home, photos, sketch, monkeypatch):
    before, shares = ranking(index, sketch), colour.shares
    red = paths(index.search(color="red", k=3))
    raised = (*shape.Shape.blocks[:-1], colour.BLOCK._replace(version=2))
    monkeypatch.setattr(shape.Shape, "blocks", raised)
    monkeypatch.setattr(colour, "shares", lambda rgb, mask: shares(rgb[..., ::-1].copy(), mask))
    assert "colour" not in Index(home).info()["spaces"]
    assert index.update(photos).encoded == 0
    assert set(paths(index.search(color="blue", k=3))) & set(red)
    assert not set(paths(index.search(color="red", k=3))) & set(red)
    assert ranking(index, sketch) == before


def test_a_photo_that_lacks_a_block_is_still_found(index, home, photos, sketch):
    before = ranking(index, sketch)
    sql(home / "catalog.sqlite", "DELETE FROM blocks WHERE name = 'colour' AND content % 2")
    sql(home / "catalog.sqlite", "INSERT INTO outdated SELECT id FROM contents")
    shutil.rmtree(photos)
    index.restore_model(index.models()[0].number)
    assert ranking(index, sketch) == before
    assert sum(hit.score > 0 for hit in index.search(color="#808080", k=20)) == 10
