"""Stance scorers, their inference backends, cache and training."""
