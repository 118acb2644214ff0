"""Language detection and per-language word lists."""
