"""Retraining tells the truth, and every model that it leaves can be reached again."""

import json
import shutil
import weakref

import numpy as np
import pytest
from helpers import add_variations, cli, collect_misleading_pairs, ranking

from sketchspace import Index, train
from sketchspace.datasets import read_pairs
from sketchspace.errors import InputError, NotFoundError
from sketchspace.feedback.evidence import Evidence
from sketchspace.store.catalog.blocks import Blocks


def scribble(rng):
    return [np.cumsum(rng.normal(0, 20, (2, 25)), axis=1).tolist() for _ in range(3)]


def test_a_better_model_is_adopted_kept_and_can_be_undone(index, home, demo, photos, sketch):
    before = ranking(index, sketch)
    collect_misleading_pairs(index, demo)
    outcome = index.retrain()
    assert (outcome.adopted, outcome.verdict, outcome.tested) == (True, "better", 12)
    assert outcome.after["mrr"] > outcome.before["mrr"]
    after = ranking(index, sketch)
    assert after != before
    index.update(photos)
    assert ranking(index, sketch) == after

    # With nothing new, the current model must not get credit for pairs that it has seen.
    again = index.retrain()
    assert (again.adopted, again.before) == (False, outcome.after)
    assert "Model 1 is now in use" in cli("restore", "--index", home).stdout
    assert ranking(index, sketch) == before
    assert "from 12 pairs" in cli("restore", "--index", home).stdout
    assert ranking(index, sketch) == after


def test_a_model_that_is_no_better_changes_nothing(index, home, demo, sketch):
    before = ranking(index, sketch)
    with pytest.raises(InputError, match="at least 3"):
        index.retrain()
    for number, pair in enumerate(read_pairs(demo), start=1):
        index.add_pair(pair.sketch, f"{pair.label}/{pair.photo.name}")
        if number == 3:
            assert "Too little evidence" in cli("retrain", "--index", home).stdout
    assert "no better, so nothing changed" in cli("retrain", "--index", home).stdout
    assert ranking(index, sketch) == before
    with pytest.raises(InputError, match="no previous model"):
        index.restore_model()


@pytest.mark.parametrize("seed", range(3))
def test_scribbles_are_too_little_evidence(seed, index):
    rng = np.random.default_rng(seed)
    for path, _ in sorted(index.random_photos(20))[:19]:
        index.add_pair(scribble(rng), path)
    outcome = index.retrain()
    assert (outcome.adopted, outcome.verdict) == (False, "too little evidence")


def test_luck_is_not_called_better():
    rng = np.random.default_rng(0)
    ranks = rng.integers(1, 501, (2000, 2, 19))
    luck, photos, one_up = np.full(19, 250.5), np.arange(19), (np.arange(2, 21), np.arange(1, 20))
    assert [Evidence(*both, luck, photos, 500).verdict for both in ranks].count("better") == 0
    assert Evidence(*one_up, luck, photos, 500).verdict == "better"
    # Nineteen sketches of one photo are one piece of evidence.
    assert Evidence(*one_up, luck, 0 * photos, 500).verdict != "better"


@pytest.mark.parametrize("exported", [False, True])
def test_a_deleted_pair_is_unlearned(exported, index, home, demo, photos, sketch, tmp_path):
    collect_misleading_pairs(index, demo)
    never_wrong = Index(shutil.copytree(home, tmp_path / "never-wrong"))
    never_wrong.retrain()
    wrong = index.add_pair(demo / "sketches/vase-01.ndjson", "mugs/mug-01.jpg")
    if exported:
        index.export_pairs(tmp_path / "out")
        index.update(photos, model=train(tmp_path / "out"))
    else:
        assert index.retrain().adopted
    assert ranking(index, sketch) != ranking(never_wrong, sketch)
    index.delete_pair(wrong.id)
    outcome = index.retrain()
    assert (outcome.adopted, outcome.verdict) == (True, "unlearned")
    assert ranking(index, sketch) == ranking(never_wrong, sketch)


