"""A model is never scored on what it learned from."""

import shutil
from dataclasses import replace

import pytest
from helpers import cli

from sketchspace import evaluate, train
from sketchspace.datasets import read_pairs
from sketchspace.errors import InputError


@pytest.fixture(scope="module")
def model(demo):
    return train(demo)


@pytest.fixture
def sides(demo):
    pairs = read_pairs(demo)
    return [p for p in pairs if p.split != "test"], [p for p in pairs if p.split == "test"]


def marked(pairs, split):
    return [replace(pair, split=split) for pair in pairs]


@pytest.mark.parametrize("split", [None, "test"])
def test_the_pairs_that_it_learned_from_are_left_out(split, model, sides):
    learned, new = sides
    with pytest.raises(InputError, match="pairs that the model learned from"):
        evaluate(marked(learned, split), model)
    another_sketch = replace(learned[0], sketch=new[0].sketch)
    report = evaluate(marked([*learned, another_sketch, *new], split), model)
    assert report["left_out"] == len(learned) + 1
    assert report["results"] == evaluate(new, model)["results"]


def test_a_copy_of_a_training_photo_is_left_out_of_the_test(model, sides, tmp_path):
    learned, new = sides
    copy = shutil.copy(learned[0].photo, tmp_path / "copy.jpg")
    pairs = [*learned, *new, replace(new[0], photo=copy)]
    rows = [f"{pair.sketch},{pair.photo},{pair.split}\n" for pair in pairs]
    (tmp_path / "pairs.csv").write_text("sketch,photo,split\n" + "".join(rows))
    model.save(tmp_path / "model")
    done = cli("evaluate", tmp_path, "--model", tmp_path / "model")
    assert f"Sketches: {len(new)}." in done.stdout and "their photos: 1." in done.stdout
    assert "both train and test" in done.stderr and "copy.jpg" in done.stderr


def test_a_model_without_a_record_of_its_pairs_needs_a_test_split(model, sides):
    old, new = replace(model, seen=None), sides[1]
    with pytest.raises(InputError, match="too old to record"):
        evaluate(marked(new, None), old)
    assert evaluate(new, old)["sketches"] == len(new)
