"""User labels: storage, sampling, agreement and correction."""
