"""A plate as the services pass it on: its dish, measurements, colonies, edits and result."""
