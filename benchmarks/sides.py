"""Accuracy of sides, of the ideology scale and of communities on real corpora.

    python benchmarks/sides.py DATA [congress|imbalanced|robustness|x|reddit|germany]...

Parties, DW-NOMINATE scores and sides.csv only judge the results. The imbalanced corpora also use
parties to select their accounts.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measure import print_table
from sklearn.metrics import adjusted_rand_score

import stancemap
from stancemap.io.store import File

SIDE_BY_PARTY = {"D": "liberal", "R": "conservative"}
# The fraction of each party's accounts that a corpus keeps.
IMBALANCED_CORPORA = {
    "Democrats only": {"D": 1, "R": 0},
    "Republicans only": {"D": 0, "R": 1},
    "Democrats and a tenth of Republicans": {"D": 1, "R": 0.1},
    "Republicans and a tenth of Democrats": {"D": 0.1, "R": 1},
}
SCORED_CORPORA = ("x", "reddit", "germany")
ADDED_LINK_COUNT = 500_000


def run_study(posts, study_directory, settings=None):
    """Run the stages up to `ideology`; return the study and its authors, indexed by id."""
    study = stancemap.run(posts, study_directory, until="ideology", settings=settings)
    return study, pd.read_parquet(study.store.get_path(File.AUTHORS)).set_index("author_id")


def read_accounts(path):
    return pd.read_csv(path, dtype={"author_id": str}).set_index("author_id")


def compare_with_parties(authors, accounts):
    judged = authors.join(accounts[accounts["party"].isin(SIDE_BY_PARTY)], how="inner")
    sided = judged.dropna(subset="side")
    row = {
        "accounts": len(judged),
        "with a side": f"{len(sided) / len(judged):.1%}",
        "correct": f"{(sided['side'] == sided['party'].map(SIDE_BY_PARTY)).mean():.1%}",
    }
    for name, group in [("all", judged), *judged.groupby("party")]:
        row[f"DW-NOMINATE, {name}"] = group["ideology_score"].corr(group["nominate"])
    return row


def evaluate_congress(data, directory, settings):
    accounts = read_accounts(data / "congress2020/accounts.csv")
    runs = {f"seed {seed}": {"seed": seed} for seed in (2, 1, 0)}
    runs |= {"mbfc.csv": {"outlets.table": str(data / "outlets/mbfc.csv")}}
    runs |= {"seeds method": {"ideology.method": "seeds", "ideology.confidence": 0.55}}
    for name, overrides in runs.items():
        _, authors = run_study(data / "congress2020/posts", directory, settings | overrides)
        yield {"run": name, **compare_with_parties(authors, accounts)}


def evaluate_imbalanced(data, directory, settings):
    accounts = read_accounts(data / "congress2020/accounts.csv")
    study = stancemap.run(data / "congress2020/posts", directory / "all", until="ingest")
    posts = pd.read_parquet(study.store.get_path(File.POSTS))
    uniform_samples = np.random.default_rng(0).random(len(accounts))
    for name, shares in IMBALANCED_CORPORA.items():
        author_ids = accounts.index[uniform_samples < accounts["party"].map(shares)]
        _, authors = run_study(
            posts[posts["author_id"].isin(author_ids)], directory / "part", settings
        )
        row = compare_with_parties(authors, accounts)
        yield {"run": name, **{key: row[key] for key in ("accounts", "with a side", "correct")}}


def evaluate_robustness(data, directory, settings):
    def find_membership(posts, seed):
        study = stancemap.run(
            posts, directory / "part", until="communities", settings=settings | {"seed": seed}
        )
        return pd.read_parquet(study.store.get_path(File.MEMBERSHIP)).set_index("author_id")

    study = stancemap.run(
        data / "congress2020/posts", directory / "all", until="outlets", settings=settings
    )
    posts = pd.read_parquet(study.store.get_path(File.POSTS), columns=["author_id", "urls"])
    outlets = pd.read_parquet(study.store.get_path(File.LINKS))["outlet"].value_counts().index
    posts = posts[posts["urls"].str.len() > 0]
    corpora = {"new seed": posts}
    for outlet_count in (1, 500):
        urls = [f"https://{outlets[index % outlet_count]}/" for index in range(ADDED_LINK_COUNT)]
        added = pd.DataFrame({"author_id": "added", "urls": list(np.reshape(urls, (-1, 10)))})
        corpora[f"one account, {outlet_count} outlets"] = pd.concat([posts, added])
    corpora = {
        name: table.assign(text="link", id=np.arange(len(table)).astype(str))
        for name, table in corpora.items()
    }
    baselines = [find_membership(corpora["new seed"], seed) for seed in range(5)]
    for name, corpus in corpora.items():
        scores = []
        for seed, baseline in enumerate(baselines):
            changed = baselines[seed - 1] if name == "new seed" else find_membership(corpus, seed)
            paired = pd.concat([baseline, changed], axis=1, join="inner")
            scores.append(adjusted_rand_score(*paired.to_numpy().T))
        yield {"change": name, "mean ARI": np.mean(scores), "min": min(scores), "max": max(scores)}


def evaluate_x(data, directory, settings):
    study, authors = run_study(data / "x2024/posts", directory, settings)
    expected = read_accounts(data / "x2024/sides.csv")["side"]
    estimated = authors["side"].reindex(expected.index).dropna()
    recalls = (estimated == expected[estimated.index]).groupby(expected).mean()
    print(study.communities[["name", "authors", "description"]].to_string())
    yield {
        "with a side": f"{len(estimated) / len(expected):.1%}",
        "balanced accuracy": recalls.mean(),
        **{f"recall, {side}": recall for side, recall in recalls.items()},
        "authors in a community": f"{authors['community'].notna().mean():.1%}",
    }


def evaluate_reddit(data, directory, settings):
    study, _ = run_study(data / "reddit2018/posts.csv.gz", directory, settings)
    columns = ["name", "authors", "liberal_share", "share_side", "sided_share", "ideology_mean"]
    yield from study.communities[columns].to_dict("records")


def evaluate_germany(data, directory, settings):
    parties = read_accounts(data / "germany2021/accounts.csv")["party"]
    for min_size in (3, 10):
        overrides = settings | {"communities.min_size": min_size}
        study, authors = run_study(data / "germany2021/posts.csv.gz", directory, overrides)
        members = authors.dropna(subset="community").join(parties)
        print(pd.crosstab(members["community"], members["party"]).to_string())
        yield {
            "min_size": min_size,
            "source": study.store.read_json(File.COMMUNITIES_INFO)["source"],
            "communities": len(study.communities),
            "members": len(members),
            "ARI with parties": adjusted_rand_score(members["party"], members["community"]),
        }


BENCHMARKS = {
    "congress": evaluate_congress,
    "imbalanced": evaluate_imbalanced,
    "robustness": evaluate_robustness,
    "x": evaluate_x,
    "reddit": evaluate_reddit,
    "germany": evaluate_germany,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory of test data")
    parser.add_argument("benchmarks", nargs="*", choices=BENCHMARKS)
    parser.add_argument("--studies", type=Path, help="a directory in which to keep the studies")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    args = parser.parse_args()
    overrides = dict(assignment.split("=", 1) for assignment in args.set)
    with tempfile.TemporaryDirectory() as temporary_directory:
        for name in args.benchmarks or BENCHMARKS:
            directory = Path(args.studies or temporary_directory, name)
            # Nothing is scored on congress2020, so target discovery is skipped there.
            settings = overrides if name in SCORED_CORPORA else {"targets": "anes2020"} | overrides
            print_table(list(BENCHMARKS[name](args.data.resolve(), directory, settings)), name)


if __name__ == "__main__":
    main()
