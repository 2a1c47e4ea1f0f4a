"""The laboratory's records and their rules: samples, plates, reviews and signatures."""
