"""Stage: score a sample of authors' passages, where links are too few to place the authors."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from stancemap.io.store import File
from stancemap.pipeline.stage import Stage, StageContext
from stancemap.pipeline.stages.mentions import WORD_LIST_FILES
from stancemap.pipeline.stages.score import SCORER_FILES
from stancemap.progress import logger

if TYPE_CHECKING:
    import pandas as pd

    from stancemap.io.database import Database

SCALE_DATA_FILES = ("data/party-figures.csv",)


@contextmanager
def connect_authors(context: StageContext, **files: File) -> Iterator[Database]:
    """Open a database with `posts`, `links`, `authors`, and a view of each of `files`."""
    from stancemap.ideology.authors import create_authors_table
    from stancemap.io.database import connect_database

    files |= {"posts": File.POSTS, "links": File.LINKS}
    tables = {name: context.store.list_parquet_files(file) for name, file in files.items()}
    with connect_database(context.scratch_directory, **tables) as db:
        create_authors_table(db)
        yield db


def run_stage(context: StageContext) -> None:
    """Write the sampled passages. No model is loaded unless their scores can place authors."""
    import pandas as pd

    from stancemap.communities.selection import get_passage_budget
    from stancemap.ideology.minority_languages import drop_unclear_passages
    from stancemap.ideology.passages import POSITION_COLUMNS, has_repeated_authors
    from stancemap.pipeline import scoring

    config = context.config
    with connect_authors(context) as db:
        budget = get_passage_budget(db, config)
        passages = _find_passages(context, db, budget) if budget else pd.DataFrame()
    if len(passages) and has_repeated_authors(passages):
        logger.info(
            f"Scoring {len(passages):,} passages to place authors by their stances "
            "(ideology.passages)."
        )
        scoring.add_scores_in_shards([passages], context)
        passages = drop_unclear_passages(passages)
    positions = passages.reindex(columns=list(POSITION_COLUMNS)).astype(POSITION_COLUMNS)
    positions.to_parquet(context.output_store.prepare_path(File.POSITIONS), index=False)


def _find_passages(context: StageContext, db: Database, budget: int) -> pd.DataFrame:
    import pyarrow.parquet as pq

    from stancemap.ideology.anchors import load_party_figures
    from stancemap.ideology.folds import create_folded_posts_view
    from stancemap.ideology.passages import select_passages, write_searched_posts
    from stancemap.mentions.extraction import write_mentions
    from stancemap.scoring.registry import get_languages
    from stancemap.targets.registry import resolve_target_names

    config, directory = context.config, context.scratch_directory
    figures = load_party_figures()
    targets = [*resolve_target_names(figures)]
    targets += [
        target for target in config.targets if not figures.keys() & {target.name, *target.aliases}
    ]
    posts_path, mentions_path = directory / "posts.parquet", directory / "mentions.parquet"
    write_searched_posts(db, config.seed, posts_path)
    write_mentions([posts_path], targets, mentions_path, quiet=True)
    db.register("mentions", pq.read_table(mentions_path))
    create_folded_posts_view(db)
    return select_passages(db, budget, get_languages(config.score), config.seed)


STAGE = Stage(
    "positions",
    run_stage,
    writes=(File.POSITIONS,),
    reads=(File.POSTS, File.LINKS, File.TARGETS),
    settings=("seed", "targets", "ideology", "communities"),
    data_files=(*SCALE_DATA_FILES, *SCORER_FILES, *WORD_LIST_FILES),
    extra=lambda config: config.score.model_copy(update={"mentions": None}),
    version=2,
)
