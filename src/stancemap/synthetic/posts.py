"""Sampling of the authors, times, topics and texts of synthetic posts."""

from typing import Any

import numpy as np
import pandas as pd

from stancemap.synthetic.wording import (
    GENERAL_TEMPLATES,
    TemplateSet,
    fill_template,
    list_stance_sentences,
    sample_texts,
)
from stancemap.synthetic.world import (
    NEUTRAL_SHARE,
    SIDES,
    TARGETS,
    Design,
    PlantedParameters,
    get_hobby,
)

MENTION_SHARE = 0.45
# Topic codes of posts that mention no target. Other topics are target indices.
LINK, CHAT = -1, -2
_LINK_SHARE = 0.4
_REPOST_SHARE = 0.3
_DECOY_SHARE = 0.05
# Alpha + beta of the authors' favor probabilities; below 2, most are near 0 or 1.
_BETA_CONCENTRATION = 1.5


def sample_posts(
    world: PlantedParameters,
    design: Design,
    authors: pd.DataFrame,
    change_fraction: float,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """Return posts sorted by `time_fraction` (0 to 1). Stances shift at `change_fraction`.

    An author's post count is independent of their stance, and a repost copies a post with the
    stance sampled for the reposter, so the expected mean over authors equals the planted stance.
    """
    activity = 1 + rng.pareto(1.6, len(authors))
    extra_post_counts = rng.multinomial(
        len(authors) * (design.posts_per_author - 2), activity / activity.sum()
    )
    posts = authors.loc[authors.index.repeat(2 + extra_post_counts)].reset_index(names="author")
    posts["time_fraction"] = rng.random(len(posts))
    posts = posts.sort_values("time_fraction", ignore_index=True)

    topic = np.empty(len(posts), dtype=int)
    for community, rows in _group_row_labels(posts, "community"):
        topic_probabilities = [*world.mention_probabilities[community] * MENTION_SHARE, _LINK_SHARE]
        options = [*range(len(TARGETS)), LINK, CHAT]
        topic[rows] = rng.choice(
            options, len(rows), p=[*topic_probabilities, 1 - sum(topic_probabilities)]
        )
    posts["topic"] = topic

    planted = np.nan_to_num(world.stance[:, authors["community"], authors["side"]])
    favor_probability = (1 + planted / (1 - NEUTRAL_SHARE)) / 2  # phase, author, target
    favor_probability = rng.beta(
        _BETA_CONCENTRATION * favor_probability, _BETA_CONCENTRATION * (1 - favor_probability)
    )
    post_favor_probability = favor_probability[
        (posts["time_fraction"] >= change_fraction).astype(int),
        posts["author"],
        np.maximum(topic, 0),
    ]
    has_stance = (topic >= 0) & (rng.random(len(posts)) >= NEUTRAL_SHARE)
    posts["stance"] = np.where(rng.random(len(posts)) < post_favor_probability, 1, -1) * has_stance

    posts = _add_texts(posts, world, design.template_set, rng)
    source = _sample_repost_sources(posts, world, rng)
    copied_columns = ["text", "sentence", "url"]
    posts[copied_columns] = posts[copied_columns].to_numpy()[source]
    return posts.assign(source=source)


def _add_texts(
    posts: pd.DataFrame, world: PlantedParameters, bank: TemplateSet, rng: np.random.Generator
) -> pd.DataFrame:
    sentence, url, opening, slogan = (np.full(len(posts), "", dtype=object) for _ in range(4))
    for (topic, stance), rows in _group_row_labels(posts, "topic", "stance"):
        if topic >= 0:
            target = TARGETS[topic]
            sentence[rows] = sample_texts(
                rng, list_stance_sentences(bank, target, stance), len(rows)
            )
            opening[rows] = sentence[rows]
            for handle in target.aliases:
                tagged = rows[::4]
                opening[tagged] = [
                    s.replace(f" {target.name}", f" {handle}") for s in opening[tagged]
                ]
    decoys = [
        fill_template(template, target.name)
        for template in GENERAL_TEMPLATES["decoy"]
        for target in TARGETS
    ]
    for (community, side, topic), rows in _group_row_labels(posts, "community", "side", "topic"):
        slogan[rows] = sample_texts(
            rng, [*GENERAL_TEMPLATES[SIDES[side]], "", "", "", ""], len(rows)
        )
        if topic == CHAT:
            sentences = [
                fill_template(template, get_hobby(community))
                for template in GENERAL_TEMPLATES["pastime"]
            ]
            opening[rows] = sample_texts(rng, sentences, len(rows))
            decoy_rows = rows[rng.random(len(rows)) < _DECOY_SHARE]
            opening[decoy_rows] = sample_texts(rng, decoys, len(decoy_rows))
        elif topic == LINK:
            outlets = world.outlets
            matches_side = outlets["lean"] * (2 * side - 1) >= 0
            linked_outlets = outlets[outlets["community"].isin([community, -1]) & matches_side]
            domains = rng.choice(
                linked_outlets["domain"].to_numpy(), len(rows), p=linked_outlets["share"].to_numpy()
            )
            url[rows] = [f"https://{d}/story/{n}" for d, n in zip(domains, rows, strict=True)]
            opening[rows] = sample_texts(rng, GENERAL_TEMPLATES["link"], len(rows))
    text, mention_sentence = (
        pd.Series(start + " " + slogan).str.strip() for start in (opening, sentence)
    )
    return posts.assign(text=text, sentence=mention_sentence, url=url)


def _sample_repost_sources(
    posts: pd.DataFrame, world: PlantedParameters, rng: np.random.Generator
) -> np.ndarray:
    """Return for each post the row index of its source post, or its own index if original."""
    is_repost = rng.random(len(posts)) < _REPOST_SHARE
    popularity = rng.pareto(0.9, len(posts)) + 0.01
    origin = posts["community"].to_numpy().copy()
    for community, rows in _group_row_labels(posts[is_repost], "community"):
        origin[rows] = rng.choice(
            len(world.repost_probabilities), len(rows), p=world.repost_probabilities[community]
        )
    # A mention is matched on its stance, any other post on its author's side.
    match_key = posts["stance"].where(posts["topic"] >= 0, posts["side"])
    source = np.arange(len(posts))
    for _, rows in _group_row_labels(
        posts.assign(origin=origin, match_key=match_key), "origin", "topic", "match_key"
    ):
        originals, copies = rows[~is_repost[rows]], rows[is_repost[rows]]
        earlier_counts = np.searchsorted(originals, copies)
        copies, earlier_counts = copies[earlier_counts > 0], earlier_counts[earlier_counts > 0]
        cumulative_popularity = np.cumsum(popularity[originals])
        thresholds = rng.random(len(copies)) * cumulative_popularity[earlier_counts - 1]
        source[copies] = originals[np.searchsorted(cumulative_popularity, thresholds)]
    author = posts["author"].to_numpy()
    return np.where(author[source] == author, np.arange(len(posts)), source)


def _group_row_labels(posts: pd.DataFrame, *columns: str) -> list[tuple[Any, np.ndarray]]:
    """Return (key, row labels) for each group, sorted by key."""
    groups = posts.groupby(list(columns) if len(columns) > 1 else columns[0]).indices
    return [(key, posts.index.to_numpy()[rows]) for key, rows in sorted(groups.items())]
