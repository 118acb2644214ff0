"""Statements and polls against real positions, with parties as communities.

    python benchmarks/questions.py DIRECTORY [pairs] [positions] [poll] [scaling] [--passages N]

pairs      opposite statements (statement-pairs.csv, model-written) on congress2020
positions  the parties' own answers to 38 statements, on germany2021
poll       the answers of Democrats and Republicans to opinionqa's questions, on congress2020
scaling    the CPU time of retrieval on a tenth of congress2020, and on all of it

The data are read from $STANCEMAP_DATA. Studies, results and scores are kept in DIRECTORY, so a
repeated command scores nothing twice.
"""

import argparse
import os
import time
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd

import stancemap
from stancemap.pipeline import ask, estimation, scoring
from stancemap.pipeline.statements import write_statement_mentions

DATA_DIRECTORY = Path(os.environ.get("STANCEMAP_DATA", "."))
PARTS = ("pairs", "positions", "poll", "scaling")
MIN_PARTY_GAP = 0.15
ANSWER_SIGNS = {"Stimme zu": 1, "Stimme nicht zu": -1}
PARTY_NAMES = {"CDU": "CDU / CSU", "CSU": "CDU / CSU", "B90Grune": "GRÜNE", "Linke": "DIE LINKE"}
"""From accounts.csv to positions.csv, in which the CDU and the CSU give one joint answer."""


def run_party_study(
    corpus: str, posts: str, targets: object, directory: Path, settings: dict[str, object]
) -> tuple[stancemap.Study, pd.Series]:
    """Run a study whose communities are parties. Return it, and each community's party."""
    accounts = pd.read_csv(DATA_DIRECTORY / corpus / "accounts.csv", dtype=str)
    accounts = accounts[["author_id", "party"]].dropna().rename(columns={"party": "community"})
    accounts.to_csv(parties_path := directory / f"{corpus}-parties.csv", index=False)
    study = stancemap.run(
        DATA_DIRECTORY / corpus / posts,
        directory / corpus,
        targets=targets,
        survey="none",
        until="estimate",
        settings={
            "communities.source": "file",
            "communities.file": str(parties_path),
            "score.mentions": 200,
        }
        | settings,
    )
    authors = pd.read_parquet(study.store.get_path("work/authors.parquet"))
    members = authors.merge(accounts.rename(columns={"community": "party"}), on="author_id")
    return study, members.groupby("community")["party"].first()


def print_share(label: str, is_success: pd.Series) -> None:
    print(f"{label}: {is_success.sum()} of {len(is_success)} ({is_success.mean():.0%})")


def measure_pairs(study: stancemap.Study, passage_count: int, directory: Path) -> None:
    pairs = pd.read_csv(Path(__file__).with_name("statement-pairs.csv"))
    with mock.patch.object(ask, "MIN_MENTIONS_PER_TARGET", passage_count):
        stances = study.ask(*pairs["statement"], *pairs["opposite"])
    stances.to_csv(directory / "pairs.csv", index=False)
    stances["is_clear"] = (stances["low"] > 0) | (stances["high"] < 0)
    cells = pairs.merge(stances, left_on="statement", right_on="target").merge(
        stances, left_on=["opposite", "community"], right_on=["target", "community"]
    )
    clear_cells = cells[cells["is_clear_x"] | cells["is_clear_y"]]
    products = clear_cells["stance_x"] * clear_cells["stance_y"]
    print(f"Cells: {len(cells)}; either is clear: {len(clear_cells)}")
    print_share("Opposite signs (a missing estimate fails)", products < 0)
    print_share("Opposite signs where both have an estimate", products.dropna() < 0)


def measure_positions(passage_count: int, directory: Path) -> None:
    positions = pd.read_csv(DATA_DIRECTORY / "germany2021/positions.csv")
    statements = positions["statement"].unique().tolist()
    study, parties = run_party_study(
        "germany2021",
        "posts.csv.gz",
        ["Angela Merkel"],
        directory,
        {"communities.min_size": 1, "ideology.passages": 0},
    )
    with (
        mock.patch.object(ask, "MIN_MENTIONS_PER_TARGET", passage_count),
        mock.patch.object(estimation, "estimate_targets", wraps=estimation.estimate_targets) as spy,
    ):
        stances = study.ask(*statements)
    passages = spy.call_args.args[2].mentions
    names = parties.replace(PARTY_NAMES)
    positions["sign"] = positions["answer"].map(ANSWER_SIGNS)
    truth = positions.dropna(subset="sign").rename(columns={"statement": "target"})
    cells = stances.assign(party=stances["community"].map(names)).merge(truth)
    author_means = passages.groupby(["target", "community", "author_id"])["stance"].mean()
    cell_means = author_means.groupby(["target", "community"]).mean().rename("passage_mean")
    cells = cells.join(cell_means, on=["target", "community"])
    print(f"Non-neutral cells: {len(cells)}, of {cells['party'].nunique()} parties")
    for label, estimates in {
        "Published estimates": cells["stance"],
        "Published and observed": cells["stance"].where(cells["support"] == "observed"),
        "Published with an interval that excludes 0": cells["stance"].where(
            cells["low"] * cells["high"] > 0
        ),
        "Private means of a party's passages, from any number of authors": cells["passage_mean"],
    }.items():
        print_share(f"{label}, coverage", estimates.notna())
        print_share(f"{label}, same sign", (estimates * cells["sign"]).dropna() > 0)


