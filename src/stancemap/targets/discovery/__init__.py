"""Discovery of candidate targets from the phrases of a corpus."""
