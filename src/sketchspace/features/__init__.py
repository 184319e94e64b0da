"""Normalised pictures to feature vectors, behind one protocol. Internal."""

__all__: list[str] = []
