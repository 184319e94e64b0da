"""Feature extraction: the regions of a picture, and the descriptors (blocks) of each."""
