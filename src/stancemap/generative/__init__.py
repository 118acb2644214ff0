"""Community language models: corpus mixing, training, sampling and probing."""
