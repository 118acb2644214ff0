"""Authors' sides and the ideology scale."""
