"""The user's collections of photos. Internal: `Index.boards` leads here."""
