"""The threshold of disclosure control, which no setting changes."""

MIN_AUTHORS = 5
"""The minimum number of authors behind any published term or number."""
