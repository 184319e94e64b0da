"""How an index that still has version 1 of `scene` fits its projection."""

from sketchspace.model.scenes import BlockUse, Recipe

FIRST_SCENE = Recipe(
    {
        "cells": BlockUse((1, 1, 1), 384),
        "pooled": BlockUse((0.2, 0.2, 0.2)),
        "shape": BlockUse((0.07, 0.2, 0.07), 256),
    },
    bits=(0, 0, 0),
    identity_block="pooled",
    hub_weight=(0.7, 0.45, 0.7),
)
