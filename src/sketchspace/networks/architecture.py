"""What a network is made of, from the config.json beside its weights."""

import json
from dataclasses import dataclass
from pathlib import Path

DINO, SIGLIP = "DINOv2", "SigLIP"
_FAMILIES = {"dinov2": DINO, "dinov2_with_registers": DINO, "siglip": SIGLIP}
PIXEL_SCALES = {
    DINO: ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
    SIGLIP: ((0.5, 0.5, 0.5), (0.5, 0.5, 0.5)),
}
"""The mean and spread of each colour channel in the pictures that a family was trained on."""


@dataclass(frozen=True)
class Architecture:
    """`side` and `patch` are in pixels, and `text_length` in tokens."""

    family: str
    layers: int
    side: int
    patch: int
    text_length: int

    @classmethod
    def read(cls, folder: Path) -> "Architecture":
        """A config.json may leave out what is usual for its family."""
        config = json.loads((folder / "config.json").read_bytes())
        if (family := _FAMILIES.get(config.get("model_type"))) is None:
            raise ValueError("it is neither a DINOv2 nor a SigLIP model.")
        vision = config.get("vision_config", config)
        return cls(
            family,
            vision.get("num_hidden_layers", 12),
            # DINOv2 takes any size, and gains nothing from a larger one.
            224 if family == DINO else vision.get("image_size", 224),
            vision.get("patch_size", 14 if family == DINO else 16),
            config.get("text_config", {}).get("max_position_embeddings", 64),
        )
