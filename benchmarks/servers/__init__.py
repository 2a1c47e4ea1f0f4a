"""Benchmarks that start a server."""
