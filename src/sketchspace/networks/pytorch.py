"""The PyTorch runtime: transformers' own modules, on a GPU or packed for the processor."""

import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from sketchspace.common.types import Array
from sketchspace.networks.architecture import DINO, Architecture
from sketchspace.networks.runtimes import PUBLISHED

_GELUS = {"gelu": "none", "gelu_pytorch_tanh": "tanh"}
_TYPICAL_ROWS = 512

if sys.platform == "darwin":  # FAISS and PyTorch each bring their own OpenMP there.
    os.environ.setdefault("KMP_DUPLICATE_LIB_OK", "TRUE")


def precisions() -> Sequence[str]:
    """Where bfloat16 is only emulated, it is slower than float32."""
    import torch

    is_native = getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
    return ("bfloat16", "float32") if is_native and _device().type == "cpu" else ("float32",)


def batch_size() -> int:
    return 4 if _device().type == "cpu" else 64


def load(folder: Path, architecture: Architecture, text: bool, precision: str) -> "Session":
    import torch
    import transformers

    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()
    tower = "SiglipTextModel" if text else "SiglipVisionModel"
    kind = getattr(transformers, "AutoModel" if architecture.family == DINO else tower)
    options = {"use_safetensors": True, "trust_remote_code": False, "dtype": torch.float32}
    module = kind.from_pretrained(folder, **options)
    module = getattr(module, "text_model" if text else "vision_model", module).to(_device()).eval()
    if precision != PUBLISHED and _device().type == "cpu" and torch.backends.mkldnn.is_available():
        _pack(module.encoder, module.config.hidden_act, getattr(torch, precision))
    return Session(module, architecture)


class Session:
    def __init__(self, module: Any, architecture: Architecture) -> None:
        self._module, self._architecture = module, architecture

    def pictures(self, pixels: Array, layers: Sequence[int], to_end: bool) -> dict[str, Array]:
        import torch

        module, is_dino, made = self._module, self._architecture.family == DINO, {}
        patches = (pixels.shape[1] // self._architecture.patch) * (
            pixels.shape[2] // self._architecture.patch
        )
        with torch.inference_mode():
            states = [module.embeddings(torch.from_numpy(pixels).permute(0, 3, 1, 2).to(_device()))]
            stack = module.encoder.layer if is_dino else module.encoder.layers
            for layer in stack if to_end else stack[: max(layers)]:
                states.append(layer(states[-1]) if is_dino else layer(states[-1], None))
            if layers:
                tokens = torch.stack([states[layer][:, -patches:] for layer in layers], dim=1)
                made["tokens"] = torch.nn.functional.layer_norm(tokens, tokens.shape[-1:])
            if to_end:
                last = (module.layernorm if is_dino else module.post_layernorm)(states[-1])
                made["last"] = last[:, -patches:]
                made["pooled"] = last[:, 0] if is_dino else _attended(module.head, last)
        return {name: tensor.float().cpu().numpy() for name, tensor in made.items()}

    def texts(self, ids: Array) -> dict[str, Array]:
        import torch

        with torch.inference_mode():
            pooled = self._module(torch.from_numpy(ids).to(_device())).pooler_output
        return {"pooled": pooled.float().cpu().numpy()}


def _device() -> Any:
    import torch

    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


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


def _pack(encoder: Any, activation: str, precision: Any) -> None:
    """Lay the linear layers out once for oneDNN, which is up to seven times as fast.

    Only their products take the precision: the sums along the residual stream need float32.
    """
    import torch

    for parent in list(encoder.modules()):
        for name, layer in parent.named_children():
            if isinstance(layer, torch.nn.Linear):
                gelu = _GELUS.get(activation) if name == "fc1" else None
                layer.forward = _packed(layer, gelu, precision)
                if gelu:  # Older releases of transformers give DINOv2's another name.
                    fused = getattr(parent, "activation_fn", None) or parent.activation
                    fused.forward = lambda rows: rows


def _packed(layer: Any, gelu: str | None, precision: Any) -> Callable[[Any], Any]:
    import torch

    weight = torch.ops.mkldnn._reorder_linear_weight(layer.weight.data.to(precision), _TYPICAL_ROWS)
    bias = None if layer.bias is None else layer.bias.data.to(precision)
    layer.weight.data = torch.empty(0)
    after: Any = ("gelu", [], gelu) if gelu else ("none", [], "")
    return lambda rows: torch.ops.mkldnn._linear_pointwise(rows.to(precision), weight, bias, *after)
