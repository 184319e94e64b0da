"""Ways to run SigLIP 2: the time of a picture, and how near the result stays to float32.

It needs: pip install onnx onnxruntime openvino
"""

import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import openvino
import torch
import transformers
from onnxruntime.quantization import quantize_dynamic
from sketchspace.features.backbone import SIGLIP2, Backbone
from sketchspace.features.packing import pack

from benchmarks.common import DATA, header, median_seconds, row
from sketchspace.common.arrays import unit_rows
from sketchspace.imaging.raster import squashed
from sketchspace.imaging.sources import photo_pixels


class Tokens(torch.nn.Module):
    def __init__(self):
        super().__init__()
        network = transformers.SiglipVisionModel.from_pretrained(
            Backbone.recorded(SIGLIP2).folder()
        )
        self.network = getattr(network, "vision_model", network).eval()

    def forward(self, pixels):
        state = self.network.embeddings(pixels)
        for block in self.network.encoder.layers:
            state = block(state, None)
        return self.network.post_layernorm(state)


def with_torch(bfloat16=None):
    module = Tokens()
    if bfloat16 is not None:
        pack(module.network.encoder, module.network.config.hidden_act, bfloat16)
    return torch.inference_mode()(lambda batch: module(torch.from_numpy(batch)).numpy())


def with_onnx(file, spared=None):
    if spared is not None:
        left = [
            n.name for n in onnx.load(file).graph.node if any(part in n.name for part in spared)
        ]
        options = {
            "per_channel": True,
            "op_types_to_quantize": ["MatMul"],
            "nodes_to_exclude": left,
        }
        quantize_dynamic(file, file := file.with_stem("int8"), **options)
    session = onnxruntime.InferenceSession(file)
    return lambda batch: session.run(None, {"pixels": batch})[0]


def with_openvino(file, precision):
    compiled = openvino.compile_model(file, "CPU", {"INFERENCE_PRECISION_HINT": precision})
    return lambda batch: compiled(batch)[0]


if __name__ == "__main__":
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    files = sorted((DATA / "sketchy/train/photos").rglob("*.jpg"))[::54][:16]
    pixels = np.array([squashed(photo_pixels(file), 224) for file in files], np.float32) / 127.5 - 1
    batches, reference = np.split(pixels.transpose(0, 3, 1, 2).copy(), 4), None
    with tempfile.TemporaryDirectory() as scratch:
        exported = Path(scratch, "float32.onnx")
        torch.onnx.export(
            Tokens(), torch.from_numpy(batches[0]), exported, input_names=["pixels"], dynamo=False
        )
        ways = {
            "transformers, float32": with_torch,
            "Ours, float32": lambda: with_torch(False),
            "Ours, bfloat16": lambda: with_torch(True),
            "ONNX Runtime, float32": lambda: with_onnx(exported),
            "ONNX Runtime, int8 by channel": lambda: with_onnx(exported, ()),
            "The same, but each block's last layer": lambda: with_onnx(exported, ("fc2",)),
            "OpenVINO, float32": lambda: with_openvino(exported, "f32"),
            "OpenVINO, bfloat16": lambda: with_openvino(exported, "bf16"),
        }
        header("Runtime", "A picture", "Mean cosine of its tokens with float32's")
        for name, make in ways.items():
            run = make()
            timed = [median_seconds(lambda b=batch, run=run: run(b), 1) for batch in batches]
            tokens = unit_rows(np.vstack([result for _, result in timed]))
            reference = tokens if reference is None else reference
            milliseconds = 250 * np.median([seconds for seconds, _ in timed[1:]])
            row(name, f"{milliseconds:.0f} ms", f"{(tokens * reference).sum(axis=2).mean():.3f}")
