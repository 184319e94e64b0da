"""The default runtime: a tower's layers in ONNX Runtime, and the rest of it in NumPy."""

import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from sketchspace.common.files import cache_folder, write_atomically
from sketchspace.common.types import Array
from sketchspace.errors import StorageError
from sketchspace.networks.architecture import DINO, OWL, Architecture
from sketchspace.networks.heads import layer_norm
from sketchspace.networks.weights import weights_hash

_GRAPH_VERSION = 1
_OWL_TEXT_ENDS = "final_layer_norm", "/owlvit.text_projection.weight"
_OWL_PICTURE_ENDS = "post_layernorm", "embeddings.patch_embedding.weight"


def precisions() -> Sequence[str]:
    return "int8", "float32"


def batch_size() -> int:
    return 4


class Session:
    def __init__(self, tower: Architecture, precision: str) -> None:
        self._tower, self._positions = tower, dict[tuple[int, int], Array]()
        self._layers, self._first_norm = _loaded(tower, precision), None
        if tower.family == OWL:  # Its linear layers outside the encoder have no bias.
            norm, linear = _OWL_TEXT_ENDS if tower.is_text else _OWL_PICTURE_ENDS
            self._norm, self._linear = tower.affine(norm), (tower.tensor(linear), np.zeros(1, "f4"))
            self._first_norm = None if tower.is_text else tower.affine("pre_layernorm")
        elif tower.is_text:
            self._norm, self._linear = tower.affine("final_layer_norm"), tower.affine("head")
        elif tower.family == DINO:
            self._norm = tower.affine("layernorm")
            self._linear = tower.affine("embeddings.patch_embeddings.projection")
        else:
            self._norm = tower.affine("post_layernorm")
            self._linear = tower.affine("embeddings.patch_embedding")

    def pictures(self, pixels: Array, layers: Sequence[int], to_end: bool) -> dict[str, Array]:
        (weight, bias), count, patch = self._linear, len(pixels), self._tower.patch
        rows, columns = pixels.shape[1] // patch, pixels.shape[2] // patch
        cut = pixels[:, : rows * patch, : columns * patch].reshape(
            count, rows, patch, columns, patch, 3
        )
        # A product for each picture, so that its rounding never depends on the rest of the batch.
        patches = cut.transpose(0, 1, 3, 5, 2, 4).reshape(count, rows * columns, -1)
        embedded = patches @ weight.reshape(len(weight), -1).T + bias
        state = np.repeat(self._start(rows, columns)[None], count, axis=0)
        state[:, -rows * columns :] += embedded
        if self._first_norm:
            state = self._normed(state, self._first_norm)
        states, made = self._run(state, [*layers, *[self._tower.layers] * to_end]), {}
        if layers:
            tokens = np.stack([states[layer][:, -rows * columns :] for layer in layers], axis=1)
            made["tokens"] = layer_norm(tokens, 1e-5)
        if to_end:
            last = self._normed(states[self._tower.layers], self._norm)
            made["last"] = last[:, -rows * columns :]
            if self._tower.family == OWL:
                made["last"] = made["last"] * last[:, :1]
        return made

    def texts(self, ids: Array) -> dict[str, Array]:
        """Most of the tower is a table of words, of which only the rows needed are read."""
        tower, table = self._tower, "embeddings.token_embedding.weight"
        words = {
            word: tower.tensor(table, slice(word, word + 1))[0]
            for word in set(ids.ravel().tolist())
        }
        state = np.array([[words[word] for word in text] for text in ids.tolist()])
        state += tower.tensor("embeddings.position_embedding.weight")[: ids.shape[1]]
        # OWL-ViT sums a text up in its end token, which has the highest number.
        ends = ids.argmax(axis=1) if tower.family == OWL else -1
        last = self._run(state, [tower.layers])[tower.layers][np.arange(len(ids)), ends]
        last = self._normed(last, self._norm)
        return {"pooled": last @ self._linear[0].T + self._linear[1]}

    def _normed(self, state: Array, norm: tuple[Array, Array]) -> Array:
        return np.asarray(layer_norm(state, self._tower.epsilon) * norm[0] + norm[1])

    def _run(self, state: Array, layers: Sequence[int]) -> dict[int, Array]:
        wanted = sorted(set(layers))
        return dict(
            zip(wanted, self._layers.run(list(map(str, wanted)), {"0": state}), strict=True)
        )

    def _start(self, rows: int, columns: int) -> Array:
        """Every token before the picture is added to it: any special ones, then the patches."""
        if (rows, columns) not in self._positions:
            self._positions[rows, columns] = _positions(self._tower, rows, columns)
        return self._positions[rows, columns]


load = Session


def _positions(tower: Architecture, rows: int, columns: int) -> Array:
    """The learned positions, interpolated to that grid, after any class token and registers."""
    if tower.family == DINO:
        learned = tower.tensor("embeddings.position_embeddings")[0]
        special = [tower.tensor("embeddings.cls_token")[0] + learned[:1]]
    else:
        learned, special = tower.tensor("embeddings.position_embedding.weight"), []
    if tower.family == OWL:
        special = [tower.tensor("embeddings.class_embedding") + learned[:1]]
    side = round((len(learned) - len(special)) ** 0.5)
    planes = np.ascontiguousarray(learned[len(special) :].T).reshape(-1, side, side)
    if tower.registers is None:
        resized = [cv2.resize(p, (columns, rows), interpolation=cv2.INTER_CUBIC) for p in planes]
    else:  # That family was trained with antialiasing, which Pillow does as PyTorch does.
        resized = [np.array(Image.fromarray(p).resize((columns, rows))) for p in planes]
        special.append(tower.tensor("embeddings.register_tokens")[0])
    return np.vstack([*special, np.reshape(resized, (len(planes), -1)).T])


def _loaded(tower: Architecture, precision: str) -> Any:
    """Making the graph takes seconds, so it is kept in the cache folder."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # Older Windows builds ignore the environment.
    options = onnxruntime.SessionOptions()
    threads = os.environ.get("OMP_NUM_THREADS", "")
    options.intra_op_num_threads = int(threads) if threads.isdigit() else cv2.getNumberOfCPUs()
    options.log_severity_level = 4
    # Between passes, the cores are wanted for decoding and for the other networks.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    recipe = _GRAPH_VERSION, replace(tower, folder=Path()), weights_hash(tower.folder), precision
    file = (
        cache_folder() / "graphs" / f"{hashlib.sha256(repr(recipe).encode()).hexdigest()[:16]}.onnx"
    )
    with suppress(Exception):  # It is missing or damaged; the library's errors share no base class.
        return onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])
    from sketchspace.networks.graph import serialised

    graph: bytes | Path = serialised(tower, precision == "int8")
    with suppress(StorageError):
        write_atomically(file, bytes(graph))
        graph = file  # A session keeps any bytes that it is given.
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
