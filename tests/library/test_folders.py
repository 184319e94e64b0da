"""Remembered folders, disks that come and go, and limits on what an update may lose."""

import shutil

import pytest
from helpers import cli, paths, ranking, sql
from PIL import Image

from sketchspace import Index
from sketchspace.errors import InputError, NotFoundError


@pytest.mark.parametrize("kind", ["root", "emptied root", "link", "mount point", "linked files"])
def test_an_unplugged_disk_keeps_photos_tags_and_thumbnails(kind, photos, demo, sketch, tmp_path):
    disk, away, roots = photos / "teapots", tmp_path / "away", [photos]
    if "root" in kind:
        roots = [disk, photos / "mugs"]
    elif kind == "link":
        disk = disk.rename(tmp_path / "disk")
        (photos / "teapots").symlink_to(disk)
    elif kind == "linked files":
        disk = disk.rename(tmp_path / "disk")
        (photos / "teapots").mkdir()
        for file in disk.iterdir():
            (photos / "teapots" / file.name).symlink_to(file)
    (tmp_path / "tags.csv").write_text("photo,tags\nteapots/teapot-02.jpg,sale\n")
    (index := Index(tmp_path / "index")).update(roots, tags=tmp_path / "tags.csv")
    before = ranking(index, sketch)
    disk.rename(away)
    if kind in ("emptied root", "mount point"):
        disk.mkdir()
    for named in ((), roots):
        assert (index.update(named).removed, ranking(index, sketch)) == (0, before)
    (hit,) = index.search(where="tag=sale")
    assert (hit.offline, index.thumbnail(hit.id)[:2]) == (True, b"\xff\xd8")
    with pytest.raises(NotFoundError, match="on a disk that is not connected"):
        index.read_photo(hit.id)
    with pytest.raises(InputError, match="connect its disk"):
        index.update(features="hog")
    assert index.update(rebuild=True).photos == len(before)
    away.replace(disk)
    assert index.update().encoded == 0
    assert [hit.offline for hit in index.search(where="tag=sale")] == [False]
    assert not [folder for folder in index.folders()["folders"] if folder["offline"]]


@pytest.mark.parametrize("emptied", ["lamps", ""], ids=["a subfolder", "the folder itself"])
def test_photos_deleted_from_a_folder_that_stays_leave_with_their_thumbnails(
    emptied, index, home, photos, sketch
):
    files = list((photos / emptied).rglob("*.jpg"))
    for file in files:
        file.unlink()
    assert not any(hit.offline for hit in index.search(sketch, 99))
    assert index.update().photos == len(index.search(sketch, 99)) == 20 - len(files)
    assert sql(home / "thumbnails.sqlite", "SELECT count(*) FROM thumbnails") == [(len(index),)]
    assert [folder["offline"] for folder in index.folders()["folders"]] == [False]


def test_a_mount_point_that_was_written_to_without_its_disk_is_offline(
    index, photos, tmp_path, monkeypatch
):
    mounted = {photos / "lamps"}
    monkeypatch.setattr("os.path.ismount", mounted.__contains__)
    index.update()
    mounted.pop().rename(tmp_path / "disk")
    (photos / "lamps").mkdir()
    shutil.copy(photos / "mugs/mug-01.jpg", photos / "lamps/stray.jpg")
    assert [index.update().photos for _ in range(2)] == [21, 21]
    assert index.update(forget=photos / "lamps").photos == 17


def test_photos_that_were_moved_are_not_kept_as_offline(index, photos, tmp_path):
    moved = photos.rename(tmp_path / "moved")
    changes = index.update(moved)
    assert (changes.photos, changes.encoded, index.roots, index.root) == (20, 0, [moved], moved)
    assert sorted(paths(index.search(where="tag=mug"))) == [
        f"mugs/mug-0{n}.jpg" for n in range(1, 5)
    ]


@pytest.mark.parametrize("is_unplugged", [False, True])
def test_naming_a_folder_adds_it_and_changes_no_other_photo(
    is_unplugged, index, home, photos, tmp_path
):
    (other := tmp_path / "elsewhere/deep/mugs").mkdir(parents=True)
    Image.open(photos / "vases/vase-01.jpg").rotate(30).save(other / "mug-01.jpg")
    before = [paths(index.search(k=99, where=w)) for w in ("tag=mug", "folder=mugs")]
    stored = sql(home / "catalog.sqlite", "SELECT * FROM photos")
    if is_unplugged:
        photos.rename(tmp_path / "away")
    assert (
        "21 photos indexed: 1 added, 0 removed"
        in cli("index", other.parent, "--index", home).stdout
    )
    after = [paths(index.search(k=99, where=w)) for w in ("tag=mug", "folder=mugs")]
    assert list(map(sorted, after)) == list(map(sorted, before)) != [[], []]
    assert set(stored) < set(sql(home / "catalog.sqlite", "SELECT * FROM photos"))
    assert all(index.search(folder=name) for name in index.info()["folders"])
    (hit,) = index.search(folder=str(other))
    assert index.root / hit.path == other / "mug-01.jpg"


