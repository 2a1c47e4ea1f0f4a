"""The public API: takes photos, calls the three services in turn, returns results."""
