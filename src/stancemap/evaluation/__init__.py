"""Evaluation of estimates against surveys."""
