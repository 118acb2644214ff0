"""Small synthetic corpora with planted communities and sides, for the network stages."""

from types import SimpleNamespace

import numpy as np
import pandas as pd

import stancemap
from stancemap.io.store import File

NATIONAL_OUTLETS = {
    "liberal": ["motherjones.com", "huffpost.com", "nytimes.com"],
    "conservative": ["foxnews.com", "breitbart.com", "wsj.com"],
}
OPPOSITE_SIDE = {"liberal": "conservative", "conservative": "liberal"}
VOCABULARY = [a + b + c for a in "bdfgkl" for b in ("ara", "ele", "ini", "oto") for c in "mnprs"]
PARTISAN_WORDS = {"liberal": VOCABULARY[:15], "conservative": VOCABULARY[15:30]}


def build_corpus(
    sizes=(30, 24, 18), liberal=(0.9, 0.1, 0.5), *, national=NATIONAL_OUTLETS, seed=0, posts=16
):
    """Return posts and authors. Each community has two outlets; every 4th author no rated link."""
    rng = np.random.default_rng(seed)
    authors = pd.DataFrame(
        [
            (f"u{community}x{n}", community, "liberal" if n < share * size else "conservative")
            for community, (size, share) in enumerate(zip(sizes, liberal, strict=True))
            for n in range(size)
        ],
        columns=["author_id", "planted_community", "side"],
    )
    rows = []
    for author_index, (author, community, side) in enumerate(authors.itertuples(index=False)):
        for n in range(posts):
            words = [*rng.choice(PARTISAN_WORDS[side], 2), *rng.choice(VOCABULARY[30:], 6)]
            urls = [
                f"https://www.town{community}-{suffix}.example/{author_index}/{n}"
                for suffix in "ab"
            ]
            if n < 5 and author_index % 4:
                lean = side if rng.random() < 0.85 else OPPOSITE_SIDE[side]
                urls.append(f"https://{rng.choice(national[lean])}/{author_index}/{n}")
            source = f"u{community}x{rng.integers(sizes[community])}" if n >= posts - 4 else None
            rows.append(
                {
                    "post_id": f"p{author_index}x{n}",
                    "author_id": author,
                    "handle": f"handle_{author}",
                    "text": " ".join([*words, f"#town{community}"]),
                    "urls": urls,
                    "language": "en",
                    "kind": "repost" if source else "original",
                    "source_author_id": source,
                }
            )
    return pd.DataFrame(rows), authors


def drop_links(posts):
    return posts.drop(columns="urls")


def build_stance_corpus(group_stances, sizes, post_counts=(1, 1, 2, 4), noise=0.5, seed=0):
    """Return posts without links, and authors. `group_stances` maps each target to group means.

    Each post mentions one target, and its id ends in the stance for `score_planted_stances`.
    """
    rng = np.random.default_rng(seed)
    groups = np.repeat(np.arange(len(sizes)), sizes)
    authors = pd.DataFrame({"author_id": [f"a{n}" for n in range(len(groups))], "group": groups})
    posts = authors.loc[authors.index.repeat(rng.choice(post_counts, len(authors)))]
    targets = list(group_stances)
    target_indices = rng.integers(len(targets), size=len(posts))
    means = np.array(list(group_stances.values()))[target_indices, posts["group"]]
    stances = means + rng.uniform(-1, 1, len(posts)) * noise
    words = map(" ".join, rng.choice(VOCABULARY, (len(posts), 5)))
    posts = pd.DataFrame(
        {
            "post_id": [f"p{n}:{stance:.3f}" for n, stance in enumerate(stances)],
            "author_id": posts["author_id"].to_numpy(),
            "text": [
                f"{targets[i]} is {text}" for i, text in zip(target_indices, words, strict=True)
            ],
            "language": "en",
        }
    )
    return posts, authors


def score_planted_stances(tables, context):
    """Replace `scoring.add_scores_in_shards` by reading the stance in each post's id."""
    for table in tables:
        stances = table["post_id"].str.split(":").str[-1].astype(float)
        table[["stance", "p_favor", "p_against", "p_none"]] = np.column_stack(
            [stances, (1 + stances) / 2, (1 - stances) / 2, 0 * stances]
        )


def run_network_stages(posts, directory, until="network", **settings):
    """Run the stages up to `until`. The keyword `a__b` sets `a.b`."""
    directory.mkdir(exist_ok=True)
    posts.to_parquet(directory / "posts.parquet")
    overrides = {"targets": "anes2020"} | {
        key.replace("__", "."): value for key, value in settings.items()
    }
    study = stancemap.run(
        directory / "posts.parquet", directory / "out", until=until, settings=overrides
    )
    return SimpleNamespace(
        study=study,
        store=study.store,
        communities=study.communities,
        network=study.network,
        authors=pd.read_parquet(study.store.get_path(File.AUTHORS)),
        grouping=study.store.read_json(File.COMMUNITIES_INFO),
        ideology=study.store.read_json(File.IDEOLOGY_INFO),
    )
