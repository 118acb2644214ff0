"""News outlets and their political lean."""
