import numpy as np
import pytest

from sketchspace.common.arrays import unit_rows
from sketchspace.common.bits import Code
from sketchspace.features.blocks import Block, as_stored

# What the best evenly spaced levels lose of a standard normal's variance (Max, 1960, table II).
LOSSES = {1: 0.3634, 2: 0.1188, 3: 0.03744, 4: 0.01154}


def uneven_rows(count, width, seed=0):
    """A few loud channels, and a steady offset, as networks' tokens have."""
    rng = np.random.default_rng(seed)
    loudness = np.exp(rng.normal(size=width) / 2)
    return unit_rows((rng.normal(size=(count, width)) * loudness + 0.3).astype(np.float32))


@pytest.mark.parametrize("width", [200, 768, 2465])
@pytest.mark.parametrize("bits", LOSSES)
def test_rows_lose_no_more_than_a_normal_does_and_are_unbiased(bits, width):
    rows, code = uneven_rows(50, width), Code(bits, width)
    decoded = code.decoded(codes := code.encoded(rows))
    assert codes.shape == (50, code.size)
    assert np.square(decoded - rows).sum(axis=1).mean() < 1.1 * LOSSES[bits] / (1 - LOSSES[bits])
    np.testing.assert_allclose((decoded * rows).sum(axis=1), 1, atol=1e-4)


@pytest.mark.parametrize("bits", [1, 2])
def test_products_among_many_rows_are_exact_for_the_best_and_close_for_the_rest(bits, monkeypatch):
    monkeypatch.setattr("sketchspace.common.bits._ROWS_A_TASK", 2500)
    rows, code = uneven_rows(6000, 1025), Code(bits, 1025, with_offset=True)
    probes, codes = rows[:2] + rows[2:4], code.encoded(rows)
    probes[:, -1] = -1
    found, exact = code.dot_products(probes, codes), probes @ code.decoded(codes).T
    best = np.argsort(-exact.max(axis=0))[:30]
    np.testing.assert_allclose(found[:, best], exact[:, best], atol=1e-5)
    assert 0.001 < np.abs(found - exact).mean() < 0.07
    np.testing.assert_array_equal(code.decoded(codes)[:, -1], rows[:, -1])


def test_a_block_is_rounded_once_and_zeros_stay_zero():
    block, rows = Block("cells", bits=(4, 4, 1)), uneven_rows(5 * 16, 384).reshape(5, 16, 384)
    rows[1] = 0
    once = as_stored({"cells": rows}, [block])["cells"]
    errors = np.square(once - rows).sum(axis=2).mean(axis=1)
    assert (errors[0] < 0.02, errors[1], errors[2:].min() > 0.3) == (True, 0, True)
    np.testing.assert_allclose(as_stored({"cells": once}, [block])["cells"], once, atol=0.01)


def test_the_rotation_that_stored_bits_rest_on_never_changes():
    row = np.sin(np.arange(48, dtype=np.float32))[None]
    assert Code(2, 48).encoded(row)[0, :12].tobytes().hex() == "017557ed3b58e98bc17ac5f4"
