"""The local page for reading and labelling passages."""
