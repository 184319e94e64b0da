"""Pairs on disk, and the public sets."""

from sketchspace.datasets._pairs import Pair, read_pairs
from sketchspace.datasets._public import fetch

__all__ = ["Pair", "fetch", "read_pairs"]
