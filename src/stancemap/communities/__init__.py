"""Community detection, naming and the repost network."""
