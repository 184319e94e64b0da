"""`Encoder`: pictures or texts in, named arrays out, whichever runtime does the work."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from sketchspace.common.types import Array
from sketchspace.common.work import batches
from sketchspace.errors import InputError
from sketchspace.networks import runtimes
from sketchspace.networks.architecture import PIXEL_SCALES, Architecture
from sketchspace.networks.weights import Backbone

_making = threading.Lock()
_processor = threading.Lock()  # A pass uses every core, so passes take turns.


class Encoder:
    """One tower of a network. It loads when it is first used, and threads may share it."""

    def __init__(self, backbone: Backbone, text: bool, precision: str) -> None:
        self._backbone, self._text, self._precision = backbone, text, precision
        # A runtime keeps a team of threads for each caller, so one thread makes all the calls.
        self._thread = ThreadPoolExecutor(1, "network")
        self._session: runtimes.Session | None = None
        self._folder = backbone.folder(tokenizer=text)
        with self._explaining():
            self.architecture = Architecture.read(self._folder)

    def pictures(
        self, pictures: Sequence[Array], twelfths: Sequence[int] = (), to_end: bool = False
    ) -> Iterator[dict[str, Array]]:
        """The arrays of each of some equally large RGB pictures.

        `tokens` are (depths, patches, d), layer-normed, from so many twelfths of the way through.
        `to_end` adds the `last` (patches, d) tokens, and the (d,) `pooled` output.
        """
        layers = [max(1, round(n * self.architecture.layers / 12)) for n in twelfths]
        mean, spread = np.array(PIXEL_SCALES[self.architecture.family], np.float32)
        for batch in batches(pictures, runtimes.runtime().batch_size()):
            pixels = (np.array(batch) / np.float32(255) - mean) / spread
            made = self._run(lambda session, given=pixels: session.pictures(given, layers, to_end))
            for position in range(len(batch)):
                yield {name: array[position] for name, array in made.items()}

    def texts(self, texts: Sequence[str]) -> dict[str, Array]:
        """`pooled` has a row a text, in the space of the pictures' pooled outputs."""
        # It was trained on lower case, always padded to the full length.
        encodings = self._tokenizer.encode_batch([text.lower() for text in texts])
        return self._run(lambda session: session.texts(np.array([e.ids for e in encodings])))

    def _run(self, work: Callable[..., dict[str, Array]]) -> dict[str, Array]:
        def task() -> dict[str, Array]:
            if self._session is None:
                with self._explaining():
                    self._session = runtimes.runtime().load(
                        self._folder, self.architecture, self._text, self._precision
                    )
            with _processor:
                return work(self._session)

        return self._thread.submit(task).result()

    @cached_property
    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        if not (file := self._folder / "tokenizer.json").exists():
            raise InputError(
                f"The backbone {self._backbone.name} has no tokenizer.json, so it reads no words."
            )
        tokenizer, length = Tokenizer.from_file(str(file)), self.architecture.text_length
        tokenizer.enable_truncation(length)
        padding = tokenizer.token_to_id("<pad>")
        tokenizer.enable_padding(length=length, pad_id=1 if padding is None else padding)
        return tokenizer

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError) as error:
            reason = str(error).splitlines()[0]
            raise InputError(f"Cannot load the backbone {self._backbone.name}: {reason}") from None


_shared = lru_cache(maxsize=4)(Encoder)


def encoder(backbone: Backbone, *, text: bool = False, precision: str | None = None) -> Encoder:
    """The process's one encoder for those weights."""
    with _making:
        return _shared(backbone, text, precision or runtimes.precision())


def forget_encoders() -> None:
    """A forked child needs this: it has its parent's locks, but none of its threads."""
    global _making, _processor
    _making, _processor = threading.Lock(), threading.Lock()
    _shared.cache_clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=forget_encoders)
