"""Running the frozen network. The only module that imports PyTorch."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import cv2
import numpy as np

from sketchspace._types import Array
from sketchspace._work import batches
from sketchspace.errors import InputError

_SIDE = 224
_GRID = 4
# Blocks 8 and 10 of 12: later ones know the kind of object, but forget its shape.
_DEPTHS = (2 / 3, 5 / 6)
_MEAN, _SPREAD = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32) * 255


def pooled_tokens(backbone: str, pictures: Sequence[Array]) -> Array:
    """For each RGB picture, layer-normed patch tokens of two blocks on a 4 by 4 grid."""
    network, blocks = _load(backbone)
    import torch

    side = _SIDE // network.config.patch_size
    offsets = (np.arange(side) + 0.5) / side * _GRID - (np.arange(_GRID)[:, None] + 0.5)
    window = np.exp(-2 * offsets**2)
    window /= window.sum(axis=1, keepdims=True)
    pooling = np.kron(window, window).astype(np.float32)
    rows = []
    for batch in batches(pictures, 8):
        small = [cv2.resize(p, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA) for p in batch]
        pixels = torch.from_numpy((np.array(small) - _MEAN) / _SPREAD).permute(0, 3, 1, 2)
        with torch.inference_mode():
            states = network(pixels.to(network.device), output_hidden_states=True).hidden_states
            patches = torch.stack([states[block][:, -(side**2) :] for block in blocks], dim=1)
            normed = torch.nn.functional.layer_norm(patches, patches.shape[-1:])
            pooled = (torch.from_numpy(pooling).to(network.device) @ normed).flatten(1)
        rows.append(pooled.cpu().numpy() / np.sqrt(pooled.shape[1]))
    return np.vstack(rows).astype(np.float16)


@lru_cache(maxsize=2)
def _load(backbone: str) -> tuple[Any, list[int]]:
    try:
        import torch
        import transformers
    except ImportError:
        raise InputError(
            'The deep features need the deep extra: run pip install ".[deep]" in the checkout.'
        ) from None
    transformers.logging.disable_progress_bar()
    try:
        network = transformers.AutoModel.from_pretrained(
            backbone, use_safetensors=True, trust_remote_code=False, dtype=torch.float32
        )
    except (OSError, ValueError) as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"Cannot load the backbone {backbone}: {reason}") from None
    if not network.config.model_type.startswith("dinov2"):
        raise InputError(f"The backbone {backbone} is not a DINOv2 model.")
    blocks = [max(1, round(depth * network.config.num_hidden_layers)) for depth in _DEPTHS]
    network.encoder.layer = network.encoder.layer[: blocks[-1]]
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    return network.to(accelerator or "cpu").eval(), blocks