def test_folders_named_together_start_their_paths_from_the_one_that_holds_them(photos, tmp_path):
    (index := Index(tmp_path / "index")).update([photos / "mugs", photos / "lamps"])
    assert (index.root, index.info()["folders"]) == (photos, ["lamps", "mugs"])
    assert (
        index.path_of("mug-01.jpg")
        == index.path_of(photos / "mugs/mug-01.jpg")
        == "mugs/mug-01.jpg"
    )
    assert (index.update(photos).photos, index.update(forget=photos / "mugs").photos) == (20, 16)


def test_folders_and_exclusions_are_remembered(photos, tmp_path):
    home, mugs, lamps = tmp_path / "index", photos / "mugs", photos / "lamps"
    (index := Index(home)).update(mugs)
    assert index.update(add=lamps, exclude=["*-01.JPG", "lamps/lamp-02.jpg"]).photos == 5
    shutil.copy(photos / "vases/vase-02.jpg", lamps)
    assert "6 photos indexed: 1 added" in cli("index", "--index", home).stdout
    assert "8 photos" in cli("index", "--index", home, "--include", "*-01.JPG").stdout
    assert "4 photos" in cli("index", "--index", home, "--forget", mugs).stdout
    assert (index.roots, index.root, index.update(mugs).encoded) == ([lamps], lamps, 0)
    for mistake in ({"forget": photos}, {"include": "x"}):
        with pytest.raises(InputError, match=r"not one of|not among"):
            index.update(**mistake)
    assert index.roots == [lamps, mugs]
    assert "4 photos" in cli("index", "--index", home, "--exclude", "mug-*").stdout


def test_max_loss_refuses_and_changes_nothing(index, photos, tmp_path):
    rows = "".join(f"{file},\n" for file in photos.glob("*/*-0[123].jpg"))
    (tags := tmp_path / "tags.csv").write_text(f"photo,tags\n{rows}")
    for loss in ({"tags": tags}, {"forget": photos}):
        with pytest.raises(InputError, match="over the limit of 50%"):
            index.update(**loss, max_loss=50)
    shutil.rmtree(photos / "mugs")
    (photos / "lamps").rename(photos / "lights")
    with pytest.raises(InputError, match="4 of the 20 photos would be lost"):
        index.update(max_loss=19)
    assert (len(index), len(index.search(where="tag=mug"))) == (20, 4)
    assert index.update(max_loss=20).photos == 16
    assert len(index.search(where="tag=lamp")) == 4


def test_only_the_originals_of_other_programs_libraries_count(photos, tmp_path):
    kept = [
        "A.photoslibrary/originals/0",
        "B.aplibrary/Masters",
        "Previews",
        "resources/derivatives",
    ]
    made = [
        "A.photoslibrary/resources/derivatives/0",
        "B.aplibrary/Thumbnails",
        "C Previews.lrdata/1",
    ]
    for name in (*kept, *made, "CaptureOne/Cache/Proxies"):
        (folder := tmp_path / "library" / name).mkdir(parents=True)
        shutil.copy(photos / "mugs/mug-01.jpg", folder / "a.jpg")
    (index := Index(tmp_path / "index")).update(tmp_path / "library")
    assert sorted(paths(index.search(where="width>0"))) == [f"{name}/a.jpg" for name in kept]
    assert Index(tmp_path / "own").update(tmp_path / "library/A.photoslibrary").photos == 1


def test_a_folder_of_unread_files_says_which_kinds(tmp_path):
    for name in ("a.mov", "b.MOV", "c.ai"):
        (tmp_path / name).touch()
    with pytest.raises(InputError, match=r"2 \.mov, 1 \.ai"):
        Index(tmp_path / "index").update(tmp_path)


@pytest.mark.parametrize("content", [None, b"damaged" * 1000])
def test_lost_thumbnails_are_made_again(content, index, home, photos, tmp_path):
    before, file = index.thumbnail("mugs/mug-01.jpg"), home / "thumbnails.sqlite"
    file.write_bytes(content) if content else file.unlink()
    assert index.update().encoded == 0
    photos.rename(tmp_path / "away")
    assert index.thumbnail("mugs/mug-01.jpg")[:2] == before[:2]


def test_neither_a_feed_nor_damage_costs_an_offline_disk_anything(
    shop, home, photos, demo, tmp_path
):
    disk = (photos / "mugs").rename(tmp_path / "disk")
    (photos / "mugs").symlink_to(disk)
    shop.update()
    disk.rename(tmp_path / "away")
    with pytest.raises(InputError, match="connect its disk"):
        shop.update(products=demo / "feed.csv")
    sql(home / "catalog.sqlite", "UPDATE tags SET words = 'x' WHERE rowid = 1")
    assert (shop.update().photos, len(shop.search(where="product", folder="mugs"))) == (20, 4)
