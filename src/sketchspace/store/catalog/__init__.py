"""The catalogue: photos, items, blocks, vectors and models."""
