"""The default budget of a poll, which the command's help shows without importing pydantic."""

PASSAGES_PER_COMMUNITY = 30
"""The number of passages that a poll scores for each question and community."""
