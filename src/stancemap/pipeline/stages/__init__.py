"""One file per stage: what it reads, depends on and writes."""
