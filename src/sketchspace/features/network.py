"""The network half of `deep`: patch tokens, pooled on a grid that is laid on the frame."""

from collections.abc import Sequence

import numpy as np

from sketchspace.common.types import Array
from sketchspace.common.work import batches
from sketchspace.features import runtime
from sketchspace.features.backbone import Backbone
from sketchspace.imaging.raster import averaged_to

_SIDE = 224
_GRID = 3
# What all of a picture's patches have in common is mostly its style: ink, leather, lighting.
_STYLE_REMOVED = 0.6
# Patches outside the object still describe its outline, but say less.
_BACKGROUND_WEIGHT = 0.3
# In twelfths. SigLIP's last blocks know the kind of object, but forget its shape.
_DEPTHS = {runtime.DINO: (8, 10, 12), runtime.SIGLIP: (7, 8, 9)}


@runtime.queued
def pooled_tokens(backbone: Backbone, pictures: Sequence[Array], exact: bool) -> Array:
    """For each picture, layer-normed patch tokens of a few blocks on a 3 by 3 grid.

    The network sees the first three channels. The fourth is 255 inside the object.
    """
    network = runtime.load(backbone, exact=exact)
    import torch

    module, is_dino = network.module, network.family is runtime.DINO
    # DINOv2 takes any size, and gains nothing from a larger one.
    size = _SIDE if is_dino else module.config.image_size
    side, depths, rows = (
        size // module.config.patch_size,
        network.blocks(_DEPTHS[network.family]),
        [],
    )
    for batch in batches(pictures, runtime.AT_ONCE):
        pixels = network.pixels([averaged_to(picture[..., :3], size) for picture in batch])
        pooling = np.array([[_pooling(picture[..., 3], side)] for picture in batch], np.float32)
        with network.running():
            states = [module.embeddings(pixels).float()]
            for block in getattr(module.encoder, network.family.blocks_attribute)[: depths[-1]]:
                states.append(block(states[-1]) if is_dino else block(states[-1], None))
            patches = torch.stack([states[depth][:, -(side**2) :] for depth in depths], dim=1)
            normed = torch.nn.functional.layer_norm(patches, patches.shape[-1:])
        pooled = (pooling @ normed.cpu().numpy()).reshape(len(batch), -1)
        rows.append(pooled / np.sqrt(pooled.shape[1]))
    return np.vstack(rows).astype(np.float16)


def _pooling(inside: Array, side: int) -> Array:
    """The (cells, patches) matrix that weighs, centres and pools one picture's tokens."""
    offsets = (np.arange(side) + 0.5) / side * _GRID - (np.arange(_GRID)[:, None] + 0.5)
    window = np.exp(-2 * offsets**2)
    window /= window.sum(axis=1, keepdims=True)
    covered = averaged_to(inside / 255, side).ravel()
    weights = _BACKGROUND_WEIGHT + (1 - _BACKGROUND_WEIGHT) * covered
    cells = np.kron(window, window) * weights
    return np.asarray(cells - _STYLE_REMOVED * np.outer(cells.sum(axis=1), weights / weights.sum()))
