"""Folders in, a complete new snapshot out."""
