"""Ingest to repost network on synthetic posts: against the usual libraries, and at scale.

python benchmarks/scale.py                          # 2M posts, beside pandas and NetworkX
python benchmarks/scale.py --sizes 4e5 4e6 41e6     # alone; 41M needs about 15 GB of disk
python benchmarks/scale.py --sizes 4e6 --communities 200
python benchmarks/scale.py --sizes 1e7 --posts-per-author 8 --until network

With --sizes the run goes on to the report, on 30 of the corpus's words as targets. Its model
budgets are tiny, so that the model stages show the cost of choosing their texts.
"""

import argparse
import html
import json
import tempfile
import time
from itertools import combinations
from pathlib import Path

from measure import measure_call, print_table

STAGES = ("ingest", "outlets", "positions", "communities", "ideology", "network")
LATER_STAGES = ("mentions", "train", "score", "report")
TINY_BUDGETS = {
    "train.tokens": 2000,
    "generate.responses": 60,
    "score.mentions": 300,
    "ideology.passages": 200,
}
LINK = r"https?://\S+"


def run_stancemap(
    posts: Path, output_directory: Path, until: str, communities: int, **options
) -> None:
    import stancemap

    # At resolution 1, modularity merges communities that are very small parts of a graph.
    resolution = max(1, communities / 50)
    settings = {"communities.top": communities, "communities.resolution": resolution} | TINY_BUDGETS
    stancemap.run(posts, output_directory, until=until, settings=settings, **options)


def run_baseline(
    directory: Path, output_directory: Path, communities: int, runs: int
) -> tuple[float, float]:
    """Do the same work, except naming communities, with pandas, NetworkX and scikit-learn.

    The classifier reads a sample of equal size. Returns the modularity, and the seconds
    spent on the runs of Louvain after the first.
    """
    import networkx as nx
    import numpy as np
    import pandas as pd
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import adjusted_rand_score

    from stancemap.config.outlets import Outlets
    from stancemap.outlets.registry import OutletRegistry

    files = sorted(directory.glob("*.csv"))
    ids = dict.fromkeys(["id", "author_id", "source_author_id"], "str")
    posts = pd.concat(pd.read_csv(file, dtype=ids, parse_dates=["time"]) for file in files)
    posts = posts.drop_duplicates("id", ignore_index=True)
    text = posts["text"]
    text = text.mask(text.str.contains("&"), text[text.str.contains("&")].map(html.unescape))
    posts["urls"] = text[text.str.contains("http")].str.findall(LINK)
    text = text.str.replace(rf"^RT @\w+:? ?|\S*…$| ?{LINK}", "", regex=True)
    posts["text"] = text.str.strip()
    urls = posts["urls"].dropna().explode()
    posts.to_parquet(output_directory / "posts.parquet")

    registry = OutletRegistry(Outlets())
    hosts = urls.str.split("/").str[2]
    outlets = pd.DataFrame.from_dict(
        {host: outlet for host in hosts.unique() if (outlet := registry.get_outlet(host))}, "index"
    )
    links = pd.DataFrame({"author_id": posts["author_id"][hosts.index], "host": hosts})
    links = links.join(outlets, on="host", how="inner")
    links = links[links["listed"] | (links.groupby("domain")["author_id"].transform("nunique") > 2)]
    edges = links.groupby(["author_id", "domain"]).size().reset_index(name="weight")
    edges.to_parquet(output_directory / "edges.parquet")
    edges["weight"] = np.log1p(edges["weight"])
    graph = nx.from_pandas_edgelist(edges, "author_id", "domain", "weight")
    partitions, end_times = [], []
    for seed in range(runs):
        groups = sorted(nx.community.louvain_communities(graph, seed=seed), key=len, reverse=True)
        labels = pd.Series({n: c for c, nodes in enumerate(groups) for n in nodes}).sort_index()
        partitions.append((nx.community.modularity(graph, groups), labels))
        end_times.append(time.perf_counter())
    agreement = [adjusted_rand_score(a, b) for (_, a), (_, b) in combinations(partitions, 2)]
    (output_directory / "agreement.json").write_text(json.dumps(agreement))
    modularity, labels = max(partitions, key=lambda split: split[0])
    community = labels[labels < communities]

    lean = links.groupby("author_id")["lean"].agg(["mean", "count"]).query("count >= 3")["mean"]
    seeds = lean[(lean <= lean.quantile(0.3)) | (lean >= lean.quantile(0.7))] > lean.median()
    sample = posts.sample(min(len(posts), 400_000), random_state=0)
    texts = sample.groupby("author_id")["text"].agg(" ".join)
    words = TfidfVectorizer(min_df=3, sublinear_tf=True).fit_transform(texts)
    seeded = texts.index.isin(seeds.index)
    model = LogisticRegression().fit(words[seeded], seeds[texts.index[seeded]])
    pd.Series(model.predict(words), texts.index).to_csv(output_directory / "sides.csv")

    reposts = posts.dropna(subset="source_author_id")
    ends = (reposts[column].map(community) for column in ("author_id", "source_author_id"))
    pd.crosstab(*ends, normalize="index").to_csv(output_directory / "network.csv")
    return modularity, end_times[-1] - end_times[0]


