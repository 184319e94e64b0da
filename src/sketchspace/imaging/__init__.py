"""Image processing: from files and strokes to normalised photos and sketches."""
