"""A product's fields as filters and facets see them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sketchspace.common.names import as_number, folded

_MOST_VALUES = 200


def summary(
    products: Iterable[Sequence[Mapping[str, Sequence[Any]]]],
    names: Iterable[str],
    shown: Iterable[str],
) -> dict[str, dict[str, Any]]:
    """From each product's variants: every field's range, or its commonest values with counts."""
    counts: dict[str, Counter[Any]] = defaultdict(Counter)
    spelling: dict[tuple[str, object], str | float] = {}
    for variants in products:
        held = dict.fromkeys((n, v) for fields in variants for n in fields for v in fields[n])
        spelt = ((name, spelling.setdefault((name, folded(str(v))), v)) for name, v in held)
        for name, value in dict.fromkeys(spelt):
            counts[name][value] += 1
    described, public = {}, set(shown)
    for name in sorted(names):
        values = counts[name]
        numbers = [as_number(value) for value in values]
        facts: dict[str, Any] = {"shown": name in public}
        if numbers and all(number == number for number in numbers) and name != "id":
            facts |= {"min": min(numbers), "max": max(numbers)}
        if name not in ("id", "price") and ("min" not in facts or len(values) <= 30):
            common = values.most_common(_MOST_VALUES)
            facts |= {"values": [str(v) for v, _ in common], "counts": [n for _, n in common]}
        described[name] = facts
    return described
