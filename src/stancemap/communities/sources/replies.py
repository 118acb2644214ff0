"""Communities of authors who reply to the same accounts."""

from stancemap.communities.graphs import build_graph_source, build_interaction_query

SOURCE = build_graph_source("who replies to whom", build_interaction_query("reply"))
