"""A synthetic corpus of any size, shaped like the paper's: about 300 posts an author.

    python benchmarks/data.py DIRECTORY --posts 4e6 [--communities 20] [--format parquet|csv]

Words are synthetic. Communities and sides are planted in the links, words and reposts.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from stancemap.config.outlets import Outlets
from stancemap.outlets.registry import OutletRegistry

POSTS_PER_AUTHOR = 41_000_000 / 135_000
POSTS_PER_FILE = 500_000
WORDS, PHRASES, LOCAL_OUTLETS = 30_000, 100_000, 12
START = np.datetime64("2020-01-01T00:00:00")


def sample_zipf(rng: np.random.Generator, choices: int, size: int | tuple[int, int]) -> np.ndarray:
    """Sample ranks below `choices`, with probability roughly proportional to 1 / rank."""
    return (np.exp(rng.random(size) * np.log(choices + 1)) - 1).astype(np.int64)


def join_strings(*parts: object, separator: str = "") -> pa.Array:
    return pc.binary_join_element_wise(*parts, separator, null_handling="skip")


def cast_to_strings(numbers: np.ndarray) -> pa.Array:
    return pa.array(numbers).cast(pa.string())


class Corpus:
    """The synthetic authors, and the phrase and host pools that their posts are sampled from."""

    def __init__(self, authors: int, communities: int, rng: np.random.Generator) -> None:
        self.rng = rng
        sizes = 1 / np.arange(3, communities + 3) ** 0.5
        self.community = np.sort(rng.choice(communities, authors, p=sizes / sizes.sum()))
        self.side = (rng.random(authors) < rng.beta(0.4, 0.4, communities)[self.community]) * 1
        activity = rng.lognormal(0, 1, authors)
        self.activity = activity / activity.sum()
        self.ids = cast_to_strings(10**9 + rng.permutation(authors))

        syllables = np.array([c + v for c in "bdfgklmnprstvz" for v in "aeiou"])
        sampled_syllables = rng.choice(syllables, (WORDS, 4))
        words = pa.array(
            ["".join(s[: 1 + len(str(n)) // 2 + n % 2]) for n, s in enumerate(sampled_syllables)]
        )
        # Three pools of five-word phrases: one for each side, and a common one.
        ranks = sample_zipf(rng, WORDS - 2000, (5, 3 * PHRASES))
        ranks[0, : 2 * PHRASES] = WORDS - 2000 + sample_zipf(rng, 1000, 2 * PHRASES)
        ranks[0, PHRASES : 2 * PHRASES] += 1000
        self.phrases = join_strings(*(words.take(row) for row in ranks), separator=" ")

        leans = pd.Series(OutletRegistry(Outlets()).leans).sample(frac=1, random_state=0)
        national = [list(leans.index[leans * sign > 0][:100]) for sign in (-1, 1)]
        local_hosts = [f"paper-{n}.example" for n in range(communities * LOCAL_OUTLETS)]
        self.hosts = pa.array([*national[0], *national[1], *local_hosts, "youtube.com"])

    def sample_posts(self, first_id: int, size: int) -> pa.Table:
        rng = self.rng
        author = np.sort(rng.choice(len(self.activity), size, p=self.activity))
        community = self.community[author]

        def sample_sides(match_probability: float) -> np.ndarray:
            return self.side[author] ^ (rng.random(size) > match_probability)

        pools = [sample_sides(0.7), 2, 2, 2]
        phrases = [self.phrases.take(p * PHRASES + rng.integers(0, PHRASES, size)) for p in pools]
        host = np.select(
            [rng.random(size) < 0.15, rng.random(size) < 0.35],
            [len(self.hosts) - 1, sample_sides(0.85) * 100 + sample_zipf(rng, 100, size)],
            200 + community * LOCAL_OUTLETS + sample_zipf(rng, LOCAL_OUTLETS, size),
        )
        ids = cast_to_strings(first_id + rng.permutation(size))
        url = join_strings("https://www.", self.hosts.take(host), "/story/", ids)
        url = pc.if_else(rng.random(size) < 0.3, url, None)
        text = join_strings(*phrases, url, separator=" ")

        # A repost copies an original, most often one from the reposter's community.
        repost = rng.random(size) < 0.4
        originals = np.flatnonzero(~repost)
        low, high = (np.searchsorted(community[originals], community, s) for s in ("left", "right"))
        is_local = (rng.random(size) < 0.8) & (high > low)
        position = rng.integers(
            np.where(is_local, low, 0), np.where(is_local, high, len(originals))
        )
        source = pa.array(originals[position], mask=~repost)
        authors = self.ids.take(author)
        table = pa.table(
            {
                "id": ids,
                "author_id": authors,
                "time": START + rng.integers(0, 100 * 86_400, size).astype("timedelta64[s]"),
                "text": pc.coalesce(text.take(source), text),
                "source_author_id": authors.take(source),
            }
        )
        # Duplicate 0.5% of the rows, as collection tools do.
        order = rng.permutation(size)
        return table.take(np.concatenate([order, order[: size // 200]]))


def write_corpus(
    output_directory: Path,
    posts: int,
    communities: int = 20,
    suffix: str = "parquet",
    seed: int = 0,
    posts_per_author: float = POSTS_PER_AUTHOR,
) -> pd.DataFrame:
    """Write `posts` distinct posts, and return each author's planted community and side."""
    authors = max(round(posts / posts_per_author), 30 * communities)
    corpus = Corpus(authors, communities, np.random.default_rng(seed))
    write = pa.csv.write_csv if suffix == "csv" else pa.parquet.write_table
    output_directory.mkdir(parents=True, exist_ok=True)
    for file_index, offset in enumerate(range(0, posts, POSTS_PER_FILE)):
        table = corpus.sample_posts(10**18 + offset, min(POSTS_PER_FILE, posts - offset))
        write(table, output_directory / f"synthetic-{file_index:03}.{suffix}")
    return pd.DataFrame(
        {
            "author_id": corpus.ids.to_pandas(),
            "community": corpus.community,
            "side": np.array(["liberal", "conservative"])[corpus.side],
        }
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--posts", type=float, default=4e5)
    parser.add_argument("--communities", type=int, default=20)
    parser.add_argument("--format", choices=["parquet", "csv"], default="parquet")
    args = parser.parse_args()
    write_corpus(args.directory, int(args.posts), args.communities, args.format)
