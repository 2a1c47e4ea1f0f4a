"""Local and remote counting, and the wiring of the services."""
