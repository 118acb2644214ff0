"""Stages, their resumption, and where they run."""
