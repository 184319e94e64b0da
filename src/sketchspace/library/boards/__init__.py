"""The user's collections of photos."""
