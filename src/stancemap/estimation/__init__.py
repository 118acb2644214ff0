"""Sampling of mentions and estimation of community stances."""
