"""Finding, decoding and drawing over photos."""
