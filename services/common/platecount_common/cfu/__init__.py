"""What goes into a CFU calculation and comes out of it, and the built-in methods."""
