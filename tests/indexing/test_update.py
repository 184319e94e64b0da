import json
import os
import shutil

import numpy as np
import pytest
from helpers import add_variations, cli, paths, ranking, strokes_of
from PIL import Image

from sketchspace import Index, train
from sketchspace.errors import InputError

TEAPOT = "teapots/teapot-01.jpg"


def test_every_demo_sketch_finds_its_photo_facing_either_way(demo):
    index = Index(demo / "index")
    for file in demo.glob("sketches/teapot*"):
        mirrored = [[[-x for x in xs], ys] for xs, ys in strokes_of(file)]
        for sketch in (file, mirrored):
            assert index.search(sketch, 1)[0].path == f"teapots/{file.stem}.jpg"


@pytest.mark.parametrize("names", [["a.jpg"], ["a.jpg", "copy.jpg"]])
def test_a_folder_of_one_photo_works_and_can_grow(names, demo, sketch, tmp_path):
    (folder := tmp_path / "photos").mkdir()
    for name in names:
        shutil.copy(demo / "photos" / TEAPOT, folder / name)
    index = Index(tmp_path / "index")
    index.update(folder)
    assert paths(index.search(sketch)) == names
    shutil.copy(demo / "photos/lamps/lamp-01.jpg", folder / "0.jpg")
    index.update(folder)
    assert paths(index.search(sketch)) == [*names, "0.jpg"]


def test_a_second_run_reads_only_what_changed(index, photos, sketch, tmp_path):
    assert index.update(photos).encoded == 0
    (photos / TEAPOT).rename(photos / "renamed.jpg")
    shutil.copy(photos / "renamed.jpg", photos / "twin.jpg")
    (photos / "mugs/mug-01.jpg").unlink()
    add_variations(photos, 1)
    changes = index.update(photos)
    assert (changes.photos, changes.added, changes.removed, changes.encoded) == (21, 3, 2, 1)
    fresh = Index(tmp_path / "fresh")
    fresh.update(photos)
    assert ranking(index, sketch) == ranking(fresh, sketch)
    assert paths(index.search(sketch, 2)) == ["renamed.jpg", "twin.jpg"]


def test_an_edited_photo_is_read_again(index, photos, sketch):
    shutil.copy(photos / "lamps/lamp-01.jpg", photos / TEAPOT)
    index.update(photos)
    assert TEAPOT not in paths(index.search(sketch, 3))


def test_bad_files_are_skipped_by_name_and_shift_nothing(demo, photos, sketch, tmp_path):
    (photos / "teapots/teapot-00.jpg").write_bytes((photos / TEAPOT).read_bytes()[:3000])
    (photos / "teapots/teapot-01b.jpg").touch()
    (photos / "words.png").write_text("no picture")
    (photos / "dangling.jpg").symlink_to("nowhere")
    os.mkfifo(photos / "pipe.jpg")
    done = cli("index", photos, "--index", tmp_path / "index")
    skipped = json.loads(cli("info", "--index", tmp_path / "index", "--json").stdout)["skipped"]
    assert len(skipped) == 5
    assert all(f"Skipped {photos / name}: {why}" in done.stderr for name, why in skipped.items())
    assert skipped["teapots/teapot-01b.jpg"] == "the file is empty"
    assert ranking(Index(tmp_path / "index"), sketch) == ranking(Index(demo / "index"), sketch)


