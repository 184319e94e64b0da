"""A photo folder kept searchable: scan, store, search. Import `Index` from `sketchspace`."""

__all__: list[str] = []
