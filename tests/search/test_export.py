"""Vectors that leave the index rank as its own search does."""

import shutil

import numpy as np
import pytest

from sketchspace import Model


def ranked(index, sketch, **options):
    stored = index.vectors()
    scores = (index.query_vectors(sketch, **options) @ stored.vectors.T).max(axis=0)
    return {stored.keys[row]: scores[row] for row in np.argsort(scores)}  # The best row stays.


def test_the_largest_dot_product_is_the_searchs_score(index, demo):
    for sketch in sorted(demo.glob("sketches/*-01.ndjson")):
        expected = {hit.key: hit.score for hit in index.search(sketch, 99)}
        assert ranked(index, sketch) == pytest.approx(expected, abs=1e-5)
        poses_alone = ranked(index, sketch, exact=0)
        assert all(
            expected[key] - 0.2 < poses_alone[key] <= expected[key] + 1e-5 for key in expected
        )
        top = ranked(index, sketch, exact=3)
        assert sorted(top, key=top.get)[:-4:-1] == list(expected)[:3]


def test_a_shops_rows_name_its_products(shop, sketch):
    found = ranked(shop, sketch)
    assert sorted(found, key=found.get, reverse=True) == [
        hit.key for hit in shop.search(sketch, 99)
    ]


def test_the_fingerprint_changes_with_the_model_and_only_then(index, photos, tmp_path):
    before = index.vectors()
    index.model.save(tmp_path / "model")
    assert Model.load(tmp_path / "model").fingerprint == before.fingerprint
    (photos / "lamps").rename(photos / "lights")
    index.update()
    assert index.model.fingerprint == before.fingerprint
    shutil.rmtree(photos / "mugs")
    index.update()
    assert index.model.fingerprint == index.vectors().fingerprint != before.fingerprint
