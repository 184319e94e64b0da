"""Frozen networks behind `Encoder`: their weights, and the runtimes that run them."""
