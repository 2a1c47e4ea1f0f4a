"""A module for each family of photo files. Others call them through `photos.decode`."""
