"""What DINOv2 and SigLIP's two towers make of pictures and words."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from sketchspace.common.arrays import unit_rows
from sketchspace.common.types import Array
from sketchspace.errors import InputError
from sketchspace.features import runtime
from sketchspace.features.backbone import DINOV2, Backbone
from sketchspace.features.runtime import Network, queued
from sketchspace.imaging.raster import squashed

_DEPTHS = (7, 9, 11)


@queued
def patch_likeness(pictures: Sequence[Array], rows: int = 16, columns: int = 16) -> Array:
    """DINOv2's last (pictures, rows, columns, d) tokens. Patches of one thing have alike ones."""
    network = runtime.load(Backbone.recorded(DINOV2))
    patch = network.module.config.patch_size
    with network.running():
        pixels = network.pixels([squashed(p, columns * patch, rows * patch) for p in pictures])
        tokens = network.module(pixels).last_hidden_state[:, -rows * columns :]
    return unit_rows(tokens.float().cpu().numpy()).reshape(len(pictures), rows, columns, -1)


@queued
def seen(backbone: Backbone, pictures: Sequence[Array]) -> tuple[Array, Array]:
    """SigLIP's layer-normed (pictures, blocks, patches, d) tokens, and its unit pooled outputs."""
    network = _siglip(backbone)
    import torch

    side = network.module.config.image_size
    with network.running():
        states = [network.module.embeddings(network.pixels([squashed(p, side) for p in pictures]))]
        for block in network.module.encoder.layers:
            states.append(block(states[-1], None))
        pooled = _attended(network.module.head, network.module.post_layernorm(states[-1]))
        tokens = torch.stack([states[depth] for depth in network.blocks(_DEPTHS)], dim=1)
        tokens = torch.nn.functional.layer_norm(tokens, tokens.shape[-1:])
    return tokens.cpu().numpy(), unit_rows(pooled.float().cpu().numpy())


@queued
def read(backbone: Backbone, texts: Sequence[str]) -> Array:
    """A unit row a text, in the space of the pooled outputs."""
    network = _siglip(backbone, text=True)
    import torch

    tokenizer = _tokenizer(backbone, network.module.config.max_position_embeddings)
    # It was trained on lower case, always padded to the full length.
    ids = [encoding.ids for encoding in tokenizer.encode_batch([text.lower() for text in texts])]
    with network.running():
        pooled = network.module(torch.tensor(ids, device=network.device)).pooler_output
    return unit_rows(pooled.float().cpu().numpy().astype(np.float32))


def _attended(head: Any, tokens: Any) -> Any:
    """SigLIP's pooling head. With one fixed query, the tokens need no keys or values made."""
    attention, width = head.attention, tokens.shape[-1]
    to_query, to_key, to_value = attention.in_proj_weight.view(3, attention.num_heads, -1, width)
    query_bias, _, value_bias = attention.in_proj_bias.view(3, attention.num_heads, -1)
    query = (to_query @ head.probe.ravel() + query_bias) / to_query.shape[1] ** 0.5
    shares = ((query[:, None] @ to_key)[:, 0] @ tokens.mT).softmax(dim=-1)
    values = (shares @ tokens).transpose(0, 1) @ to_value.mT + value_bias[:, None]
    mixed = attention.out_proj(values.transpose(0, 1).flatten(1))
    return mixed + head.mlp(head.layernorm(mixed))


def _siglip(backbone: Backbone, text: bool = False) -> Network:
    network = runtime.load(backbone, text=text)
    if network.family is not runtime.SIGLIP:
        raise InputError(f"The scene features need a SigLIP backbone, unlike {backbone.name}.")
    return network


@lru_cache(maxsize=1)
def _tokenizer(backbone: Backbone, length: int) -> Any:
    from tokenizers import Tokenizer

    file = backbone.folder(tokenizer=True) / "tokenizer.json"
    if not file.exists():
        raise InputError(
            f"The backbone {backbone.name} has no tokenizer.json, so it reads no words."
        )
    tokenizer = Tokenizer.from_file(str(file))
    tokenizer.enable_truncation(length)
    padding = tokenizer.token_to_id("<pad>")
    tokenizer.enable_padding(length=length, pad_id=1 if padding is None else padding)
    return tokenizer
