"""Tells colonies from artefacts, and measures each one."""
