"""Files and strokes to normalised pictures. Internal."""

__all__: list[str] = []
