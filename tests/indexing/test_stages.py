"""`scene`'s stages, on tiny networks with random weights."""

import numpy as np
import pytest
from helpers import cli, paths, ranking, sql
from PIL import Image, ImageOps
from tiny_networks import add_busy_photos

from sketchspace import Index
from sketchspace.errors import CancelledError
from sketchspace.features import detection, proposals, scene
from sketchspace.indexing import growth
from sketchspace.networks.encoder import Encoder
from sketchspace.networks.weights import OWLVIT, Backbone


@pytest.fixture
def library(photos, tiny_networks, monkeypatch):
    """Twenty plain photos and four busy ones. `passes` lists the networks that saw a picture."""
    monkeypatch.setattr(proposals, "boxes_wanted", lambda *_: 5)
    add_busy_photos(photos)
    return photos


@pytest.fixture
def passes(monkeypatch):
    families, pictures = [], Encoder.pictures

    def noted(self, shown, *rest, **options):
        families.extend([self.architecture.family] * len(shown))
        return pictures(self, shown, *rest, **options)

    monkeypatch.setattr(Encoder, "pictures", noted)
    return families


def test_quick_needs_one_network_and_a_later_run_ends_as_a_single_one(
    library, sketch, passes, tmp_path
):
    index, whole = Index(home := tmp_path / "index"), Index(tmp_path / "whole")
    assert index.update(library, features="scene", quick=True).encoded == 24
    assert (len(index.search(sketch, 99)), set(passes)) == (24, {"DINOv2"})
    assert "24 photos not refined yet" in cli("info", "--index", home).stdout
    assert "without --quick" in index.search(text="a lamp").warnings[0]
    stored = (home / "catalog.sqlite").read_bytes()
    assert index.update(library, quick=True).encoded == 0
    assert (home / "catalog.sqlite").read_bytes() == stored
    passes.clear()
    index.update(library)
    # One for each photo and its pseudo-sketch, and one for each object of a busy one.
    assert passes.count("SigLIP") == 24 + 24 + 4 * detection.MOST_OBJECTS
    assert (passes.count("OWL-ViT"), index.info()["unrefined"]) == (4, 0)
    whole.update(library, features="scene", rebuild=True)
    assert ranking(index, sketch) == ranking(whole, sketch)
    assert (len(index.models()), index.info()["spaces"]) == (1, ["sketch", "colour", "words"])


def test_searches_use_what_each_photo_has_while_it_is_refined(
    library, sketch, tmp_path, monkeypatch
):
    monkeypatch.setattr(growth.Growth, "is_due", property(lambda self: self.in_batches))
    index, seen = Index(tmp_path / "index"), []

    def search(task, done, total):
        if task.startswith("Refining"):
            found = index.search(sketch, 99), index.search(photo=library / "busy-0.jpg", k=99)
            seen.append((index.info()["unrefined"], index.model.extractor.stage, *map(len, found)))
            if done == 12:
                raise CancelledError

    with pytest.raises(CancelledError):
        index.update(library, features="scene", progress=search)
    assert {(by_sketch, by_photo) for *_, by_sketch, by_photo in seen} == {(24, 24)}
    assert seen[0][:2] == (24, 0)
    assert seen[3][0] < 18 and seen[3][1] != 0
    assert index.update(library).encoded == 12


def boxes_of(index, path):
    vectors = index.vectors()
    return vectors.boxes[np.array(vectors.paths) == path]


def test_a_new_version_of_the_regions_is_found_again_inside_the_frame(
    library, passes, tmp_path, monkeypatch
):
    ImageOps.expand(Image.open(library / "busy-0.jpg"), (0, 100)).save(library / "busy-0.jpg")
    (index := Index(tmp_path / "index")).update(library, features="scene")
    before = boxes_of(index, "busy-0.jpg")
    newer = scene.REGIONS._replace(version=scene.REGIONS.version + 1)
    monkeypatch.setattr(scene.Scene, "blocks", (*scene.Scene.blocks[:-1], newer))
    monkeypatch.setattr(detection, "detect", lambda *_: [(0.5, 0, 0.02, 0.5)])
    passes.clear()
    assert (index.update(library).encoded, passes.count("SigLIP")) == (4, 4 * (4 + 1))
    expected = [*before[: 2 + 4], (0.5, 0.125, 0.02, 0.375)]
    np.testing.assert_allclose(boxes_of(index, "busy-0.jpg"), expected, atol=0.01)


@pytest.mark.parametrize("at_once", [False, True])
def test_without_the_detector_an_index_is_searched_and_is_refined_later(
    at_once, library, sketch, tmp_path, monkeypatch, caplog
):
    index = Index(tmp_path / "index")
    with monkeypatch.context() as offline:
        offline.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
        offline.setattr(detection, "DETECTOR", Backbone(OWLVIT, "0" * 40))  # In no cache.
        index.update(library, features="scene", rebuild=at_once)
        assert f"Cannot download the network {OWLVIT}" in caplog.text
        hits, revision = index.search(sketch, 99, text="a lamp"), index.revision
        assert (len(hits), hits.warnings, index.info()["unrefined"]) == (24, [], 4)
        assert (index.update(library).encoded, index.revision) == (0, revision)
    assert (index.update(library).encoded, index.info()["unrefined"]) == (4, 0)


def test_a_colour_beside_a_sketch_describes_the_object_drawn(library, sketch, tmp_path):
    (index := Index(tmp_path / "index")).update(library, features="scene")
    beside = index.search(sketch, 99, color="green")
    assert beside == index.search(sketch, 99, things=[{"color": "green"}])
    alone = index.search(sketch, 99)
    assert paths(beside) != paths(alone)
    assert {hit.path: hit.box for hit in beside} == {hit.path: hit.box for hit in alone}


def test_a_region_takes_a_few_bits_a_value_and_can_be_retrained_without_its_photo(
    library, demo, sketch, tmp_path
):
    index = Index(home := tmp_path / "index")
    index.update(library, features="scene")
    ((size,),) = sql(
        home / "catalog.sqlite", "SELECT max(length(data)) FROM vectors WHERE space = 'sketch'"
    )
    assert size < index.model.info["dimensions"] / 2
    for name in ("mugs/mug-04", "lamps/lamp-04", "vases/vase-04"):
        index.add_pair(demo / f"sketches/{name.split('/')[1]}.ndjson", f"{name}.jpg")
    library.rename(tmp_path / "unplugged")
    assert (index.retrain().gallery, index.check()) == (24, [])


def test_a_draft_needs_only_the_small_network(library, demo, sketch, passes, tmp_path):
    (index := Index(tmp_path / "index")).update(library, features="scene")
    passes.clear()
    draft = index.search(sketch, 99, draft=True)
    assert (set(passes), draft.draft, len(draft)) == ({"DINOv2"}, True, 24)
    assert (index.search(sketch).draft, set(passes)) == (False, {"DINOv2", "SigLIP"})
    assert not Index(demo / "index").search(sketch, draft=True).draft


def test_among_busy_photos_a_sketch_is_expanded_and_never_called_weak(
    library, sketch, tmp_path, monkeypatch
):
    monkeypatch.setattr("sketchspace.search.weak_match.for_sketch", lambda *_, **__: np.inf)
    for name, folder, is_busy in (("all", library, True), ("mugs", library / "mugs", False)):
        (index := Index(tmp_path / name)).update(folder, features="scene")
        assert index.search(sketch).weak != is_busy
        length = np.linalg.norm(index.model.embed_sketches([sketch]))
        assert np.isclose(length, 1, atol=1e-5) != is_busy
