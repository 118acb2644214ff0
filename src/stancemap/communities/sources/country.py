"""One community per country."""

from stancemap.communities.columns import build_column_source

SOURCE = build_column_source("each author's country", "country")
