"""Shops' product exports, read as they come. Internal."""

__all__: list[str] = []
