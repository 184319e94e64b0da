"""The library does what its owner plainly means, and says why in plain words."""

import shutil

import pytest
from helpers import add_variations, paths, wait_until, xmp
from PIL import Image

from sketchspace import Index
from sketchspace.errors import BusyError, InputError, NotFoundError
from sketchspace.index.background import BackgroundIndexer


@pytest.mark.parametrize("copy", ["same.jpg", "smaller.png"])
def test_a_stack_leads_with_a_copy_that_is_connected(copy, index, photos, sketch, tmp_path):
    (other := tmp_path / "other").mkdir()
    original = photos / "teapots/teapot-01.jpg"
    if copy == "same.jpg":
        shutil.copy(original, other / copy)
    else:
        Image.open(original).reduce(2).save(other / copy)
    index.update(other)
    for away, here in ((photos, other / copy), (other, original)):
        away.rename(tmp_path / "away")
        for query in ({"sketch": sketch}, {"text": "teapot-01.jpg"}, {"text": copy}):
            hit = index.search(stack=True, **query)[0]
            assert (index.root / hit.path, hit.offline, len(hit.stack)) == (here, False, 2)
            assert hit.key == hit.stack[0] == hit.path
            details = index.details(hit.id)
            assert (details["file"], details["width"]) == (str(here), hit.fields["width"])
        (tmp_path / "away").rename(away)


def test_excluding_one_of_the_folders_takes_it_out_or_says_how(photos, tmp_path):
    (index := Index(tmp_path / "index")).update([photos / "mugs", photos / "lamps"])
    for pattern in ("mugs", "Mug?", "photos/mugs/"):
        with pytest.raises(InputError, match="mugs is one of the index's folders; forget it"):
            index.change_folders(exclude=pattern)
    with pytest.raises(InputError, match="both add and exclude"):
        index.update(photos / "vases", exclude=str(photos / "vases"))
    (tmp_path / "link").symlink_to(photos)
    assert index.update(exclude=str(tmp_path / "link/mugs")).photos == 4
    assert (index.roots, index.folders()["excluded"]) == ([photos / "lamps"], [])
    assert index.update(exclude="lamp*").photos == 0  # It matches the photos' own names.


@pytest.mark.parametrize("verb", ["forget", "exclude"])
def test_a_folder_inside_another_can_go_and_come_back(verb, photos, tmp_path):
    inner = (photos / "mugs").rename(photos / "lamps/[2019] mugs")
    (index := Index(tmp_path / "index")).update(photos := photos / "lamps", features="shape")
    for back in ({"add": inner}, {"include": str(inner)}):  # The second time, it is on the list.
        assert index.update(**{verb: str(inner)}).photos == 4
        assert (index.roots, index.folders()["excluded"]) == ([photos], [str(inner)])
        assert (index.update(**back).photos, index.folders()["excluded"]) == (8, [])


def test_a_keyword_is_one_tag(index, photos):
    said = (["Living Room", "Mum &amp; Dad"], ["living", "room"], ["Smith, Zoë", "living room set"])
    for number, keywords in enumerate(said, start=1):
        (photos / f"vases/vase-0{number}.xmp").write_bytes(xmp(0, *keywords))
    index.update()
    expected = {"living room": 1, "mum & dad": 1, "living": 2, "room": 2, "smith, zoë": 3}
    tags = set(index.info()["tags"])
    assert (tags >= expected.keys(), tags & {"&", "mum", "smith", "set"}) == (True, set())
    for tag, number in expected.items():
        assert paths(index.search(where=f"tag=={tag.upper()}")) == [f"vases/vase-0{number}.jpg"]
    assert not index.search(where="tag=mum")


def test_skipped_files_stay_listed_with_plain_reasons(index, home, photos):
    (photos / "half.jpg").write_bytes((photos / "mugs/mug-01.jpg").read_bytes()[:2000])
    (photos / "bad.svg").write_text("<svg><a></svg>")
    index.update()
    index.update()
    status = BackgroundIndexer(home).status()
    assert (status["skipped_count"], status["skipped"]) == (
        2,
        [
            {"path": "bad.svg", "reason": "it is not a valid SVG drawing"},
            {"path": "half.jpg", "reason": "the picture is damaged or cut short"},
        ],
    )
    with pytest.raises(NotFoundError, match=r"^That photo is no longer in the index\.$"):
        index.details("ab" * 16)


def test_indexing_gives_way_to_retraining_and_then_goes_on(index, home, photos, sketch):
    for number in (1, 2, 3):
        index.add_pair(sketch.with_stem(f"mug-0{number}"), f"mugs/mug-0{number}.jpg")
    add_variations(photos, 20)
    with BackgroundIndexer(home) as indexer:
        wait_until(lambda: indexer.status()["task"])
        indexer.pause(True)
        with pytest.raises(BusyError):
            index.restore_model(1)
        with indexer.giving_way():
            indexer.pause(False)
            index.retrain()
            assert len(index) < 40
        wait_until(lambda: indexer.status()["state"] == "idle")
        assert (len(index), indexer.status()["error"]) == (40, None)
