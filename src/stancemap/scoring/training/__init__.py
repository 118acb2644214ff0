"""Training of scorer adapters. It needs the `torch` extra."""
