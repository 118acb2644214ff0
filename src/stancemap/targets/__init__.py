"""Target definitions and their aliases."""
