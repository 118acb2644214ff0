"""Matching targets in posts and extracting the passages to score."""
