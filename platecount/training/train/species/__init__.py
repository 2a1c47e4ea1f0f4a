"""Trains the classifier to name species."""
