"""The other counters and methods that platecount is measured beside."""
