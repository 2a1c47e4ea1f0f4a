"""Samples, plates, reviews and signatures, and the audit trail under them."""
