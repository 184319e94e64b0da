"""Query expansion, against the same sum written out."""

import numpy as np
import pytest

from sketchspace.common.arrays import unit_rows
from sketchspace.model.projection import VECTOR, Projection
from sketchspace.model.steps.expansion import QueryExpansion
from sketchspace.model.steps.scaling import Join

JOIN = Join(VECTOR, [("other", 2, 1.0), ("value", 3, 1.0), ("key", 4, 1.0)])


def rows(rng, count):
    return {name: rng.normal(size=(count, width)) for name, width, _ in JOIN.parts}


def expanding(sample):
    step = QueryExpansion.between(JOIN, "key", "value", 2.0, 3)
    return Projection((JOIN, step)).adapted(sample)


@pytest.mark.parametrize("seed", range(5))
def test_a_sketch_gains_the_values_of_its_nearest_objects_and_a_photo_nothing(seed):
    rng = np.random.default_rng(seed)
    sample, sketch = [rows(rng, count) for count in (1, 2, 5, 6)], rows(rng, 1)
    objects = {n: unit_rows(np.vstack([p[n][2:] for p in sample])) for n in ("key", "value")}
    cosines = objects["key"] @ unit_rows(sketch["key"])[0]
    gain = sum(max(cosines[n], 0) ** 2 * objects["value"][n] for n in np.argsort(cosines)[-3:])
    plain = np.hstack(list(sketch.values()))
    expected = plain + np.pad(2 / 3 * gain, (2, 4))
    np.testing.assert_allclose(expanding(sample).sketches(sketch), expected, atol=3e-3)
    np.testing.assert_allclose(expanding(sample).photos(sketch), plain, atol=1e-6)


def test_without_busy_photos_it_does_nothing_whatever_it_knew_before():
    rng = np.random.default_rng(0)
    projection, sketch = expanding([rows(rng, 9)]).adapted([rows(rng, 2)]), rows(rng, 1)
    np.testing.assert_array_equal(projection.sketches(sketch), projection.photos(sketch))
