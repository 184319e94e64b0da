"""Migrations from each version of the model file to the next. A released one never changes."""

from typing import Any

from sketchspace.common.types import Array
from sketchspace.features.migrations import FIRST_DINOV2, blocks_of


def pinned_networks(header: dict[str, Any], arrays: dict[str, Array]) -> None:
    header["backbone"] = header["backbone"] and {"name": header["backbone"]}
    header["scalars"]["pseudo_landmarks"] = header["scalars"].pop("imitated_landmarks")
    header["seen"] = None if header["training"]["pairs"] else []


def blocks_and_steps(header: dict[str, Any], arrays: dict[str, Array]) -> None:
    features, backbone = header["features"], header.pop("backbone")
    networks = [[backbone.get(key) for key in ("name", "revision", "weights")]] if backbone else []
    header["networks"] = networks + [FIRST_DINOV2] * (features == "scene")
    old, steps = header.pop("scalars") | arrays, list[dict[str, Any]]()
    arrays.clear()

    def add(step: str, block: str = "vector", **fields: Any) -> None:
        own = {name: value for name, value in fields.items() if hasattr(value, "shape")}
        arrays.update({f"{len(steps)}.{name}": array for name, array in own.items()})
        steps.append({"step": step, "block": block} | {n: fields[n] for n in fields.keys() - own})

    means = {
        side: {n: v[0, ...] for n, v in blocks_of(features, old[f"{side}_mean"][None]).items()}
        for side in ("sketch", "photo", "frame")
        if f"{side}_mean" in old
    }
    (_in_cells if "frame" in means else _in_one_row)(old, means, add)
    header |= {"stage": None, "bits": None}
    header |= {"steps": steps, "pose_rule": [100.0, 0.06] if "frame" in means else [20.0, 0.03]}


def _in_cells(old: dict[str, Any], means: dict[str, dict[str, Array]], add: Any) -> None:
    for block in ("cells", "pooled", "shape"):
        add("RegionCentre", block, **{side: blocks[block] for side, blocks in means.items()})
    add("Axes", "cells", weights=old["sketch_weights"])
    add("Power", "cells", power=old["power"])
    add("Axes", "shape", weights=old["shape_axes"])
    parts = [
        ("cells", 16 * old["sketch_weights"].shape[1], 1.0),
        ("pooled", means["photo"]["pooled"].size, old["pooled_weight"] ** 0.5),
        ("shape", old["shape_axes"].shape[1], old["shape_weight"] ** 0.5),
    ]
    for block, _, _ in parts:
        add("Unit", block)
    add("Join", parts=parts)
    if "shrunk" in old:
        add("Shrink", by=old["shrunk"])
    add("Unit")
    add("Hubs", "pooled", neighbours=5, same=0.98, **_hubs(old))


def _in_one_row(old: dict[str, Any], means: dict[str, dict[str, Array]], add: Any) -> None:
    for block in means["photo"]:
        add("Centre", block, **{side: blocks[block] for side, blocks in means.items()})
    weights = {"kind": 2.0**-10}
    add("Join", parts=[(n, mean.size, weights.get(n, 1.0)) for n, mean in means["photo"].items()])
    if old["power"] != 1:
        add("Power", power=old["power"])
    both = {"weights": old["sketch_weights"], "photo_weights": old.get("photo_weights")}
    if "anchors" in old:
        add("Classify", anchors=old["anchors"], **both)
        return
    add("Shared", nuisance=old.get("nuisance"), added=old.get("added_dimensions", 0), **both)
    add("Unit")
    if "kernel_rows" in old:
        add("KernelPull", rows=old["kernel_rows"], weights=old["kernel_weights"])
    if "landmarks" in old:
        add("Hubs", neighbours=10, same=0.9999 if old["pseudo_landmarks"] else None, **_hubs(old))


def _hubs(old: dict[str, Any]) -> dict[str, Any]:
    return {"landmarks": old["landmarks"], "owners": old["owners"], "weight": old["hub_weight"]}


MIGRATIONS = (pinned_networks, blocks_and_steps)
