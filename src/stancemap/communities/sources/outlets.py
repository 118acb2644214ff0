"""Communities of authors who link to the same news outlets."""

from stancemap.communities.graphs import build_graph_source

# The NUL prefix distinguishes an outlet from an author whose id equals its domain.
SOURCE = build_graph_source(
    "the news outlets that authors share",
    "SELECT author_id, chr(0) || outlet AS other, links AS weight FROM links",
)
