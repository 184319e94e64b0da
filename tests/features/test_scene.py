"""`scene`, `auto` and text search: on tiny random networks, and on the real ones."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import cli, paths
from PIL import Image
from tiny_networks import tiny_backbone

from benchmarks.pasted import is_mostly_on, paste, rooms, side_by_side, sketches_by_photo
from sketchspace import Index, Model, train
from sketchspace.common.arrays import unit_rows
from sketchspace.errors import InputError
from sketchspace.features import auto, cells, detection, proposals, scene, words
from sketchspace.features.blocks import as_stored
from sketchspace.imaging.boxes import overlap
from sketchspace.imaging.sketch.kinds import is_photo
from sketchspace.imaging.sources import only_drawing


@pytest.fixture
def transformers():
    return pytest.importorskip("transformers", reason="the deep extra is not installed")


@pytest.fixture
def offline(tmp_path):
    """An environment with no weights, and no way to the hub."""
    kept = {name: value for name, value in os.environ.items() if name != "HF_HUB_CACHE"}
    return kept | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "hub")}


@pytest.mark.parametrize(
    ("folders", "features"),
    [
        (["shoes/test/images"], "shape"),
        (["luma/photos"], "shape"),
        (["ikea/photos"], "shape"),
        (["sketchy/test/photos"], "scene"),
        (["ikea/rooms", "shoes/train/images"], "scene"),
    ],
)
def test_auto_takes_scene_only_for_ordinary_photos(folders, features, data, caplog, monkeypatch):
    files = np.random.default_rng(0).permutation(
        [f for n in folders for f in sorted((data / n).rglob("*.jpg"))]
    )
    monkeypatch.setattr(auto.Backbone, "folder", lambda _: None)
    for is_at_hand in (True, False):
        monkeypatch.setattr(auto.Backbone, "is_at_hand", is_at_hand)
        assert auto.named_or_suited("auto", None, files).name == features
        assert ("1.5 GB" in caplog.text) == (features == "scene" and not is_at_hand)


def test_auto_takes_shape_and_says_why_with_no_connection(data, offline, tmp_path):
    done = cli(
        "index", data / "sketchy/test/photos/airplane", "--index", tmp_path / "i", env=offline
    )
    assert "Cannot download" in done.stderr
    assert Index(tmp_path / "i").model.info["features"] == "shape"


def test_a_mixed_folder_is_searched_by_sketch_words_and_photo(data, transformers, tmp_path):
    folder, sketches = tmp_path / "photos", {}
    folder.mkdir()
    for kind in sorted((data / "sketchy/test/sketches").iterdir())[::9]:
        sketches[f"{kind.name}.jpg"] = sketch = min(kind.iterdir())
        name = f"{sketch.stem.rpartition('-')[0]}.jpg"
        shutil.copy(data / "sketchy/test/photos" / kind.name / name, folder / f"{kind.name}.jpg")
    for kind, number in (("shoes", 305), ("chairs", 201)):
        sketches[f"{kind}.jpg"] = data / kind / f"test/sketches/{number}.png"
        shutil.copy(data / kind / f"test/images/{number}.jpg", folder / f"{kind}.jpg")
    room = Image.open(min((data / "ikea/rooms").iterdir()))
    room.paste(Image.open(folder / "airplane.jpg").resize((290, 290)), (520, 300))
    room.save(folder / "room.jpg")
    (folder / "airplane.jpg").rename(tmp_path / "airplane.jpg")
    sketches["room.jpg"] = sketches.pop("airplane.jpg")
    index = Index(tmp_path / "index")
    index.update(folder)
    assert index.info()["model"]["features"] == "scene"
    with ThreadPoolExecutor(3) as threads:
        found = dict(
            zip(sketches, threads.map(lambda s: index.search(s, 2), sketches.values()), strict=True)
        )
    assert all(name in paths(hits) for name, hits in found.items())
    pasted = (520 / room.width, 300 / room.height, 290 / room.width, 290 / room.height)
    for query in (
        {"sketch": sketches["room.jpg"]},
        {"text": "An airplane"},
        {"photo": tmp_path / "airplane.jpg"},
    ):
        hit = index.search(**query)[0]
        assert (hit.path, overlap(hit.box, pasted) > 0.15) == ("room.jpg", True)
    assert index.similar("room.jpg", box=hit.box) != index.similar("room.jpg", box=(0, 0, 1, 1))
    assert index.search(text="a shoe")[0].path == "shoes.jpg"
    assert index.search(where="folder=/", without="footwear", details=False)[-1].path == "shoes.jpg"
    assert [index.search(text=text).weak for text in ("a shoe", "a pizza")] == [False, True]
    assert [np.prod(hit.box[2:]) < 1 for hit in found["room.jpg"]] == [True, True]
    thin_and_dark = data / "ikea/photos/001.969.26.jpg"
    assert (index.looks_like_photo(thin_and_dark), is_photo(only_drawing(thin_and_dark))) == (
        True,
        False,
    )
    assert not index.looks_like_photo(sketches["shoes.jpg"])


def test_two_things_find_the_room_that_has_them_that_way_round(data, transformers, tmp_path):
    drawn = sketches_by_photo("train")
    things = [min(p for p in drawn if p.parent.name == kind) for kind in ("duck", "castle")]
    (folder := tmp_path / "photos").mkdir()
    rng, places = np.random.default_rng(0), {}
    for name, room, order in zip("ab", rooms(), (things, things[::-1]), strict=False):
        halves = zip(order, ((0, 0.5), (0.5, 1)), strict=True)
        places[f"{name}.jpg"] = order, [paste(photo, room, rng, half) for photo, half in halves]
        Image.fromarray(room).save(folder / f"{name}.jpg")
    (index := Index(tmp_path / "index")).update(folder, features="scene")
    for path, (order, boxes) in places.items():
        hit = index.search(side_by_side([drawn[photo][0] for photo in order]))[0]
        assert (hit.path, *map(is_mostly_on, hit.boxes, boxes)) == (path, True, True)
    (hit,) = (hit for hit in index.search(photo=order) if hit.path == path)
    assert list(map(is_mostly_on, hit.boxes, boxes)) == [True, True]


def test_words_are_added_to_any_index_and_kept(index, photos, transformers):
    for file in photos.glob("*/*-0[234].jpg"):
        file.unlink()
    assert index.update(photos, words=True).encoded == 0
    assert index.search(text="a lamp")[0].path == "lamps/lamp-01.jpg"
    (photos / "mugs/mug-01.jpg").rename(photos / "cup.jpg")
    index.update(photos, features="hog")
    assert index.search(text="a mug")[0].path == "cup.jpg"


@pytest.mark.parametrize("features", ["scene", "shape"])
def test_text_ranks_photos_by_their_likeness_to_it(features, photos, tiny_networks, tmp_path):
    (index := Index(tmp_path / "index")).update(photos / "mugs", features=features, words=True)
    reader, files = words.reader_for(index.model.extractor), sorted(photos.glob("mugs/*"))
    described = reader.describe([reader.read_photo(file) for file in files])
    vectors = np.vstack([as_stored(rows, reader.blocks)["words"] for rows in described])
    orders = set()
    # Untrained, the network hardly notices one word among the padding.
    for text in (" ".join([word] * 64) for word in ("chair", "lamp", "teapot", "sketch")):
        expected = [files[n].name for n in np.argsort(-vectors @ words.of_text(reader, text))]
        assert paths(index.search(text=text)) == expected
        orders.add(tuple(expected))
    assert len(orders) > 1


def test_proposals_box_each_distinct_cluster_of_patches():
    rng = np.random.default_rng(0)
    tokens, kinds = rng.normal(0, 0.02, (26, 26, 8)), np.eye(8)
    labels = np.zeros((26, 26), int)
    labels[3:9, 4:10], labels[14:22, 15:21] = 1, 2
    found = sorted(proposals.propose_boxes(unit_rows(tokens + kinds[labels]), 2))
    np.testing.assert_allclose(np.multiply(found, 26), [(4, 3, 6, 6), (15, 14, 6, 8)])
    main = proposals.main_object(unit_rows(tokens + kinds[2 * (labels == 2)]))
    np.testing.assert_array_equal(main > 0.5, labels == 2)


def test_the_likeliest_box_of_each_object_is_kept_if_its_size_suits():
    scored = {
        (0.1, 0.1, 0.3, 0.3): -2,
        (0.12, 0.1, 0.3, 0.3): -1,  # The same object, and likelier.
        (0.2, 0.2, 0.15, 0.15): -2,  # Another, in front of it.
        (0.8, -0.1, 0.4, 0.4): 0,  # Partly outside the picture.
        (0.6, 0.6, 0.05, 0.05): 0,
        (0, 0, 0.9, 0.9): 0,
        (0.5, 0.5, 0.3, 0.3): -9,
    }
    logits = np.column_stack([np.full(len(scored), -20), list(scored.values())])
    expected = [(0.8, 0, 0.2, 0.3), (0.12, 0.1, 0.3, 0.3), (0.2, 0.2, 0.15, 0.15)]
    np.testing.assert_allclose(detection.best_boxes(np.array(list(scored)), logits), expected)


def test_the_first_proposals_stay_unless_they_were_detected():
    proposed = [(n / 10, 0.8, 0.1, 0.1) for n in range(8)]
    detected = [(0.11, 0.8, 0.1, 0.1), *((n / 20, 0, 0.05, 0.5) for n in range(11))]
    assert detection.merged(proposed, detected) == [proposed[0], *proposed[2:4], *detected[:9]]
    # A detection that there may be no room for does not displace one.
    assert detection.merged(proposed, detected[:0:-1] + detected[:1])[:4] == proposed[:4]


def test_scene_trains_saves_and_retrains(demo, photos, sketch, tiny_networks, tmp_path):
    tiny = str(tiny_backbone(tmp_path / "tiny", "Siglip", tokenizer=False))
    train(demo, features="scene", backbone=tiny).save(tmp_path / "model")
    model, index = Model.load(tmp_path / "model"), Index(tmp_path / "index")
    assert model.embed_sketches([sketch]).shape == (1, model.info["dimensions"])
    index.update(photos, model=model)
    assert "teapots/teapot-01.jpg" in paths(index.search(sketch, 3))
    assert index.looks_like_photo(photos / "mugs/mug-01.jpg")  # This network has no tokenizer.
    for name in ("mugs/mug-04", "lamps/lamp-04", "vases/vase-04"):
        index.add_pair(demo / f"sketches/{name.split('/')[1]}.ndjson", f"{name}.jpg")
    assert index.retrain().verdict == "too little evidence"
    with pytest.raises(InputError, match="need a SigLIP"):
        index.update(photos, features="scene", backbone=str(tiny_backbone(tmp_path / "dino")))


def test_either_network_is_part_of_what_a_scene_index_is(photos, tmp_path, monkeypatch, caplog):
    first, second = (str(tiny_backbone(tmp_path / f"{n}", "Siglip", n)) for n in (1, 2))
    finder, index = str(tiny_backbone(tmp_path / "finder")), Index(tmp_path / "index")
    monkeypatch.setattr(scene.Scene, "default_networks", (first, finder))
    index.update(photos / "mugs", features="scene")
    assert index.update(photos / "mugs", backbone=second).encoded == 4
    assert index.model.info["features"] == "scene"
    assert index.update(photos / "mugs", backbone=second).encoded == 0
    tiny_backbone(finder, seed=1)
    assert (index.update(photos / "mugs").encoded, "have changed" in caplog.text) == (4, True)


def test_cells_follow_the_object_wherever_it_lies():
    rng, rows = np.random.default_rng(0), []
    thing = rng.normal(size=(3, 5, 4, 8))
    for top, left in ((1, 1), (8, 6)):
        tokens, weights = rng.normal(size=(3, 14, 14, 8)), np.zeros((14, 14))
        tokens[:, top : top + 5, left : left + 4], weights[top : top + 5, left : left + 4] = (
            thing,
            1,
        )
        rows.append(cells.on_object(tokens.reshape(3, -1, 8), weights))
    np.testing.assert_allclose(*rows, atol=2e-3)
    flipped = cells.on_object(tokens[:, :, ::-1].reshape(3, -1, 8), weights[:, ::-1])
    np.testing.assert_allclose(cells.mirrored(rows[1][None])[0], flipped, atol=1e-5)


def test_a_failed_download_is_one_sentence(photos, offline, tmp_path):
    done = cli(
        "index", photos, "--index", tmp_path / "i", "--features=scene", status=1, env=offline
    )
    assert done.stderr.splitlines()[-1].startswith("Error: Cannot download")
