"""Scores a model against labels, and searches its thresholds."""
