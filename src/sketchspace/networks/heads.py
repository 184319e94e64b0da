"""What follows a tower, in NumPy for every runtime: SigLIP's pooling and OWL-ViT's detection."""

import numpy as np

from sketchspace.common.arrays import unit_rows
from sketchspace.common.types import Array
from sketchspace.networks.architecture import Architecture


def layer_norm(rows: Array, epsilon: float) -> Array:
    centred = rows - rows.mean(axis=-1, keepdims=True)
    variance = np.einsum("...i,...i->...", centred, centred)[..., None] / rows.shape[-1]
    centred /= np.sqrt(variance + epsilon)
    return np.asarray(centred)


class PoolingHead:
    """It has one fixed query, so the tokens need no keys or values made."""

    def __init__(self, tower: Architecture) -> None:
        probe, self._epsilon = tower.tensor("head.probe").ravel(), tower.epsilon
        shape = 3, tower.heads, -1
        to_query, to_key, to_value = tower.tensor("head.attention.in_proj_weight").reshape(
            *shape, len(probe)
        )
        query_bias, _, value_bias = tower.tensor("head.attention.in_proj_bias").reshape(shape)
        query = (to_query @ probe + query_bias) / to_query.shape[1] ** 0.5
        self._keys, self._values = (query[:, None] @ to_key)[:, 0], (to_value.copy(), value_bias)
        names = "attention.out_proj", "layernorm", "mlp.fc1", "mlp.fc2"
        self._out, self._norm, self._first, self._second = (
            tower.affine(f"head.{n}") for n in names
        )

    def __call__(self, last: Array, weights: Array) -> Array:
        """From one picture's last (patches, d) tokens, a row for each row of weights on those."""
        logits = self._keys @ last.T
        shares = np.exp(logits - logits.max(axis=1, keepdims=True))[:, None] * weights + 1e-30
        attended = (shares / shares.sum(axis=2, keepdims=True)).astype(np.float32) @ last
        values = attended @ self._values[0].mT + self._values[1][:, None]
        mixed = _affine(values.transpose(1, 0, 2).reshape(len(weights), -1), self._out)
        wide = _affine(
            layer_norm(mixed, self._epsilon) * self._norm[0] + self._norm[1], self._first
        )
        return np.asarray(mixed + _affine(_gelu(wide), self._second))


class DetectionHead:
    """Each patch predicts one box, and an embedding of what is in it."""

    def __init__(self, tower: Architecture) -> None:
        self._norm, self._epsilon = tower.affine("/layer_norm"), tower.epsilon
        self._box = [tower.affine(f"/box_head.dense{n}") for n in range(3)]
        self._embedding, self._shift, self._scale = (
            tower.affine(f"/class_head.{name}") for name in ("dense0", "logit_shift", "logit_scale")
        )

    def __call__(self, last: Array, queries: Array) -> tuple[Array, Array]:
        """Corner-and-size boxes and (boxes, queries) logits, from a square's last tokens."""
        tokens = layer_norm(last, self._epsilon) * self._norm[0] + self._norm[1]
        cosines = unit_rows(_affine(tokens, self._embedding)) @ unit_rows(queries).T
        scale = _affine(tokens, self._scale)
        scale = np.where(scale > 0, scale + 1, np.exp(np.minimum(scale, 0)))
        side, (first, second, third) = round(len(last) ** 0.5), self._box
        y, x = np.indices((side, side)).reshape(2, -1) + 1
        # What is predicted is a change to the logits of the patch's own box.
        prior = np.column_stack([x, y, np.ones((len(last), 2))]) / side
        boxes = np.log(prior + 1e-4) - np.log1p(1e-4 - prior)
        boxes += _affine(_gelu(_affine(_gelu(_affine(tokens, first)), second)), third)
        boxes = (1 + np.tanh(boxes / 2)) / 2
        boxes[:, :2] -= boxes[:, 2:] / 2
        return boxes, (cosines + _affine(tokens, self._shift)) * scale


def _gelu(x: Array) -> Array:
    return np.asarray(x / 2 * (1 + np.tanh((2 / np.pi) ** 0.5 * x * (1 + 0.044715 * x * x))))


def _affine(rows: Array, layer: tuple[Array, Array]) -> Array:
    return np.asarray(rows @ layer[0].T + layer[1])
