"""Measurements behind the figures in docs/. Run a module with `python -m benchmarks.NAME`."""
