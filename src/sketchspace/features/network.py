"""Running the frozen network. The only module that imports PyTorch."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from sketchspace.common.types import Array
from sketchspace.common.work import batches
from sketchspace.errors import InputError
from sketchspace.features.backbone import Backbone, require_network_extra
from sketchspace.imaging.raster import averaged_to

_SIDE = 224
_GRID = 3
# What all of a picture's patches have in common is mostly its style: ink, leather, lighting.
_STYLE_REMOVED = 0.6
# Patches outside the object still describe its outline, but say less.
_BACKGROUND_WEIGHT = 0.3


class _Family(NamedTuple):
    """How a kind of network takes its pixels, and which of its blocks to read, in twelfths."""

    mean: tuple[float, float, float]
    spread: tuple[float, float, float]
    depths: tuple[int, ...]
    blocks_attribute: str


_DINOV2 = _Family((0.485, 0.456, 0.406), (0.229, 0.224, 0.225), (8, 10, 12), "layer")
# Its last blocks know the kind of object, but forget its shape.
_SIGLIP = _Family((0.5, 0.5, 0.5), (0.5, 0.5, 0.5), (7, 8, 9), "layers")
_FAMILIES = {"dinov2": _DINOV2, "dinov2_with_registers": _DINOV2, "siglip": _SIGLIP}


def pooled_tokens(backbone: Backbone, pictures: Sequence[Array]) -> Array:
    """For each picture, layer-normed patch tokens of a few blocks on a 3 by 3 grid.

    The network sees the first three channels. The fourth is 255 inside the object.
    """
    network, family, blocks = _load(backbone)
    import torch

    # DINOv2 takes any size, and gains nothing from a larger one.
    size = _SIDE if family is _DINOV2 else network.config.image_size
    side, device = size // network.config.patch_size, next(network.parameters()).device
    rows = []
    for batch in batches(pictures, 8):
        small = [averaged_to(picture[..., :3], size) for picture in batch]
        scaled = ((np.array(small) / 255 - family.mean) / family.spread).astype(np.float32)
        pixels = torch.from_numpy(scaled).permute(0, 3, 1, 2)
        pooling = np.array([[_pooling(picture[..., 3], side)] for picture in batch], np.float32)
        with torch.inference_mode():
            states = network(pixels.to(device), output_hidden_states=True).hidden_states
            patches = torch.stack([states[block][:, -(side**2) :] for block in blocks], dim=1)
            normed = torch.nn.functional.layer_norm(patches, patches.shape[-1:])
            pooled = (torch.from_numpy(pooling).to(device) @ normed).flatten(1)
        rows.append(pooled.cpu().numpy() / np.sqrt(pooled.shape[1]))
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


@lru_cache(maxsize=2)
def _load(backbone: Backbone) -> tuple[Any, _Family, list[int]]:
    require_network_extra()
    folder = backbone.folder()
    import torch
    import transformers

    transformers.logging.disable_progress_bar()
    try:
        network = transformers.AutoModel.from_pretrained(
            folder, use_safetensors=True, trust_remote_code=False, dtype=torch.float32
        )
    except (OSError, ValueError) as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"Cannot load the backbone {backbone.name}: {reason}") from None
    family = _FAMILIES.get(network.config.model_type)
    if family is None:
        raise InputError(f"The backbone {backbone.name} is neither a DINOv2 nor a SigLIP model.")
    if family is _SIGLIP:
        network = network.vision_model
    blocks = [
        max(1, round(depth * network.config.num_hidden_layers / 12)) for depth in family.depths
    ]
    needed = getattr(network.encoder, family.blocks_attribute)[: blocks[-1]]
    setattr(network.encoder, family.blocks_attribute, needed)
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    return network.to(accelerator or "cpu").eval(), family, blocks
