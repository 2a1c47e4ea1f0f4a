"""One HTML page that says how well a model counts."""
