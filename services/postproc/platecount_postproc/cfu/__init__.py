"""From the counts of a dilution series to a CFU result, in exact fractions."""
