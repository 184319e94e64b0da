"""HTTP routes and the drawing page. The routes are public; the Python names are not."""

__all__: list[str] = []
