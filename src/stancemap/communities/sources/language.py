"""One community per language."""

from stancemap.communities.columns import build_column_source

SOURCE = build_column_source("the language in which each author posts most", "language")
