"""A synthetic corpus with its ground truth."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from stancemap.config.target import Target
from stancemap.synthetic import world as planted
from stancemap.synthetic.posts import MENTION_SHARE, sample_posts
from stancemap.synthetic.world import SIDES, TARGETS, Design, PlantedParameters
from stancemap.targets.registry import resolve_target

_START_TIME = pd.Timestamp("2024-01-01", tz="UTC")
_TARGET_NAMES = np.array([target.name for target in TARGETS], dtype=object)
_SURVEY_NOISE_SD = 2.0


@dataclass(frozen=True)
class Corpus:
    """Synthetic posts and their ground truth. Communities are numbered by descending size."""

    posts: pd.DataFrame
    """id, author_id, time, kind, text, urls, source_post_id, source_author_id"""
    authors: pd.DataFrame
    """author_id, community, side"""
    mentions: pd.DataFrame
    """post_id, author_id, community, time, target, sentence, stance (-1, 0 or 1)"""
    cells: pd.DataFrame
    """community, target, stance: the mean over the population that the authors were drawn from"""
    outlets: pd.DataFrame
    """domain, name, lean"""
    survey: pd.DataFrame
    """target, liberal, conservative: each side's planted stance from 0 to 100, with noise"""
    targets: tuple[Target, ...]
    twins: tuple[int, int, str]
    """Two communities with equal side shares, and a target that only the first favors."""
    change: tuple[int, str, date]
    """A community, a target on which its stance becomes negative, and the date of the change."""

    @property
    def oracle(self) -> dict[tuple[str, str], float]:
        """The planted stance of each (sentence, target) pair, usable as an error-free scorer."""
        pairs = zip(self.mentions["sentence"], self.mentions["target"], strict=True)
        return dict(zip(pairs, self.mentions["stance"].astype(float), strict=True))


def generate_corpus(design: Design = Design(), seed: int = 0) -> Corpus:  # noqa: B008 (frozen)
    """Sample a corpus. The result is deterministic given `design` and `seed`."""
    rng = np.random.default_rng(seed)
    world = planted.sample_parameters(design, MENTION_SHARE, rng)
    community, side = np.divmod(np.repeat(np.arange(world.authors.size), world.authors.ravel()), 2)
    authors = pd.DataFrame({"community": community, "side": side})
    ids = np.array([f"synthetic-author-{n}" for n in rng.permutation(len(authors))], dtype=object)

    duration = _START_TIME + pd.DateOffset(months=design.months) - _START_TIME
    change_day = _START_TIME + pd.DateOffset(months=design.months // 2)
    change_fraction = (change_day - _START_TIME) / duration
    sampled_posts = sample_posts(world, design, authors, change_fraction, rng)

    post_ids = np.array([f"synthetic-post-{n}" for n in sampled_posts.index], dtype=object)
    author_ids, source = ids[sampled_posts["author"]], sampled_posts["source"].to_numpy()
    is_repost = source != sampled_posts.index
    posts = pd.DataFrame(
        {
            "id": post_ids,
            "author_id": author_ids,
            "time": _START_TIME
            + pd.to_timedelta(
                sampled_posts["time_fraction"] * duration.total_seconds() // 1, unit="s"
            ),
            "kind": np.where(is_repost, "repost", "original"),
            "text": sampled_posts["text"],
            "urls": [[url] if url else [] for url in sampled_posts["url"]],
            "source_post_id": pd.Series(post_ids[source]).where(is_repost),
            "source_author_id": pd.Series(author_ids[source]).where(is_repost),
        }
    )
    mentions = posts[["id", "author_id", "time"]].rename(columns={"id": "post_id"})
    mentions = mentions.assign(
        community=sampled_posts["community"] + 1,
        target=_TARGET_NAMES[sampled_posts["topic"]],
        sentence=sampled_posts["sentence"],
        stance=sampled_posts["stance"],
    )
    stance = change_fraction * world.stance[0] + (1 - change_fraction) * world.stance[1]
    first, second = planted.TWIN_COMMUNITIES
    return Corpus(
        posts=posts,
        authors=pd.DataFrame(
            {"author_id": ids, "community": community + 1, "side": np.array(SIDES)[side]}
        ),
        mentions=mentions[sampled_posts["topic"] >= 0].reset_index(drop=True),
        cells=_compute_cell_means(world, stance),
        outlets=world.outlets[["domain", "name", "lean"]],
        survey=_simulate_survey(world, stance, rng),
        targets=tuple(resolve_target(t.name, t.aliases, t.plural, t.kind) for t in TARGETS),
        twins=(first + 1, second + 1, _TARGET_NAMES[planted.TWIN_TARGET]),
        change=(
            planted.CHANGE_COMMUNITY + 1,
            _TARGET_NAMES[planted.CHANGE_TARGET],
            change_day.date(),
        ),
    )


def _compute_cell_means(world: PlantedParameters, stance: planted.Floats) -> pd.DataFrame:
    means = np.einsum("cs,cst->ct", world.authors, stance) / world.authors.sum(axis=1)[:, None]
    index = pd.MultiIndex.from_product([range(1, len(means) + 1), _TARGET_NAMES.tolist()])
    return pd.DataFrame({"stance": means.ravel()}, index).reset_index(names=["community", "target"])


def _simulate_survey(
    world: PlantedParameters, stance: planted.Floats, rng: np.random.Generator
) -> pd.DataFrame:
    means = np.einsum("cs,cst->ts", world.authors, stance) / world.authors.sum(axis=0)
    ratings = 50 + 50 * means + rng.normal(0, _SURVEY_NOISE_SD, means.shape)
    survey = pd.DataFrame(
        ratings.round(1), index=pd.Index(_TARGET_NAMES, name="target"), columns=SIDES
    )
    return survey.dropna().reset_index()
