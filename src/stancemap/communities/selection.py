"""The order in which `auto` tries the community sources, and the scoring that it requires."""

from stancemap.communities.source import load_source
from stancemap.config import Config
from stancemap.config.communities import Communities
from stancemap.ideology.inference import has_enough_links
from stancemap.ideology.link_axis import load_link_leans
from stancemap.io.database import Database

MIN_COVERAGE = 0.2
"""The fraction of all authors that a source must cover to be preferred to stances."""
COMMUNITY_PASSAGES = 10_000
SCALE_PASSAGES = 5000


def list_candidate_sources(db: Database, settings: Communities) -> list[str]:
    """Return source names in order of preference; a single one unless the setting is `auto`."""
    if settings.file or settings.source != "auto":
        return ["file" if settings.file else settings.source]
    min_count = max(2 * settings.min_size, MIN_COVERAGE * len(db.table("authors")))
    coverage = {"outlets": count_covered_authors(db, "outlets")}
    if coverage["outlets"] >= min_count:
        return ["outlets"]
    coverage |= {name: count_covered_authors(db, name) for name in ("forum", "reposts", "replies")}
    names = [name for name in sorted(coverage, key=lambda name: -coverage[name]) if coverage[name]]
    # A reply is often hostile, so replies group an account's supporters with its opponents.
    preferred = [name for name in names if coverage[name] >= min_count and name != "replies"]
    return list(dict.fromkeys([*preferred, "stances", *names, "all"]))


def get_passage_budget(db: Database, config: Config) -> int:
    """Return the number of passages to score for the communities and the scale; often 0."""
    settings = config.ideology
    if list_candidate_sources(db, config.communities)[0] == "stances":
        default_budget = COMMUNITY_PASSAGES
    elif settings.source == "auto" and settings.method == "scale" and not settings.file:
        if has_enough_links(load_link_leans(db), settings):
            return 0
        default_budget = SCALE_PASSAGES
    else:
        return 0
    return default_budget if settings.passages is None else settings.passages


def count_covered_authors(db: Database, source_name: str) -> int:
    """Return the number of authors that the source `source_name` would group."""
    return len(db.sql(str(load_source(source_name).coverage_query)).distinct())
