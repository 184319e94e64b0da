"""A transformer tower's configuration and weights, read from a Hugging Face model folder."""

import json
from dataclasses import dataclass
from pathlib import Path

from safetensors import safe_open

from sketchspace.common.types import Array

DINO, SIGLIP, OWL = "DINOv2", "SigLIP", "OWL-ViT"
_FAMILIES = {"dinov2": DINO, "dinov2_with_registers": DINO, "siglip": SIGLIP, "owlvit": OWL}
PIXEL_SCALES = {
    DINO: ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
    SIGLIP: ((0.5, 0.5, 0.5), (0.5, 0.5, 0.5)),
    OWL: ((0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)),
}
"""The mean and spread of each colour channel in the pictures that a family was trained on."""


@dataclass(frozen=True)
class Architecture:
    """`side` and `patch` are in pixels, and `text_length` in tokens."""

    folder: Path
    family: str
    is_text: bool
    layers: int
    heads: int
    activation: str
    epsilon: float
    side: int
    patch: int
    text_length: int
    registers: int | None

    @classmethod
    def read(cls, folder: Path, is_text: bool) -> "Architecture":
        """A config.json may leave out what is usual for its family."""
        config = json.loads((folder / "config.json").read_bytes())
        if (family := _FAMILIES.get(kind := config.get("model_type"))) is None:
            raise ValueError("it is neither a DINOv2 nor a SigLIP model.")
        tower = config.get("text_config" if is_text else "vision_config", config)
        usual = "gelu" if family == DINO else "gelu_pytorch_tanh"
        return cls(
            folder,
            family,
            is_text,
            tower.get("num_hidden_layers", 12),
            tower.get("num_attention_heads", 12),
            "swiglu" if tower.get("use_swiglu_ffn") else tower.get("hidden_act", usual),
            tower.get("layer_norm_eps", 1e-6),
            # DINOv2 takes any size, and gains nothing from a larger one.
            224 if family == DINO else tower.get("image_size", 224),
            tower.get("patch_size", 14 if family == DINO else 16),
            tower.get("max_position_embeddings", 64),
            tower.get("num_register_tokens", 4) if kind.endswith("registers") else None,
        )

    def tensor(self, name: str, rows: slice = slice(None)) -> Array:
        """One of the tower's weights, or some of its rows. Nothing else of the file is read.

        A name that starts with / is one of the whole model's, outside the tower.
        """
        tower = "text_model." if self.is_text else "vision_model."
        tower = {DINO: "", SIGLIP: tower, OWL: f"owlvit.{tower}"}[self.family]
        key = name[1:] if name.startswith("/") else tower + name
        for file in self.folder.glob("*.safetensors"):
            with safe_open(file, "numpy") as tensors:
                if key in tensors.keys():  # noqa: SIM118
                    if (part := tensors.get_slice(key)).get_dtype() == "BF16":
                        import ml_dtypes  # noqa: F401  It teaches NumPy the type.
                    values: Array = part[rows].astype("f4", copy=False)
                    return values
        raise ValueError(f"its weights lack {name}.")

    def affine(self, name: str) -> tuple[Array, Array]:
        return self.tensor(f"{name}.weight"), self.tensor(f"{name}.bias")
