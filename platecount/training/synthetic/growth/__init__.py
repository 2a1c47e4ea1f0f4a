"""Draws what grows."""
