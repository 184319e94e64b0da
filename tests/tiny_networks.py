"""The networks in miniature, with random weights, written without PyTorch or a download.

The files have the published names and layout, so transformers loads them too.
"""

import json
from pathlib import Path

import numpy as np
from PIL import Image
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, pre_tokenizers

WIDTH, LAYERS = 24, 6
VOCABULARY = ("<pad>", "?", "a", "photo", "sketch", "red", "lamp", "chair", "mug", "teapot")
_TOWER = {"hidden_size": WIDTH, "num_hidden_layers": LAYERS, "num_attention_heads": 2}


def tiny_backbone(folder, family="Dinov2", seed=0, tokenizer=True):
    """Write a Dinov2, Dinov2WithRegisters, Siglip or OwlViT into the folder, and return that."""
    others = {"Siglip": _siglip, "OwlViT": _owlvit}
    config, shapes = others[family]() if family in others else _dinov2(family != "Dinov2")
    rng, path = np.random.default_rng(seed), Path(folder)
    path.mkdir(parents=True, exist_ok=True)
    (path / "config.json").write_text(json.dumps(config))
    weights = {name: _random(name, shape, rng) for name, shape in shapes.items()}
    if family == "OwlViT":
        weights["box_head.dense2.bias"][2:] += 2  # Or no box would be larger than a patch.
        (path / "vocab.json").write_text(json.dumps({t: n for n, t in enumerate(owl_tokens())}))
    save_file(weights, path / "model.safetensors", {"format": "pt"})
    if family == "Siglip" and tokenizer:
        words = Tokenizer(models.WordLevel({word: n for n, word in enumerate(VOCABULARY)}, "?"))
        words.pre_tokenizer = pre_tokenizers.Whitespace()
        words.save(str(path / "tokenizer.json"))
    return folder


def add_busy_photos(folder):
    """Four large ones with no backdrop. With tiny networks, `boxes_wanted` must be patched too."""
    for seed in range(4):
        blots = np.random.default_rng(seed).integers(0, 256, (9, 12, 3), np.uint8)
        Image.fromarray(blots).resize((800, 600)).save(Path(folder, f"busy-{seed}.jpg"))


def owl_tokens():
    from sketchspace.features.detection import NAMES  # Earlier releases import this file too.

    words = sorted({"a", "photo", "of", *" ".join(NAMES).split()})
    return [*(f"{word}</w>" for word in words), "<|startoftext|>", "<|endoftext|>"]


def _random(name, shape, rng):
    """No weight is 0 or 1, or a runtime that left it out would pass."""
    if name.endswith("lambda1") or (name.endswith("weight") and len(shape) == 1):
        return rng.normal(1, 0.2, shape).astype(np.float32)
    if "token_embedding" in name:  # Or the layers' biases would drown the words.
        return rng.normal(0, 5, shape).astype(np.float32)
    return rng.normal(0, 0.2 if shape[-1] == WIDTH else 0.02, shape).astype(np.float32)


def _affine(name, *shape):
    return {f"{name}.weight": shape, f"{name}.bias": shape[:1]}


def _layer(name, norms, projections=()):
    shapes = _affine(f"{name}.mlp.fc1", 2 * WIDTH, WIDTH)
    shapes |= _affine(f"{name}.mlp.fc2", WIDTH, 2 * WIDTH)
    for norm in norms:
        shapes |= _affine(f"{name}.{norm}", WIDTH)
    for projection in projections:
        shapes |= _affine(f"{name}.{projection}", WIDTH, WIDTH)
    return shapes


