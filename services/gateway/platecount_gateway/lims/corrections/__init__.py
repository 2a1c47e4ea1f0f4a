"""People's corrections to a plate, as operations that the server appends once."""
