"""Arrays, files, tables and long work: plumbing that every layer uses."""
