"""Choosing each split's test rows: at random, by unseen class, or as given."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from sketchspace.common.arrays import distinct_rows
from sketchspace.common.tables import Record, read_records
from sketchspace.common.types import Array
from sketchspace.datasets.layout import SPLITS, originals
from sketchspace.datasets.pairs import Pair, file_names, labels_of
from sketchspace.datasets.sheets import matched_order
from sketchspace.datasets.views import Source
from sketchspace.errors import InputError
from sketchspace.study.data import Views

_DEFAULT_TEST_SHARE = 0.3
_FEWEST_TRAINING_GROUPS = 6


def tested_groups(views: Views, pairs: Sequence[Pair], share: float | None) -> int:
    """How many photos a random split tests on: as many as the pairs' own split, if there is one."""
    total = len(np.unique(views.groups))
    listed = len({pair.photo for pair in pairs if pair.split == "test"})
    count = listed if share is None and 0 < listed < total else round(_checked(share) * total)
    _require_enough(total - count, count)
    return count


def held_out_rows(views: Views, count: int, seed: int, repeat: int) -> Array:
    """The test rows of one random split. They do not depend on how many repeats there are."""
    order = np.random.default_rng([seed, repeat]).permutation(np.unique(views.groups))
    return np.isin(views.groups, order[:count])


def unseen_rows(views: Views, share: float | None, seed: int, repeat: int) -> Array:
    """Every row of some classes."""
    if views.labels is None or views.labels.ndim > 1:
        raise InputError("A split by unseen class needs one label for each row.")
    classes = np.unique(views.labels)
    count = max(2, round(_checked(share) * len(classes)))
    if len(classes) - count < 2:
        raise InputError(
            f"A split by unseen class needs 2 classes on each side; there are {len(classes)}."
        )
    chosen = np.random.default_rng([seed, repeat]).permutation(classes)[:count]
    return np.isin(views.groups, views.groups[np.isin(views.labels, chosen)])


def given_rows(split: Source, views: Views, pairs: Sequence[Pair]) -> list[Array]:
    """The test rows of each split in a file, in an array, or in the pairs themselves."""
    size = len(views.groups)
    if isinstance(split, str) and split == "official":
        masks = [np.array([pair.split == "test" for pair in pairs], bool)]
        if not masks[0].any():
            raise InputError(
                "The official split needs PAIRS with test rows; with --views, give --split FILE."
            )
    elif isinstance(split, str | os.PathLike):
        if not Path(split).is_file():
            raise InputError(f"The split is random, unseen, official or a file, not {split}.")
        masks = _from_table(Path(split), views, pairs)
    else:
        masks = [_as_mask(row.tolist(), "The split") for row in np.atleast_2d(split)]
    for mask in masks:
        if len(mask) != size:
            raise InputError(f"The split has {len(mask)} rows, and the data {size}.")
        tested = views.tested(mask)
        trained, left = (len(np.unique(views.groups[side])) for side in (~mask, tested))
        if left < 2 and tested.sum() < mask.sum():
            raise InputError(
                f"{mask.sum() - tested.sum()} of the split's {mask.sum()} test rows have their "
                "photo, or an equal row of either view, in training too, which would inflate the "
                "figures. Keep all the rows of a photo on one side, as --split random does."
            )
        _require_enough(trained, left)
    return masks


def held_out_pairs(pairs: Sequence[Pair], split: str) -> list[Pair]:
    """The pairs marked train or test, for one split of that kind."""
    if split not in ("official", "random", "unseen"):
        raise InputError(f"The split is official, random or unseen, not {split}.")
    if split == "official":
        if not any(pair.split == "test" for pair in pairs):
            raise InputError("The official split needs PAIRS with test rows.")
        return list(pairs)
    first, labels = originals(pair.photo for pair in pairs), labels_of(pairs)
    groups = distinct_rows(np.array([str(first[pair.photo]) for pair in pairs]))[1]
    views = Views(groups, groups, groups, None if labels is None else np.array(labels), True)
    if split == "unseen":
        mask = unseen_rows(views, None, 0, 0)
    else:
        mask = held_out_rows(views, tested_groups(views, pairs, None), 0, 0)
    return [replace(p, split="test" if m else "train") for p, m in zip(pairs, mask, strict=True)]


def split_table(masks: Sequence[Array], pairs: Sequence[Pair]) -> Iterator[Sequence[object]]:
    """splits.csv, which `given_rows` reads back."""
    yield ["repeat", "row", "split", *["sketch", "photo"] * bool(pairs)]
    names = file_names(pairs)
    for (repeat, row), is_held_out in np.ndenumerate(masks):
        yield [repeat, row + 1, "test" if is_held_out else "train", *(names[row] if pairs else ())]


def _from_table(path: Path, views: Views, pairs: Sequence[Pair]) -> list[Array]:
    size, repeats = len(views.groups), defaultdict[str, list[Record]](list)
    for record in read_records(path, ["split"]):
        repeats[record.cells.get("repeat", "")].append(record)
    masks = []
    for records in repeats.values():
        mask = _as_mask([record.cells.get("split", "") for record in records], str(path))
        if "row" in records[0].cells:
            rows = [int(r) if (r := record.cells["row"]).isdecimal() else -1 for record in records]
            if sorted(rows) not in (list(range(size)), list(range(1, size + 1))):
                raise InputError(f"{path} must list each of the {size} rows once for each repeat.")
            mask = mask[np.argsort(rows)]
            records = [records[position] for position in np.argsort(rows)]
        else:
            names = [name for name in records[0].cells if name not in ("split", "repeat")]
            columns = {name: [record.cells.get(name, "") for record in records] for name in names}
            ids = {name: cells for name, cells in columns.items() if len(set(cells)) == len(cells)}
            order = matched_order(views.ids, ids, f"The views and {path.name}")
            mask = mask if order is None else mask[order]
        for record, pair in zip(records, pairs, strict=False):
            for column, file in (("sketch", pair.sketch), ("photo", pair.photo)):
                if Path(record.cells.get(column, file.name)).name != file.name:
                    raise InputError(f"{path}, line {record.line}, should be about {file.name}.")
        masks.append(mask)
    if not masks:
        raise InputError(f"{path} lists no rows.")
    return masks


def _as_mask(values: Sequence[object], name: str) -> Array:
    sides = [SPLITS.get(str(value).lower(), value) for value in values]
    for side in sides:
        if side not in ("train", "validation", "test") and not isinstance(side, bool):
            raise InputError(f"{name} holds {side!r}, where train or test is needed.")
    return np.array([side in ("test", True) for side in sides])


def _checked(share: float | None) -> float:
    if share is not None and not 0 < share < 1:
        raise InputError(f"The test share must lie between 0 and 1, not {share}.")
    return share or _DEFAULT_TEST_SHARE


def _require_enough(trained: int, tested: int) -> None:
    if tested < 2 or trained < _FEWEST_TRAINING_GROUPS:
        raise InputError(
            f"A study needs {_FEWEST_TRAINING_GROUPS} photos to train on and 2 to test on, "
            f"but this would have {trained} and {tested}."
        )
