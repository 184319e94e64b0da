"""Features plus a projection: train, embed, save, load. Import these from `sketchspace`."""

__all__: list[str] = []
