"""The `platecount train` commands."""
