"""Measurements on real plates, which are not part of the project: see docs/model-card.md."""
