"""Files that make searches fast. Each can be made again from the catalogue."""
