"""Tags and pins belong to a photo's content, and only the user deletes them."""

import shutil

import pytest
from helpers import cli, paths, sql
from PIL import Image, ImageDraw, ImageEnhance, ImageOps

from sketchspace import Index

MUG = "mugs/mug-01.jpg"


def tagged(index, tag="mug"):
    return sorted(paths(index.search(k=99, where=f"tag={tag}")))


def test_tags_survive_a_copy_that_outlives_its_original(index, photos):
    shutil.copytree(photos / "mugs", photos / "cups")
    index.update()
    assert len(tagged(index)) == 8
    shutil.rmtree(photos / "mugs")
    index.update()
    assert tagged(index) == [f"cups/mug-0{n}.jpg" for n in range(1, 5)]


@pytest.mark.parametrize("meanwhile", [{}, {"rebuild": True}])
def test_tags_come_back_with_a_subfolder_that_was_away(meanwhile, index, photos, tmp_path):
    before = tagged(index)
    away = (photos / "mugs").rename(tmp_path / "away")
    assert (index.update(**meanwhile).photos, tagged(index)) == (16, [])
    away.rename(photos / "mugs")
    index.update()
    assert tagged(index) == before != []


def test_tags_come_back_with_a_folder_that_was_forgotten_or_excluded(index, photos):
    before = tagged(index)
    for out, back in (
        ({"forget": photos}, {"add": photos}),
        ({"exclude": "mugs"}, {"include": "mugs"}),
    ):
        index.update(**out)
        assert tagged(index) == []
        index.update(**back)
        assert tagged(index) == before != []


def test_a_table_sets_the_tags_of_the_photos_that_it_names_and_no_others(index, tmp_path):
    (table := tmp_path / "tags.csv").write_text("photo,tags\n")
    index.update(tags=table)
    assert len(tagged(index)) == 4
    table.write_text(f"photo,tags\n{MUG},gift\nmugs/mug-02.jpg,\n")
    index.update(tags=table)
    assert (tagged(index, "gift"), len(tagged(index)), len(tagged(index, "lamp"))) == ([MUG], 2, 4)


@pytest.mark.parametrize("lost", ["catalog.sqlite", "library.sqlite"])
@pytest.mark.parametrize("content", [None, b"damaged" * 1000])
def test_tags_and_folders_outlive_either_database(lost, content, index, home, photos):
    (home / lost).write_bytes(content) if content else (home / lost).unlink()
    index.update(rebuild=bool(content))
    assert (index.roots, len(tagged(index)), index.check()) == ([photos], 4, [])
    assert len(sql(home / "library.sqlite", "SELECT * FROM tags")) == 20


def retouched(image):
    ImageDraw.Draw(image).rectangle((5, 5, 40, 40), "red")
    return image


EDITS = {
    "saved again": lambda image: image,
    "brighter": lambda image: ImageEnhance.Brightness(image).enhance(1.1),
    "smaller": lambda image: image.resize((150, 200)),
    "cropped": lambda image: ImageOps.crop(image, 12),
    "straightened": lambda image: image.rotate(9),
    "mirrored": ImageOps.mirror,
    "retouched": retouched,
}


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
def test_tags_and_pins_stay_with_an_edited_photo(edit, index, photos):
    index.boards.add("Finds", MUG)
    edit(Image.open(photos / MUG)).save(photos / MUG, quality=60)
    index.update()
    (pin,) = index.boards.photos("Finds")
    assert (pin.path, pin.id, pin.problem) == (MUG, index.details(MUG)["id"], None)
    assert MUG in tagged(index)


@pytest.mark.parametrize("other", ["mugs/mug-02.jpg", "vases/vase-01.jpg"])
@pytest.mark.parametrize("has_gap", [False, True])
def test_a_stranger_that_takes_a_photos_name_gets_neither_its_pin_nor_its_tags(
    other, has_gap, index, photos, tmp_path
):
    (tmp_path / "tags.csv").write_text(f"photo,tags\n{MUG},gift\n")
    index.update(tags=tmp_path / "tags.csv")
    index.boards.add("Finds", MUG)
    real, photo_id = (photos / MUG).rename(tmp_path / "real.jpg"), index.details(MUG)["id"]
    if has_gap:
        index.update()
    Image.open(photos / other).save(photos / MUG, quality=70)
    index.update()
    (pin,) = index.boards.photos("Finds")
    assert (pin.id, pin.problem, tagged(index, "gift")) == (photo_id, "no longer there", [])
    real.rename(photos / "back.jpg")
    index.update()
    (pin,) = index.boards.photos("Finds")
    assert (pin.path, pin.id, tagged(index, "gift")) == ("back.jpg", photo_id, ["back.jpg"])


def test_a_change_of_folders_is_kept_before_any_update_has_run(home, photos, tmp_path):
    other = shutil.copytree(photos / "mugs", tmp_path / "other")
    Index(home).change_folders(add=other, forget=photos, exclude="*-01.jpg")
    assert "3 photos indexed" in cli("index", "--index", home).stdout
    assert Index(home).roots == [other]
