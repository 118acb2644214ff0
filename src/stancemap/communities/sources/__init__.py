"""One module per value of `communities.source`, each with a `SOURCE`."""
