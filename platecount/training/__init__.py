"""Rendering, data sets, evaluation and training."""
