"""SigLIP's pooling head, in NumPy for every runtime, so that it can look at part of a picture."""

import numpy as np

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
        gelu = wide / 2 * (1 + np.tanh((2 / np.pi) ** 0.5 * wide * (1 + 0.044715 * wide * wide)))
        return np.asarray(mixed + _affine(gelu, self._second))


def _affine(rows: Array, layer: tuple[Array, Array]) -> Array:
    return np.asarray(rows @ layer[0].T + layer[1])
