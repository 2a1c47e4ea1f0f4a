"""Judges measurements: what counts, what is unsure, and when a person must look."""
