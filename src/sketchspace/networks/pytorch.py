"""The PyTorch runtime: transformers' own modules, for a GPU or a processor with bfloat16."""

import os
import sys
from collections.abc import Sequence
from typing import Any

from sketchspace.common.types import Array
from sketchspace.networks.architecture import DINO, OWL, SIGLIP, Architecture

if sys.platform == "darwin":  # FAISS and PyTorch each bring their own OpenMP there.
    os.environ.setdefault("KMP_DUPLICATE_LIB_OK", "TRUE")


def precisions() -> Sequence[str]:
    """Where bfloat16 is only emulated, it is slower than float32."""
    import torch

    if _device().type == "cuda":
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        offered: dict[str, bool] = getattr(torch.cpu, "get_capabilities", dict)()
        is_native = _device().type == "cpu" and offered.get("avx512_bf16")
    return ("bfloat16", "float32") if is_native else ("float32",)


def batch_size() -> int:
    return 4 if _device().type == "cpu" else 64


class Session:
    def __init__(self, tower: Architecture, precision: str) -> None:
        import torch
        import transformers

        if sys.platform == "darwin" and "faiss" in sys.modules:  # Only one OpenMP may be busy.
            torch.set_num_threads(1)
        transformers.logging.disable_progress_bar()
        transformers.logging.set_verbosity_error()
        name = "SiglipTextModel" if tower.is_text else "SiglipVisionModel"
        name = {DINO: "AutoModel", SIGLIP: name, OWL: "OwlViTForObjectDetection"}[tower.family]
        options = {"use_safetensors": True, "trust_remote_code": False, "dtype": torch.float32}
        module = getattr(transformers, name).from_pretrained(tower.folder, **options)
        module = getattr(module, "owlvit", module)
        self._projection = getattr(module, "text_projection", torch.nn.Identity()).to(_device())
        module = getattr(module, "text_model" if tower.is_text else "vision_model", module)
        self._module, self._tower = module.to(_device()).eval(), tower
        self._is_halved = precision == "bfloat16"
        for layer in module.encoder.modules() if self._is_halved else ():
            if isinstance(layer, torch.nn.Linear):  # The residual stream's sums need float32.
                layer.to(torch.bfloat16)

    def pictures(self, pixels: Array, layers: Sequence[int], to_end: bool) -> dict[str, Array]:
        import torch

        module, is_dino, made = self._module, self._tower.family == DINO, {}
        patches = (pixels.shape[1] // self._tower.patch) * (pixels.shape[2] // self._tower.patch)
        with torch.inference_mode():
            given = torch.from_numpy(pixels).permute(0, 3, 1, 2).to(_device())
            options = {} if is_dino else {"interpolate_pos_encoding": True}
            states = [module.embeddings(given, **options)]
            if is_owl := self._tower.family == OWL:
                states = [module.pre_layernorm(states[0])]
            stack = module.encoder.layer if is_dino else module.encoder.layers
            with self._precision():
                for layer in stack if to_end else stack[: max(layers)]:
                    states.append(layer(states[-1]) if is_dino else layer(states[-1], None))
            if layers:
                tokens = torch.stack([states[layer][:, -patches:] for layer in layers], dim=1)
                made["tokens"] = torch.nn.functional.layer_norm(tokens, tokens.shape[-1:])
            if to_end:
                last = (module.layernorm if is_dino else module.post_layernorm)(states[-1])
                made["last"] = last[:, -patches:] * (last[:, :1] if is_owl else 1)
        return {name: tensor.float().cpu().numpy() for name, tensor in made.items()}

    def texts(self, ids: Array) -> dict[str, Array]:
        import torch

        with torch.inference_mode(), self._precision():
            pooled = self._module(torch.from_numpy(ids).to(_device())).pooler_output
            pooled = self._projection(pooled)
        return {"pooled": pooled.float().cpu().numpy()}

    def _precision(self) -> Any:
        import torch

        return torch.autocast(_device().type, torch.bfloat16, enabled=self._is_halved)


load = Session


def _device() -> Any:
    import torch

    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
