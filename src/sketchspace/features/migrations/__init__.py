"""Reading features that earlier releases stored. Nothing here ever changes."""

from sketchspace.common.types import Array

SHAPE_WIDTH = 2464
FIRST_DINOV2 = (
    "facebook/dinov2-small",
    "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "ae1e99fcefd534ed",
)
"""`scene` found its regions with these weights before it recorded them."""


def blocks_of(features: str, rows: Array) -> dict[str, Array]:
    """Rows as versions 1 and 2 had them, with all blocks side by side, taken apart."""
    if features == "deep":
        cells = rows[:, :-SHAPE_WIDTH].reshape(len(rows), 27, -1)
        return {"cells": cells, "shape": rows[:, -SHAPE_WIDTH:]}
    if features == "scene":
        end = rows.shape[1] - SHAPE_WIDTH - 1
        start = end - end // 17
        return {
            "cells": rows[:, :start].reshape(len(rows), 16, -1),
            "pooled": rows[:, start:end],
            "shape": rows[:, end:-1],
            "kind": rows[:, -1] * 1024,
        }
    return {features: rows}
