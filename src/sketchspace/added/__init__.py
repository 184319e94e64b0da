"""A caller as a source of items: `Index.add` and `Index.remove`."""
