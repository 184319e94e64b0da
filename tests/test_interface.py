"""Every released name, argument, flag and route is still there, and means the same call."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

STORED = Path(__file__).with_name("stored")


def breaks(released, now):
    """The ways in which a call that worked with `released` could fail with `now`."""
    defaults, before = (dict(a.lstrip("*").split("=", 1) for a in side) for side in (now, released))
    for name, default in before.items():
        if name not in defaults or default not in ("required", defaults[name]):
            yield f"{name} is gone, or has another default"
    yield from (
        f"{n} is required" for n, d in defaults.items() if d == "required" and n not in before
    )
    old, new = ([a.split("=")[0] for a in side if a[0] != "*"] for side in (released, now))
    if new[: len(old)] != old:
        yield "the order has changed"


@pytest.mark.parametrize("release", sorted(STORED.glob("interface-*.json")), ids=lambda p: p.stem)
def test_the_released_interface_still_holds(release):
    now = json.loads(subprocess.check_output([sys.executable, STORED / "interface.py"]))
    released = json.loads(release.read_text())
    assert released.keys() - now.keys() == set()
    found = {name: list(breaks(arguments, now[name])) for name, arguments in released.items()}
    assert {name: reasons for name, reasons in found.items() if reasons} == {}


@pytest.mark.parametrize(
    "now",
    [["b=1", "a=required"], ["a=required", "b=2"], ["a=required"], ["a=1", "b=1", "*c=required"]],
)
def test_a_break_is_noticed(now):
    assert list(breaks(["a=required", "b=1"], now))
