"""A query in, hits out: filter, candidates, fuse, collapse."""
