import diskcache
import numpy as np
import pytest

from sketchspace.features import cache


@pytest.fixture
def computed(tmp_path, monkeypatch):
    """Asks for pictures by number, and returns those that had to be computed."""
    monkeypatch.setenv("SKETCHSPACE_CACHE", str(tmp_path))

    def ask(*numbers):
        made = []

        def compute(new):
            made.extend(numbers[n] for n in new)
            return [{"block": np.full(100_000, numbers[n], np.uint8)} for n in new]

        with cache.filling():
            found = cache.cached("recipe", [np.array([n]) for n in numbers], compute)
        assert tuple(rows["block"][0] for rows in found) == numbers
        return made

    return ask


def test_it_keeps_what_was_used_last_within_its_bound(computed, tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 2_000_000)
    assert [n for number in range(1, 60) for n in computed(0, number)] == list(range(60))
    assert sum(file.stat().st_size for file in tmp_path.rglob("*.val")) < 2_200_000


def test_damage_only_costs_time_and_nothing_is_unpickled(computed, tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "sprung"), "w")

    computed(1)
    with diskcache.Cache(tmp_path / "blocks") as kept:
        kept[next(iter(kept))] = Trap()
    assert (computed(1), computed(1), (tmp_path / "sprung").exists()) == ([1], [], False)
    (tmp_path / "blocks/cache.db").write_bytes(b"junk" * 999)
    assert computed(1, 2) == [1, 2]
