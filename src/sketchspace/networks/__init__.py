"""Frozen networks: their weights, and the runtimes that run them, behind `Encoder`. Internal."""

__all__: list[str] = []
