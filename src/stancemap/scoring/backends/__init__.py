"""Model loading and inference runtimes."""