def measure_poll(
    study: stancemap.Study, parties: pd.Series, passage_count: int, directory: Path
) -> None:
    survey = pd.read_csv(DATA_DIRECTORY / "opinionqa/answers.csv", keep_default_na=False)
    answers = study.estimate_answers(
        survey[["question_id", "question", "option"]], per_community=passage_count // 2
    )
    answers.to_csv(directory / "poll.csv", index=False)
    keys = ["question_id", "option"]
    counts = survey.groupby(keys)[["democrat_count", "republican_count"]].sum()
    truth = (counts / counts.groupby("question_id").transform("sum")).set_axis(["D", "R"], axis=1)
    answers["party"] = answers["community"].map(parties)
    shares, lows, highs = (
        answers.pivot_table(name, keys, "party")[["D", "R"]].dropna()
        for name in ("share", "low", "high")
    )
    truth = truth.loc[shares.index]
    print(
        f"Questions answered for either party: {answers.dropna(subset='share')[keys[0]].nunique()}"
    )
    print(f"Questions answered for both parties: {len(shares.groupby('question_id'))}")
    gaps, true_gaps = shares["D"] - shares["R"], truth["D"] - truth["R"]
    is_correct, is_large = np.sign(gaps) == np.sign(true_gaps), true_gaps.abs() >= MIN_PARTY_GAP
    largest_gaps = true_gaps[is_large].abs().groupby("question_id").idxmax()
    print_share("Right party, at each question's largest gap", is_correct[largest_gaps.tolist()])
    print_share("Right party, at every option with a gap", is_correct[is_large])
    uniform_shares = 1 / truth.groupby("question_id").transform("count")
    for label, estimates in {"stancemap": shares, "uniform": uniform_shares}.items():
        distances = (estimates - truth).abs().groupby("question_id").sum() / 2
        print(f"Mean total variation distance, {label}: {distances.mean(axis=None):.3f}")
    print_share("Survey shares inside the interval", ((truth >= lows) & (truth <= highs)).stack())


def measure_scaling(study: stancemap.Study, directory: Path) -> None:
    posts = pd.read_parquet(study.store.get_path("work/posts"))
    search_texts = {"statement": ["The minimum wage should be raised"]}
    for step in (100, 10, 1):  # The first pass loads the libraries.
        posts[::step].to_parquet(posts_path := directory / "posts.parquet")
        for label in ("first", "cached"):
            start_time = time.process_time()
            paths = directory / "embeddings", directory / "mentions.parquet"
            write_statement_mentions(
                [posts_path], search_texts, study.config.statements, *paths, updates_cache=True
            )
            seconds = time.process_time() - start_time
            print(f"{len(posts[::step]):,} posts, {label}: {seconds:.1f} CPU seconds")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("directory", type=Path)
    parser.add_argument("parts", nargs="*", choices=PARTS)
    parser.add_argument("--passages", type=int, default=60, help="per statement")
    arguments = parser.parse_args()
    directory, parts = arguments.directory, arguments.parts or PARTS
    directory.mkdir(parents=True, exist_ok=True)
    create_scorer = scoring.create_cached_scorer
    scoring.create_cached_scorer = lambda settings, _: create_scorer(settings, directory / "scores")
    if set(parts) - {"positions"}:
        study, parties = run_party_study(
            "congress2020", "posts", ["Joe Biden"], directory, {"ideology.passages": 0}
        )
        if "pairs" in parts:
            measure_pairs(study, arguments.passages, directory)
        if "poll" in parts:
            measure_poll(study, parties, arguments.passages, directory)
        if "scaling" in parts:
            measure_scaling(study, directory)
    if "positions" in parts:
        measure_positions(arguments.passages, directory)


if __name__ == "__main__":
    main()
