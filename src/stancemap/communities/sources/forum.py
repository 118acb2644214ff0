"""One community per forum."""

from stancemap.communities.columns import build_column_source

SOURCE = build_column_source("the forum in which each author posts most", "forum")