def test_deleting_every_pair_leads_back_to_the_photos_alone(index, demo, sketch):
    before = ranking(index, sketch)
    collect_misleading_pairs(index, demo)
    index.retrain()
    for pair in index.pairs():
        index.delete_pair(pair.id)
    assert index.retrain().verdict == "unlearned"
    assert ranking(index, sketch) == before


def test_a_model_trained_on_an_export_gets_no_credit_for_those_pairs(index, demo, photos, tmp_path):
    rng = np.random.default_rng(0)
    for path, _ in sorted(index.random_photos(20))[:15]:
        index.add_pair(scribble(rng), path)
    index.export_pairs(tmp_path / "out")
    train(tmp_path / "out", method="CCA").save(tmp_path / "model")
    index.update(photos, model=tmp_path / "model")
    firsts = [index.search(index.pair_sketch(p.id), 1)[0].id == p.photo_id for p in index.pairs()]
    assert np.mean(firsts) > 0.7  # It knows them by heart, and nothing else.
    assert index.retrain().before["acc@1"] < 0.3


def test_before_is_the_model_in_use_on_the_pairs_that_are_new_to_it(index, demo):
    collect_misleading_pairs(index, demo)
    index.retrain()
    new = [pair for pair in read_pairs(demo) if pair.label in ("vases", "bottles")]
    for pair in new:
        index.add_pair(pair.sketch, f"{pair.label}/{pair.photo.name}")
    ranks = [
        [hit.path for hit in index.search(p.sketch, 20)].index(f"{p.label}/{p.photo.name}") + 1
        for p in new
    ]
    outcome = index.retrain()
    assert (outcome.pairs, outcome.tested) == (20, 8)
    assert outcome.before["mrr"] == pytest.approx(np.mean(1 / np.array(ranks)), abs=0.1)


def test_a_retraining_goes_on_with_the_pairs_that_it_began_with(index, demo):
    collect_misleading_pairs(index, demo)

    def delete_one(task, done, total):
        index.delete_pair(index.pairs()[0].id)

    outcome = index.retrain(progress=delete_one)
    assert (outcome.pairs, outcome.adopted) == (12, True)
    assert len(index.pairs()) < 10


def test_the_history_is_short_and_always_has_the_photos_only_model(demo, sketch, tmp_path):
    home, rankings = tmp_path / "index", {}
    pairs = [pair for pair in read_pairs(demo) if pair.split == "train"]
    index = Index(home)
    for count in range(2, 12):
        index.update(demo / "photos", model=train(pairs[:count], method="CCA"))
        rankings[index.models()[-1].number] = ranking(index, sketch)
    listed = json.loads(cli("info", "--index", home, "--json").stdout)["models"]
    assert [model["pairs"] for model in listed] == [0, *range(4, 12)]
    assert "from 5 pairs" in cli("restore", "--to", 5, "--index", home).stdout
    assert ranking(index, sketch) == rankings[5]
    index.restore_model(listed[0]["number"])
    assert ranking(index, sketch) == ranking(Index(demo / "index"), sketch)
    index.restore_model()
    assert ranking(index, sketch) == rankings[5]
    with pytest.raises(NotFoundError, match="choose 1, 4, 5"):
        index.restore_model(2)


def test_the_photos_that_it_tests_among_are_never_all_in_memory(index, demo, photos, monkeypatch):
    add_variations(photos, 60)
    index.update(photos)
    collect_misleading_pairs(index, demo)
    regions, loaded, held = Blocks.regions, [], []

    def counted(*arguments):
        loaded.append(weakref.ref((rows := regions(*arguments))["shape"]))
        held.append(sum(row() is not None for row in loaded))
        return rows

    monkeypatch.setattr(Blocks, "regions", counted)
    for limit in ("model.scoring._PHOTOS", "indexing.publish._EMBEDDED"):
        monkeypatch.setattr(f"sketchspace.{limit}_AT_ONCE", 4)
    monkeypatch.setattr("sketchspace.indexing.sample.SAMPLED_PHOTOS", 8)
    assert (index.retrain().gallery, max(held) < 45) == (80, True)
