"""Models: a feature extractor plus a learned projection into the common subspace."""