def test_hidden_files_loops_and_odd_names(index, home, photos, sketch):
    odd = ["deep/er/靴.JPEG", os.fsdecode(b"no\xebl.jpg"), "esc\x1b[31m.jpg"]
    for name in (*odd, ".hidden.jpg", "._sidecar.jpg", "__MACOSX/a.jpg", ".git/a.jpg", "a.jpg.xmp"):
        (photos / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(photos / TEAPOT, photos / name)
    (photos / "deep/loop").symlink_to(photos)
    (photos / "alias").symlink_to(photos / "teapots")
    assert index.update(photos).photos == 23
    arguments = ("search", sketch, "--index", home, "-k", 4)
    found = json.loads(cli(*arguments, "--json", "--sheet", home / "sheet.png").stdout)
    assert {hit["path"] for hit in found["results"]} == {*odd, TEAPOT}
    table = cli(*arguments).stdout
    assert r"no\xebl.jpg" in table
    assert "\x1b" not in table


def test_a_moved_root_is_repointed_and_an_empty_one_wipes_nothing(index, photos, sketch):
    before, moved = ranking(index, sketch), photos.with_name("moved")
    shutil.copytree(photos, moved, copy_function=shutil.copy)
    photos.rename(photos.with_name("away"))
    photos.mkdir()
    with pytest.raises(InputError, match="left as it is"):
        index.update(photos)
    assert ranking(index, sketch) == before
    photos.rmdir()
    assert index.update(moved).encoded == 0
    assert (index.root, ranking(index, sketch)) == (moved, before)


def test_the_index_keeps_its_model_and_can_go_back(index, demo, photos, sketch, tmp_path):
    before = ranking(index, sketch)
    train(demo, features="hog").save(tmp_path / "model")
    index.update(photos, model=tmp_path / "model")
    (tmp_path / "model").unlink()
    assert index.update(photos).encoded == 0
    assert index.model.info["features"] == "hog"
    assert index.search(sketch)[0].path == TEAPOT
    index.restore_model()
    assert ranking(index, sketch) == before


def test_folder_filter_and_similar_photos(index, photos, sketch):
    shutil.copytree(photos / "lamps", photos / "mugs2")
    index.update(photos)
    everything = ranking(index, sketch)
    assert ranking(index, sketch, folder="mugs") == [
        r for r in everything if r[0].startswith("mugs/")
    ]
    assert index.search(sketch, folder="none") == []
    similar = paths(index.similar(TEAPOT, 2))
    assert TEAPOT not in similar
    assert all(path.startswith("teapots/") for path in similar)


def test_tags_raise_their_photos_and_follow_a_rename(index, photos, sketch, tmp_path):
    (tmp_path / "tags.csv").write_text("Photo;Tags\nphotos\\teapots\\teapot-03.jpg;Sale, new\n")
    index.update(photos, tags=tmp_path / "tags.csv")
    (photos / "teapots/teapot-03.jpg").rename(photos / "offer.jpg")
    index.update(photos)
    plain, tagged = dict(ranking(index, sketch)), dict(ranking(index, sketch, tags="NEW sale"))
    assert [path for path in plain if tagged[path] > plain[path]] == ["offer.jpg"]
    assert index.search(sketch, 2, tags=["sale"]) == index.search(sketch, 99, tags=["sale"])[:2]


def tags_by_path(index, sketch, *words):
    plain = dict(ranking(index, sketch))
    raised = ((w, p) for w in words for p, s in ranking(index, sketch, tags=w) if s > plain[p])
    return {path: word for word, path in raised}


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("1>7 2>1", {"7": "one", "1": "two"}),
        ("1>x 2>1 x>2", {"2": "one", "1": "two"}),
        ("1>7 3>1", {"7": "one", "2": "two"}),
        ("2>1", {"1": "two"}),
        ("1>.gone sync 3>1", {"2": "two"}),
        (".edited>1", {"1": "one", "2": "two"}),
        ("3>1", {"2": "two"}),
        ("1>.whole .half>1 sync .whole>1", {"1": "one", "2": "two"}),
    ],
)
def test_tags_belong_to_their_photo(steps, expected, demo, sketch, tmp_path):
    (folder := tmp_path / "photos").mkdir()
    for name in "123":
        shutil.copy(demo / f"photos/mugs/mug-0{name}.jpg", folder / f"{name}.jpg")
    Image.open(folder / "1.jpg").point(lambda value: 0.8 * value).save(folder / ".edited.jpg")
    (folder / ".half.jpg").write_bytes((folder / "1.jpg").read_bytes()[:999])
    (tmp_path / "tags.csv").write_text("photo,tags\n1.jpg,one\n2.jpg,two\n")
    index = Index(tmp_path / "index")
    index.update(folder, tags=tmp_path / "tags.csv")
    for step in [*steps.split(), "sync"]:
        if step == "sync":
            index.update(folder)
        else:
            source, target = step.split(">")
            (folder / f"{source}.jpg").replace(folder / f"{target}.jpg")
    found = tags_by_path(index, sketch, "one", "two")
    assert found == {f"{name}.jpg": word for name, word in expected.items()}
    assert index.info()["tags"] == sorted(expected.values())


