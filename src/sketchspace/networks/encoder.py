"""`Encoder`: pictures or texts in, named arrays out, whichever runtime does the work."""

import ctypes
import json
import os
import platform
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar, cast

import numpy as np

from sketchspace.common.types import Array
from sketchspace.common.work import batches
from sketchspace.errors import InputError
from sketchspace.networks.architecture import OWL, PIXEL_SCALES, Architecture
from sketchspace.networks.heads import DetectionHead, PoolingHead
from sketchspace.networks.runtimes import Backend, Session, way_for
from sketchspace.networks.weights import Backbone

T = TypeVar("T")

IDLE_SECONDS = 900

_encoders: dict[tuple[Backbone, bool, Backend], "Encoder"] = {}
_making = threading.Lock()
_processor = threading.Lock()  # A pass uses every core, so passes take turns.


class Encoder:
    """One tower of a network, for any threads. It loads when it is used, and unloads when idle."""

    def __init__(self, backbone: Backbone, text: bool, backend: Backend) -> None:
        self._backbone, self._backend = backbone, backend
        # A runtime keeps a team of threads for each caller, so one thread makes all the calls.
        self._thread = ThreadPoolExecutor(1, "network")
        self._loaded: dict[str, Any] = {}
        self._loading, self._idle = threading.Lock(), threading.Timer(0, bool)
        folder = backbone.folder(tokenizer=text)
        with self._load_errors():
            self.architecture = Architecture.read(folder, text)

    def pictures(
        self, pictures: Sequence[Array], twelfths: Sequence[int] = (), to_end: bool = False
    ) -> Iterator[dict[str, Array]]:
        """The arrays of each of some equally large RGB pictures.

        `tokens` are (depths, patches, d), layer-normed, from so many twelfths of the way through.
        `to_end` adds the `last` (patches, d) tokens; OWL-ViT's are times its class token.
        """
        layers = [max(1, round(n * self.architecture.layers / 12)) for n in twelfths]
        mean, spread = np.array(PIXEL_SCALES[self.architecture.family], np.float32)
        for batch in batches(pictures, self._backend.runtime.batch_size()):
            pixels = (np.array(batch) / np.float32(255) - mean) / spread
            made = self._run(lambda session, given=pixels: session.pictures(given, layers, to_end))
            for position in range(len(batch)):
                yield {name: array[position] for name, array in made.items()}

    def pooled(self, last: Array, weights: Array | None = None) -> Array:
        """SigLIP's output for a picture's `last` tokens; a row for each row of weights on those."""
        head = self._lazy("head", lambda: PoolingHead(self.architecture))
        return head(last, np.ones((1, len(last))) if weights is None else weights)

    def detections(self, last: Array, queries: Array) -> tuple[Array, Array]:
        """OWL-ViT's boxes for a square picture's `last` tokens, and their logits for some texts."""
        return self._lazy("head", lambda: DetectionHead(self.architecture))(last, queries)

    def texts(self, texts: Sequence[str]) -> dict[str, Array]:
        """`pooled` has a row a text, in the space of the pictures' pooled outputs."""
        # It was trained on lower case, always padded to the full length.
        tokenizer = self._lazy("tokenizer", self._tokenizer)
        encodings = tokenizer.encode_batch([text.lower() for text in texts])
        return self._run(lambda session: session.texts(np.array([e.ids for e in encodings])))

    def _run(self, work: Callable[..., dict[str, Array]]) -> dict[str, Array]:
        def load() -> Session:
            return self._backend.runtime.load(self.architecture, self._backend.precision)

        def task() -> dict[str, Array]:
            session = self._lazy("session", load)
            self._idle.cancel()
            self._idle = threading.Timer(IDLE_SECONDS, self._unload)
            self._idle.daemon = True
            self._idle.start()
            with _processor:
                return work(session)

        return self._thread.submit(task).result()

    def _lazy(self, name: str, make: Callable[[], T]) -> T:
        with self._loading, self._load_errors():
            if not self._loaded:
                self._backbone.folder()  # The weights may have changed since they were unloaded.
            if (part := self._loaded.get(name)) is None:
                part = self._loaded[name] = make()
                _return_memory()
            return cast(T, part)

    def _unload(self) -> None:
        self._loaded.clear()
        _return_memory()

    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        if self.architecture.family == OWL:
            return _whole_words(json.loads((self.architecture.folder / "vocab.json").read_bytes()))
        if not (file := self.architecture.folder / "tokenizer.json").exists():
            raise ValueError("it has no tokenizer.json, so it reads no words.")
        tokenizer, length = Tokenizer.from_file(str(file)), self.architecture.text_length
        tokenizer.enable_truncation(length)
        padding = tokenizer.token_to_id("<pad>")
        tokenizer.enable_padding(length=length, pad_id=1 if padding is None else padding)
        return tokenizer

    @contextmanager
    def _load_errors(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError) as error:
            reason = str(error).splitlines()[0]
            raise InputError(f"Cannot load the backbone {self._backbone.name}: {reason}") from None


def encoder(backbone: Backbone, precisions: Collection[str], *, text: bool = False) -> Encoder:
    """The process's one encoder for those weights, in one of the precisions."""
    if (key := (backbone, text, way_for(precisions))) not in _encoders:
        with _making:
            _encoders[key] = _encoders.get(key) or Encoder(*key)
    return _encoders[key]


def _whole_words(tokens: dict[str, int]) -> Any:
    """CLIP's tokenizer, for the words that are one token each. The detector needs no others."""
    from tokenizers import Tokenizer, models, pre_tokenizers, processors

    words = {token[:-4]: number for token, number in tokens.items() if token.endswith("</w>")}
    ends = [(token, tokens[token]) for token in ("<|startoftext|>", "<|endoftext|>")]
    tokenizer = Tokenizer(models.WordLevel(words))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.TemplateProcessing(
        "<|startoftext|> $A <|endoftext|>", special_tokens=ends
    )
    tokenizer.enable_padding()
    return tokenizer


def _return_memory() -> None:
    """Loading frees hundreds of megabytes in small pieces, which glibc keeps unless it is asked."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def _reset_after_fork() -> None:
    """A forked child has its parent's locks and sessions, but none of their threads."""
    global _encoders, _making, _processor
    # Freeing a session would wait for those threads, so the child never does, even as it exits.
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(_encoders))
    _encoders, _making, _processor = {}, threading.Lock(), threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_after_fork)
