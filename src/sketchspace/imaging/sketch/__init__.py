"""From strokes, or a picture of a drawing, to clean lines."""
