"""Communities of authors who repost the same accounts."""

from stancemap.communities.graphs import build_graph_source, build_interaction_query

SOURCE = build_graph_source("who reposts whom", build_interaction_query("repost"))
