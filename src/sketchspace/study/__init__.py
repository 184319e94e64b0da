"""Comparing retrieval methods by the paper's protocol: splits, tuning, statistics and a report."""

from sketchspace.study.run import run_study

__all__ = ["run_study"]
