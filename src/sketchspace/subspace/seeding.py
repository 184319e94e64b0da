"""Making a random estimator give the same result for the same seed."""

import random
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, TypeVar

import numpy as np

from sketchspace.subspace.loading import Settings, changed, settings_of

T = TypeVar("T")

_SEED_NAMES = ("random_state", "seed", "random_seed")
# The global generators are the whole process's, so threads take turns.
_turn = threading.RLock()


def seed_settings(estimator: Any) -> Settings:
    found = settings_of(estimator).items()
    return {name: value for name, value in found if name.rpartition("__")[2] in _SEED_NAMES}


def with_seed(estimator: Any, seed: int, override: bool = False) -> Any:
    """Fill in each seed setting that is None or, to `override`, every one."""
    names = [name for name, value in seed_settings(estimator).items() if override or value is None]
    return changed(estimator, {name: seed + number for number, name in enumerate(names)})


def seeded(seed: int, work: Callable[[], T]) -> T:
    """Call with Python's, NumPy's and PyTorch's global generators seeded, and restore them."""
    with _turn, ExitStack() as restore:
        restore.callback(random.setstate, random.getstate())
        restore.callback(np.random.set_state, np.random.get_state())
        random.seed(seed)
        np.random.seed(seed)
        # This is where a NumPy generator that is made without a seed gets one.
        if entropy := getattr(np.random.bit_generator, "randbits", None):
            restore.callback(setattr, np.random.bit_generator, "randbits", entropy)
            vars(np.random.bit_generator)["randbits"] = random.Random(seed).getrandbits
        if torch := sys.modules.get("torch"):
            restore.callback(torch.set_rng_state, torch.get_rng_state())
            torch.manual_seed(seed)
        result = work()
    # If the work itself imported PyTorch, that ran unseeded.
    return seeded(seed, work) if not torch and sys.modules.get("torch") else result