def compare_outputs(study: Path, baseline: Path) -> dict[str, bool]:
    from stancemap.io.database import connect_database

    tables = {
        "our_posts": sorted(study.glob("work/posts/*.parquet")),
        "our_edges": [study / "work/links.parquet"],
        "posts": [baseline / "posts.parquet"],
        "edges": [baseline / "edges.parquet"],
    }
    pairs = {
        "same posts": (
            "SELECT post_id, author_id, text, source_author_id FROM our_posts",
            "SELECT id, author_id, text, source_author_id FROM posts",
        ),
        "same graph": ("SELECT author_id, outlet, links FROM our_edges", "FROM edges"),
    }
    with connect_database(**tables) as db:
        return {
            check: not len(db.sql(f"({a} EXCEPT ALL {b}) UNION ALL ({b} EXCEPT ALL {a})"))
            for check, (a, b) in pairs.items()
        }


def generate_corpus(directory: Path, posts: int, communities: int, suffix: str, **options) -> None:
    from data import write_corpus

    write_corpus(directory / "posts", posts, communities, suffix, **options).to_parquet(
        directory / "truth.parquet"
    )


def compare_with_baseline(directory: Path, posts: int, communities: int) -> list[dict[str, object]]:
    generate_corpus(directory, posts, communities, "csv")
    stancemap_result = measure_call(
        run_stancemap, directory / "posts", directory / "study", STAGES[-1], communities
    )
    community_info = json.loads((directory / "study/work/communities.json").read_text())
    baseline_result = measure_call(
        run_baseline, directory / "posts", directory, communities, community_info["runs"]
    )
    modularity, (baseline_modularity, further_runs) = (
        community_info["modularity"],
        baseline_result.value,
    )
    return [
        {
            "way": f"pandas, scikit-learn, NetworkX ({community_info['runs']} seeded runs each)",
            "seconds": baseline_result.seconds,
            "CPU seconds": baseline_result.cpu_seconds,
            "peak MB": baseline_result.peak_mb,
            "modularity": f"{baseline_modularity:.4f}",
        },
        {
            "way": "stancemap",
            "seconds": stancemap_result.seconds,
            "CPU seconds": stancemap_result.cpu_seconds,
            "peak MB": stancemap_result.peak_mb,
            "modularity": f"{modularity:.4f}",
            "speed-up": baseline_result.seconds / stancemap_result.seconds,
            "speed-up if theirs ran Louvain once": (baseline_result.seconds - further_runs)
            / stancemap_result.seconds,
            **compare_outputs(directory / "study", directory),
            "modularity within 0.01": abs(modularity - baseline_modularity) <= 0.01,
        },
    ]


def measure_scaling(
    directory: Path, posts: int, communities: int, last_stage: str, **corpus_options
) -> dict[str, object]:
    import pandas as pd
    from sklearn.metrics import adjusted_rand_score

    generate_corpus(directory, posts, communities, "parquet", **corpus_options)
    row: dict[str, object] = {"posts": posts}
    texts = pd.read_parquet(min(directory.glob("posts/*")), columns=["text"])["text"][:20_000]
    words = texts.str.split().explode().value_counts().index[120:150]
    options = {"targets": list(words), "methods": ["shared", "combined"], "survey": "none"}
    stages = STAGES + LATER_STAGES
    for stage in stages[: stages.index(last_stage) + 1]:
        measurement = measure_call(
            run_stancemap, directory / "posts", directory / "study", stage, communities, **options
        )
        row[stage] = f"{measurement.seconds:.1f} s, {measurement.peak_mb:,.0f} MB"
    authors = pd.read_parquet(directory / "study/work/authors.parquet").merge(
        pd.read_parquet(directory / "truth.parquet"), on="author_id", suffixes=("", "_planted")
    )
    grouped = authors.dropna(subset="community")
    return row | {
        "authors": len(authors),
        "communities found": grouped["community"].nunique(),
        "Rand index with planted": adjusted_rand_score(
            grouped["community"], grouped["community_planted"]
        ),
        "sides right": f"{(authors['side'] == authors['side_planted']).mean():.1%}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--posts", type=float, default=2e6, help="size of the comparison")
    parser.add_argument("--sizes", type=float, nargs="+", help="run alone at each of these sizes")
    parser.add_argument("--communities", type=int, default=20)
    parser.add_argument("--scratch", type=Path, help="a folder on a disk with room")
    parser.add_argument("--posts-per-author", type=float, default=300, help="with --sizes")
    parser.add_argument("--until", choices=("network", *LATER_STAGES), default="report")
    args = parser.parse_args()
    rows = []
    for size in args.sizes or [args.posts]:
        with tempfile.TemporaryDirectory(dir=args.scratch) as directory:
            job = Path(directory), int(size), args.communities
            if args.sizes:
                rows.append(
                    measure_scaling(*job, args.until, posts_per_author=args.posts_per_author)
                )
            else:
                rows += compare_with_baseline(*job)
    size = "" if args.sizes else f"{args.posts:,.0f} "
    print_table(rows, f"The data stages, {size}synthetic posts")


if __name__ == "__main__":
    main()
