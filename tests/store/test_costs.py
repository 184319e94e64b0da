"""An update costs what changed, and nothing piles up."""

import gc
import shutil
from pathlib import Path

import pytest
from helpers import add_variations, paths, ranking, sql
from PIL import Image

from sketchspace import Index, train
from sketchspace.store.caches import flat
from sketchspace.store.catalog import features


def written_by(work):
    if not (counters := Path("/proc/self/io")).exists():
        pytest.skip("this system does not count the bytes that a process writes")
    before = int(counters.read_text().split()[3])
    work()
    return int(counters.read_text().split()[3]) - before


def test_one_more_photo_writes_little_and_leaves_the_files(index, home, photos, monkeypatch):
    monkeypatch.setattr(flat, "BYTES_WORTH_A_FILE", 20_000)
    add_variations(photos, 140)
    index.update(photos)
    files = set(home.glob("*.vectors"))
    Image.open(photos / "mugs/mug-01.jpg").rotate(90).save(photos / "new.jpg")
    assert written_by(lambda: index.update(photos)) < 300_000
    assert (len(files), set(home.glob("*.vectors"))) == (2, files)
    assert index.search(photo=photos / "new.jpg")[0].path == "new.jpg"


def test_one_changed_product_writes_little_and_equals_a_fresh_feed(index, photos, tmp_path):
    files, feed = [f.relative_to(photos) for f in sorted(photos.glob("*/*"))], tmp_path / "feed.csv"
    rows = {n: f"{n},thing{n},{files[n % 20]},{n + 1},{'word ' * 50}" for n in range(3000)}

    def update(target=index):
        feed.write_text("\n".join(["id,title,image_link,price,description", *rows.values(), ""]))
        return written_by(lambda: target.update(photos, products=feed))

    assert update() > 2_000_000
    rows[7] = f"7,renamed,{files[0]},0.5,"
    assert update() < 600_000 + feed.stat().st_size  # The index keeps a copy of it.
    rows[3000] = f"3000,newest,{files[1]},0.25,"
    del rows[3], rows[4]
    update()
    update(fresh := Index(tmp_path / "fresh"))
    for query, ids in (
        ({"where": "price<7"}, {0, 1, 2, 5, 7, 3000}),
        ({"text": "renamed"}, {7}),
        ({"text": "newest 2999"}, {3000, 2999}),
        ({"text": "3"}, set()),
    ):
        found, expected = (
            {int(hit.product["id"]): hit for hit in some.search(**query)} for some in (index, fresh)
        )
        assert (found.keys(), found) == (ids, expected)
    assert index.check() == []


def test_files_are_appended_merged_and_compacted_and_old_ones_let_go(
    index, home, demo, photos, sketch, monkeypatch
):
    index.update(photos, model=(model := train(demo)))
    monkeypatch.setattr(flat, "BYTES_WORTH_A_FILE", 3 * 4 * model.info["dimensions"])
    query, counts = "SELECT length(ids) / 8 FROM segments WHERE space = 'sketch' ORDER BY name", []
    gc.disable()
    try:
        for step in range(1, 13):
            add_variations(photos, 4 * step) if step < 9 else None
            for file in sorted(photos.glob("*.jpg"))[: 7 * (step >= 9)]:
                file.unlink()
            photo_count = index.update(photos).photos
            index.search(sketch, color="red", where="tag=mug")
            counts.append(sizes := [n for (n,) in sql(home / "catalog.sqlite", query)])
            assert photo_count <= sum(sizes) <= 1.25 * photo_count
            if (maps := Path("/proc/self/maps")).exists():
                mapped = [line for line in maps.read_text().splitlines() if str(home) in line]
                assert mapped and not [line for line in mapped if "deleted" in line]
    finally:
        gc.enable()
    assert (counts[:3], max(map(len, counts))) == ([[24], [24, 4], [24, 8]], 3)
    (fresh := Index(home.with_name("fresh"))).update(photos, model=model)
    assert ranking(index, sketch, color="red") == ranking(fresh, sketch, color="red")


@pytest.mark.parametrize(
    ("bound", "encoded"), [({}, 0), ({"DEPARTED_DAYS": -1}, 4), ({"DEPARTED_BYTES": 80_000}, 2)]
)
def test_blocks_of_photos_that_left_are_kept_within_bounds(
    bound, encoded, index, photos, sketch, tmp_path, monkeypatch
):
    for name, value in bound.items():
        monkeypatch.setattr(features, name, value)
    before = ranking(index, sketch)
    shutil.move(photos / "teapots", tmp_path)
    index.update(photos)
    assert not [path for path in paths(index.search(sketch, 99)) if "teapot" in path]
    shutil.move(tmp_path / "teapots", photos)
    assert (index.update(photos).encoded, ranking(index, sketch)) == (encoded, before)
