"""Draws everything but the growth."""
