"""Finds the dish and the candidate colonies in a photo."""
