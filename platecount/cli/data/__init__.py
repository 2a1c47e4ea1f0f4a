"""The `platecount data` commands."""