def test_an_unchanged_folder_writes_nothing(index, home, demo, photos):
    for options in ({"tags": demo / "tags.csv"}, {"model": train(demo)}, {"features": "shape"}):
        index.update(photos, **options)
        model, stored = index.model, (home / "catalog.sqlite").read_bytes()
        index.update(photos, **options)
        assert index.model is model
        assert (home / "catalog.sqlite").read_bytes() == stored


def test_a_few_more_photos_leave_the_rest_embedded_and_many_do_not(index, photos, sketch):
    def embedded():
        totals = {}
        index.update(photos, progress=lambda task, done, total: totals.update({task: total}))
        return totals["Embedding"]

    add_variations(photos, 80)
    assert embedded() == 100
    before = ranking(index, sketch)
    add_variations(photos, 81)
    assert embedded() == 1
    assert [hit for hit in ranking(index, sketch) if hit[0] != "variation-80.jpg"] == before
    add_variations(photos, 95)
    assert embedded() == 115


def test_folders_can_join_and_leave(photos, sketch, tmp_path, caplog):
    index, teapots, mugs = Index(tmp_path / "index"), photos / "teapots", photos / "mugs"
    (tmp_path / "tags.csv").write_text("photo,tags\nteapot-02.jpg,sale\n")
    index.update(teapots, tags=tmp_path / "tags.csv")
    printed = cli("index", mugs, teapots, mugs, "--index", tmp_path / "index").stdout
    assert "8 photos indexed: 4 added, 0 removed, 4 encoded" in printed
    assert index.roots == [mugs, teapots]
    assert index.root / index.search(sketch)[0].path == photos / TEAPOT
    assert len(index.search(sketch, folder="mugs")) == 4
    assert tags_by_path(index, sketch, "sale") == {"teapot-02.jpg": "sale"}
    assert (index.update([teapots]).removed, index.roots) == (0, [mugs, teapots])
    changes = index.update(forget=mugs)
    assert (changes.added, changes.removed, changes.encoded) == (0, 4, 0)
    assert tags_by_path(index, sketch, "sale") == {"teapot-02.jpg": "sale"}
    assert not caplog.text


def test_one_empty_folder_among_several_wipes_nothing(index, photos, tmp_path):
    (tmp_path / "unmounted").mkdir()
    with pytest.raises(InputError, match="unmounted; the index was left as it is"):
        index.update([photos, tmp_path / "unmounted"])
    assert index.roots == [photos]


def test_a_hit_says_where_the_object_is(index, photos, sketch):
    pixels = np.asarray(Image.open(photos / TEAPOT))
    canvas = np.pad(pixels, ((0, 480), (960, 0), (0, 0)), constant_values=255)
    Image.fromarray(canvas).save(photos / TEAPOT, quality=95)
    index.update(photos)
    rows, columns = np.nonzero(np.ptp(canvas, axis=2) > 25)
    expected = columns.min() / 1440, rows.min() / 960, np.ptp(columns) / 1440, np.ptp(rows) / 960
    assert index.search(sketch)[0].box == pytest.approx(expected, abs=0.03)
