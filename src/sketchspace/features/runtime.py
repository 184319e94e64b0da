"""Loading frozen networks, and the one thread on which they all run."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, lru_cache, wraps
from typing import Any, NamedTuple, ParamSpec, TypeVar

import numpy as np

from sketchspace.common.types import Array
from sketchspace.errors import InputError
from sketchspace.features.backbone import Backbone, require_network_extra

P = ParamSpec("P")
R = TypeVar("R")

AT_ONCE = 4

# A pass uses every core, so callers queue for it; and PyTorch keeps a team of threads a caller.
_queue = ThreadPoolExecutor(1, "network")

if sys.platform == "darwin":  # FAISS and PyTorch each bring their own OpenMP there.
    os.environ.setdefault("KMP_DUPLICATE_LIB_OK", "TRUE")


class Family(NamedTuple):
    """How a kind of network takes its pixels, and what it calls its blocks."""

    mean: tuple[float, float, float]
    spread: tuple[float, float, float]
    blocks_attribute: str


DINO = Family((0.485, 0.456, 0.406), (0.229, 0.224, 0.225), "layer")
SIGLIP = Family((0.5, 0.5, 0.5), (0.5, 0.5, 0.5), "layers")
_FAMILIES = {"dinov2": DINO, "dinov2_with_registers": DINO, "siglip": SIGLIP}


class Network(NamedTuple):
    """A loaded network, and where it runs."""

    module: Any
    family: Family
    device: Any

    def blocks(self, twelfths: Sequence[int]) -> list[int]:
        return [max(1, round(n * self.module.config.num_hidden_layers / 12)) for n in twelfths]

    def pixels(self, pictures: Sequence[Array]) -> Any:
        """Equally large RGB pictures, as the network takes them."""
        import torch

        mean, spread = np.array([self.family.mean, self.family.spread], np.float32)
        scaled = (np.array(pictures) / np.float32(255) - mean) / spread
        return torch.from_numpy(scaled).permute(0, 3, 1, 2).to(self.device)

    @contextmanager
    def running(self) -> Iterator[None]:
        import torch

        with torch.inference_mode():
            yield


def queued(function: Callable[P, R]) -> Callable[P, R]:
    """Run it on the networks' thread."""

    @wraps(function)
    def waiting(*arguments: P.args, **options: P.kwargs) -> R:
        return _queue.submit(function, *arguments, **options).result()

    return waiting


@cache
def has_bfloat16() -> bool:
    """Whether the processor multiplies bfloat16 itself. Emulated, it is slower than float32."""
    import torch

    if (chosen := os.environ.get("SKETCHSPACE_PRECISION")) not in (None, "", "float32", "bfloat16"):
        raise InputError(f"SKETCHSPACE_PRECISION is float32 or bfloat16, not {chosen}.")
    is_native = getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
    return chosen == "bfloat16" if chosen else bool(is_native)


@lru_cache(maxsize=4)
def load(backbone: Backbone, *, exact: bool = False, text: bool = False) -> Network:
    """A DINOv2, or one tower of a SigLIP. An `exact` one runs as published, in float32."""
    require_network_extra()
    folder = backbone.folder(tokenizer=text)
    import torch
    import transformers

    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()
    try:
        config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
        if (family := _FAMILIES.get(config.model_type)) is None:
            raise ValueError("it is neither a DINOv2 nor a SigLIP model.")
        tower = "SiglipTextModel" if text else "SiglipVisionModel"
        kind = getattr(transformers, tower if family is SIGLIP else "AutoModel")
        module = kind.from_pretrained(folder, use_safetensors=True, dtype=torch.float32)
    except (OSError, ValueError) as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"Cannot load the backbone {backbone.name}: {reason}") from None
    module = getattr(module, "text_model" if text else "vision_model", module)
    device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    module.to(device).eval()
    if not exact and device.type == "cpu":
        from sketchspace.features.packing import pack

        pack(module.encoder, module.config.hidden_act, has_bfloat16())
    return Network(module, family, device)
