"""Response times of `stancemap serve` on a million synthetic passages.

    python benchmarks/page.py [--passages 1000000]

Times are medians of five calls of the page's handlers, without HTTP. One in ten passages is
scored, and the coder has 1,000 labels.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from measure import measure_call, print_table

from stancemap.app.passage_index import PassageIndex, PassageQuery
from stancemap.config import Config
from stancemap.io.database import connect_database
from stancemap.io.store import File, Store
from stancemap.pipeline.passages import connect_passages

QUERIES = {
    "a cell": PassageQuery(target="target 3", community=2),
    "all passages": PassageQuery(),
    "all, by score": PassageQuery(order="highest"),
    "search, rare word": PassageQuery(search="w1234"),
    "search, no match": PassageQuery(search="zebra"),
    "search, two common words": PassageQuery(search="the vote"),
    "search in a cell": PassageQuery(target="target 3", community=2, search="vote"),
}


def write_study(store: Store, passage_count: int) -> None:
    """Write the tables that the page reads, with posts of about 200 characters."""
    with connect_database() as db:
        db.execute(f"""
            CREATE VIEW mentions AS
            SELECT i::VARCHAR AS post_id, (hash(i) % 100000)::VARCHAR AS author_id,
                   to_timestamp(1.6e9 + i) AS time, 'original' AS kind, 'en' AS language,
                   'target ' || i % 30 AS target,
                   array_to_string(list_transform(range(40), lambda j: coalesce(
                       ['The', 'vote', 'of', 'and', 'people', 'is', 'to', 'not'][
                           (hash(i * 40 + j) % 12)::INT + 1],
                       'w' || hash(i * 40 + j) // 12 % 50000)), ' ') AS text,
                   text AS sentence
            FROM range({passage_count}) AS rows(i)
        """)
        for name, query in {
            f"{File.MENTIONS}/0.parquet": "FROM mentions",
            f"{File.POSTS}/0.parquet": "SELECT post_id, text FROM mentions LIMIT 0",
            File.AUTHORS: """SELECT i::VARCHAR AS author_id, i % 20 + 1 AS community, 'left' AS side
                             FROM range(100000) AS rows(i)""",
            f"{File.SCORED}/mentions.parquet": """SELECT post_id, target, random() AS stance
                                                  FROM mentions WHERE hash(post_id) % 10 = 0""",
        }.items():
            db.sql(query).write_parquet(str(store.prepare_path(name)))


def time_function(name: str, function: Callable[[], object], repeats: int = 5) -> dict[str, object]:
    wall_times, cpu_times = [], []
    for _ in range(repeats):
        wall_start, cpu_start = time.perf_counter(), time.process_time()
        function()
        wall_times.append(time.perf_counter() - wall_start)
        cpu_times.append(time.process_time() - cpu_start)
    wall_ms, cpu_ms = (1000 * statistics.median(times) for times in (wall_times, cpu_times))
    return {"Request": name, "ms": wall_ms, "CPU ms": cpu_ms}


def time_requests(store: Store) -> list[dict[str, object]]:
    with connect_passages(store, Config()) as db:
        indexes: list[PassageIndex] = []
        rows = [time_function("start-up", lambda: indexes.append(PassageIndex(db)), repeats=1)]
        [index] = indexes
        for name, query in QUERIES.items():
            rows.append(time_function(name, partial(index.search_passages, query)))
        labelled_ids = db.sql("FROM queue WHERE draw_order <= 1000").df()["passage_id"].tolist()
        find_next_passage = partial(index.find_next_passage, labelled_ids, None)
        return [*rows, time_function("next passage to label", find_next_passage)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--passages", type=int, default=1_000_000)
    with tempfile.TemporaryDirectory() as directory:
        store = Store(Path(directory))
        write_study(store, parser.parse_args().passages)
        measurement = measure_call(time_requests, store)
    print_table(measurement.value, f"Peak memory {measurement.peak_mb:,.0f} MB")


if __name__ == "__main__":
    main()