def _dinov2(has_registers):
    shapes = {
        "embeddings.cls_token": (1, 1, WIDTH),
        "embeddings.mask_token": (1, WIDTH),
        "embeddings.position_embeddings": (1, 1 + 16 * 16, WIDTH),
        **_affine("embeddings.patch_embeddings.projection", WIDTH, 3, 14, 14),
        **_affine("layernorm", WIDTH),
    }
    attention = [f"attention.attention.{name}" for name in ("query", "key", "value")]
    for layer in (f"encoder.layer.{n}" for n in range(LAYERS)):
        shapes |= _layer(layer, ["norm1", "norm2"], [*attention, "attention.output.dense"])
        shapes |= {f"{layer}.layer_scale{half}.lambda1": (WIDTH,) for half in (1, 2)}
    if has_registers:
        shapes["embeddings.register_tokens"] = (1, 4, WIDTH)
    kind = "dinov2_with_registers" if has_registers else "dinov2"
    return _TOWER | {"model_type": kind, "mlp_ratio": 2, "patch_size": 14}, shapes


def _siglip():
    shapes = {
        **_affine("vision_model.embeddings.patch_embedding", WIDTH, 3, 16, 16),
        "vision_model.embeddings.position_embedding.weight": (14 * 14, WIDTH),
        **_affine("vision_model.post_layernorm", WIDTH),
        **_layer("vision_model.head", ["layernorm"], ["attention.out_proj"]),
        "vision_model.head.probe": (1, 1, WIDTH),
        "vision_model.head.attention.in_proj_weight": (3 * WIDTH, WIDTH),
        "vision_model.head.attention.in_proj_bias": (3 * WIDTH,),
        "text_model.embeddings.token_embedding.weight": (len(VOCABULARY), WIDTH),
        "text_model.embeddings.position_embedding.weight": (64, WIDTH),
        **_affine("text_model.final_layer_norm", WIDTH),
        **_affine("text_model.head", WIDTH, WIDTH),
    }
    shapes |= _towers("")
    vision = _TOWER | {"intermediate_size": 2 * WIDTH}
    text = vision | {"vocab_size": len(VOCABULARY), "bos_token_id": 0, "eos_token_id": 1}
    return {"model_type": "siglip", "vision_config": vision, "text_config": text}, shapes


def _owlvit():
    shapes = {
        "owlvit.vision_model.embeddings.class_embedding": (WIDTH,),
        "owlvit.vision_model.embeddings.patch_embedding.weight": (WIDTH, 3, 32, 32),
        "owlvit.vision_model.embeddings.position_embedding.weight": (1 + 24 * 24, WIDTH),
        "owlvit.text_model.embeddings.token_embedding.weight": (len(owl_tokens()), WIDTH),
        "owlvit.text_model.embeddings.position_embedding.weight": (16, WIDTH),
        "owlvit.text_projection.weight": (WIDTH, WIDTH),
        **_affine("owlvit.vision_model.pre_layernorm", WIDTH),
        **_affine("owlvit.vision_model.post_layernorm", WIDTH),
        **_affine("owlvit.text_model.final_layer_norm", WIDTH),
        **_towers("owlvit."),
        **_affine("layer_norm", WIDTH),
        **_affine("class_head.dense0", WIDTH, WIDTH),
        **_affine("class_head.logit_shift", 1, WIDTH),
        **_affine("class_head.logit_scale", 1, WIDTH),
        **_affine("box_head.dense0", WIDTH, WIDTH),
        **_affine("box_head.dense1", WIDTH, WIDTH),
        **_affine("box_head.dense2", 4, WIDTH),
    }
    tower = _TOWER | {"intermediate_size": 2 * WIDTH, "hidden_act": "quick_gelu"}
    tower |= {"layer_norm_eps": 1e-5}
    text = tower | {"vocab_size": len(owl_tokens()), "bos_token_id": 0, "eos_token_id": 1}
    towers = {"vision_config": tower | {"patch_size": 32}, "text_config": text}
    return {"model_type": "owlvit", "projection_dim": WIDTH, **towers}, shapes


def _towers(prefix):
    shapes, attention = {}, [f"self_attn.{name}_proj" for name in ("q", "k", "v", "out")]
    for tower in ("vision_model", "text_model"):
        for layer in (f"{prefix}{tower}.encoder.layers.{n}" for n in range(LAYERS)):
            shapes |= _layer(layer, ["layer_norm1", "layer_norm2"], attention)
    return shapes
