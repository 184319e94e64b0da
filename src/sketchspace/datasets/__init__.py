"""Pairs on disk, and the public sets."""

from sketchspace.datasets.pairs import Pair, read_pairs
from sketchspace.datasets.public import fetch

__all__ = ["Pair", "fetch", "read_pairs"]
