"""Draws labelled plates: the data that the shipped models learn from."""
