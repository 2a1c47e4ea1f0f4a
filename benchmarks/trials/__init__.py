"""Photos that are changed on purpose, to see what the count does."""
