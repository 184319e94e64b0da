"""A tower's layers as an ONNX graph, made from its weights.

In int8, a few very large channels would leave the others no bits. So each linear layer first
rotates its input by a Hadamard matrix, which spreads those out, and scales each token on its own.
"""

import math
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from sketchspace.common.arrays import hadamard
from sketchspace.common.types import Array
from sketchspace.networks.architecture import DINO, OWL, SIGLIP, Architecture

_CHANNELS_ROTATED_TOGETHER = 64
# Without VNNI, x86 adds pairs of products in 16 bits, which weights of all 8 would overflow.
_LARGEST_WEIGHT, _LARGEST_INPUT = 63, 127
_EXTRAS = "com.microsoft"
_GELUS = {"gelu": "Gelu", "gelu_pytorch_tanh": "FastGelu", "quick_gelu": "QuickGelu"}
# A layer; its two norms; its query, key and value; its attention's output.
_NAMES = {
    DINO: (
        "encoder.layer",
        "norm",
        "attention.attention",
        ("query", "key", "value"),
        "attention.output.dense",
    ),
    SIGLIP: (
        "encoder.layers",
        "layer_norm",
        "self_attn",
        ("q_proj", "k_proj", "v_proj"),
        "self_attn.out_proj",
    ),
}
_NAMES[OWL] = _NAMES[SIGLIP]


def serialised(tower: Architecture, in_int8: bool) -> bytes:
    """From the (pictures, tokens, d) state `0`, it gives that after each layer: `1` and on."""
    if tower.activation not in _GELUS:
        raise ValueError(
            f"only PyTorch runs its {tower.activation}; set SKETCHSPACE_RUNTIME=pytorch."
        )
    graph = _Graph(tower, in_int8)
    for number in range(tower.layers):
        graph.add_layer(number)
    states = [
        helper.make_tensor_value_info(str(n), TensorProto.FLOAT, ["pictures", "tokens", "d"])
        for n in range(tower.layers + 1)
    ]
    made = helper.make_graph(graph.nodes, "tower", states[:1], states[1:], graph.constants)
    versions = [helper.make_opsetid("", 17), helper.make_opsetid(_EXTRAS, 1)]
    return bytes(helper.make_model(made, opset_imports=versions, ir_version=8).SerializeToString())


class _Graph:
    def __init__(self, tower: Architecture, in_int8: bool) -> None:
        self._tower, self._in_int8 = tower, in_int8
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def add_layer(self, number: int) -> None:
        tower, state = self._tower, str(number)
        layers, norm, attention, projections, output = _NAMES[tower.family]

        def affine(name: str, scale: int = 0) -> tuple[Array, Array]:
            """DINOv2 scales what each half of a layer adds, which folds into its last weights."""
            weight, bias = tower.affine(f"{layers}.{number}.{name}")
            if scale and tower.family == DINO:
                factors = tower.tensor(f"{layers}.{number}.layer_scale{scale}.lambda1")
                return weight * factors[:, None], bias * factors
            return weight, bias

        def normed(rows: str, half: int) -> str:
            return self._node(
                "LayerNormalization", rows, *affine(f"{norm}{half}"), epsilon=tower.epsilon
            )

        weights, biases = zip(*(affine(f"{attention}.{name}") for name in projections), strict=True)
        joined = self._linear(normed(state, 1), np.vstack(weights), np.hstack(biases))
        parts = [f"{joined} {name}" for name in projections]
        self.nodes.append(helper.make_node("Split", [joined], parts, axis=-1))
        causal = {"unidirectional": 1} if tower.family == OWL and tower.is_text else {}
        mixed = self._node(
            "MultiHeadAttention", *parts, domain=_EXTRAS, num_heads=tower.heads, **causal
        )
        state = self._node("Add", state, self._linear(mixed, *affine(output, scale=1)))
        wide = self._linear(normed(state, 2), *affine("mlp.fc1"))
        wide = self._node(_GELUS[tower.activation], wide, domain=_EXTRAS)
        added = self._linear(wide, *affine("mlp.fc2", scale=2))
        self.nodes.append(helper.make_node("Add", [state, added], [str(number + 1)]))

    def _linear(self, rows: str, weight: Array, bias: Array) -> str:
        node, width = self._node, weight.shape[1]
        if not self._in_int8:
            return node("Add", node("MatMul", rows, weight.T), bias)
        rotation = hadamard(math.gcd(width, _CHANNELS_ROTATED_TOGETHER))
        weight = (weight.reshape(-1, len(rotation)) @ rotation).reshape(weight.shape)
        rotated = node("MatMul", node("Reshape", rows, np.array([-1, len(rotation)])), rotation)
        rotated = node("Reshape", rotated, node("Shape", rows))
        largest = node("Add", node("ReduceMax", node("Abs", rotated), axes=[-1]), np.float32(1e-12))
        scale = np.float32(1 / _LARGEST_INPUT), np.uint8(128)
        quantised = node("QuantizeLinear", node("Div", rotated, largest), *scale)
        steps = np.abs(weight).max(axis=1) / _LARGEST_WEIGHT + 1e-12
        weight = np.rint(weight.T / steps).astype(np.int8)
        product = node(
            "MatMulIntegerToFloat", quantised, weight, scale[0], steps, scale[1], domain=_EXTRAS
        )
        return node("Add", node("Mul", product, largest), bias)

    def _node(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        self.nodes.append(
            helper.make_node(kind, names, [f"{kind} {len(self.nodes)}"], **attributes)
        )
        return str(self.nodes[-1].output[0])

    def _constant(self, values: Array) -> str:
        name = f"constant {len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(values), name))
        return name
