"""Collected pairs, and whether to adopt a model learned from them."""
