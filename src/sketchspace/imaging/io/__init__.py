"""Finding picture files, decoding them, and reading their metadata."""
