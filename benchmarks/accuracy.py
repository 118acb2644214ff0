"""Every method and ablation on congress2020, evaluated against the ANES 2020 survey.

    python benchmarks/accuracy.py DATA/congress2020 [--seeds 3] [--only NAME...] [--studies DIR...]

Studies are kept in --out, and a finished one is not run again. Party labels and scorecards
are used for evaluation only.
"""

import argparse
import json
import math
import shutil
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from held_out import estimate_baselines
from measure import print_table
from scipy import stats

import stancemap
from stancemap.config.survey import Survey
from stancemap.estimation import responses
from stancemap.evaluation import rankings
from stancemap.evaluation.surveys import load_survey
from stancemap.generative import mixing
from stancemap.io.store import File
from stancemap.pipeline import estimation, samples

TOP_COMMUNITY_COUNT = 10
PAPER_METHODS = ["pretrained", "finetuned", "finetuned-mp", "finetuned-random-mp"]


def scale_budgets(factor: float) -> dict[str, int]:
    return {"train.tokens": round(400_000 * factor), "generate.responses": round(6000 * factor)}


def run_study(options, name: str, seed: int, methods: list[str], settings=None, start=None):
    """Return a finished study and its timing. It starts as a copy of the study `start`."""
    study_directory = options.out / f"{name}-{seed}"
    timing = study_directory.with_suffix(".json")
    if start and not study_directory.exists():
        shutil.copytree(start.store.root, study_directory)
    start_time, cpu = time.perf_counter(), time.process_time()
    settings = {"seed": seed, "targets": "anes2020", **(settings or {})}
    study = stancemap.run(
        options.corpus / "posts", study_directory, methods=methods, settings=settings
    )
    if not timing.exists():
        timing.write_text(json.dumps([time.perf_counter() - start_time, time.process_time() - cpu]))
    return study, json.loads(timing.read_text())


def compute_truth(study, corpus: Path) -> pd.DataFrame:
    """Return the survey's ratings, weighted by the largest communities' true party shares."""
    parties = pd.read_csv(corpus / "accounts.csv", dtype={"author_id": str})
    authors = pd.read_parquet(study.store.get_path(File.AUTHORS)).merge(parties, on="author_id")
    authors = authors[
        authors["party"].str[0].isin(["D", "R"]) & (authors["community"] <= TOP_COMMUNITY_COUNT)
    ]
    liberal = (authors["posts"] * (authors["party"].str[0] == "D")).groupby(authors["community"])
    shares = (liberal.sum() / authors.groupby("community")["posts"].sum()).rename("liberal_share")
    targets = [target.name for target in study.config.targets]
    truth = rankings.compute_reference_ratings(load_survey(Survey()), shares.reset_index(), targets)
    kinds = {target.name: target.kind for target in study.config.targets}
    return truth.assign(
        is_person=truth["target"].map(kinds) == "person", share=truth["community"].map(shares)
    )


def compute_metrics(stances: pd.DataFrame, truth: pd.DataFrame) -> dict:
    """An empty cell counts as a stance of 0, and an undefined correlation as 0."""
    table = truth.merge(stances[["community", "target", "stance"]], how="left").fillna(0)

    def compute_spearman(subset: pd.DataFrame, ranking: str) -> pd.Series:
        correlations = rankings.compute_correlations(
            subset[["community", "target", "stance"]], truth, top_communities=None
        )
        return (
            correlations[correlations["ranking"] == ranking].set_index("unit")["spearman"].fillna(0)
        )

    extremes = table[table["share"].isin(table["share"].agg(["min", "max"]))].sort_values("share")
    gaps = extremes.groupby("target")[["stance", "truth"]].agg(lambda x: x.iloc[-1] - x.iloc[0])
    people, groups = (
        compute_spearman(table[table["is_person"] == is_person], "targets")
        for is_person in (True, False)
    )
    by_target = compute_spearman(table, "communities")
    return {
        "communities": by_target.mean(),
        "targets": (people.mean() + groups.mean()) / 2,
        "people": people.mean(),
        "groups": groups.mean(),
        "all 30": compute_spearman(table, "targets").mean(),
        "warmer side": float((gaps["stance"] * gaps["truth"] > 0).sum()),
        "by_target": by_target,
    }


def estimate_variants(study) -> dict[str, pd.DataFrame]:
    """Return the study's methods, and the ablations that need no further model run."""
    store, config = study.store, study.config
    tables = dict(iter(study.stances.groupby("method")))
    targets = [target.name for target in config.targets]
    scored_responses, sample = samples.read_responses(store), samples.read_sample(store)
    estimator = estimation.build_estimator(store, config, sample, scored_responses)
    random_network = mixing.create_random_network(
        sorted(estimator.members["community"].unique()), 0
    )
    if "combined" in tables:
        tables |= estimate_baselines(estimator, sample, targets)
        ablations = {
            "no neighbors": {"network": estimator.network.assign(weight=0)},
            "random neighbors": {"network": random_network},
        }
        if "shared" in tables:
            ablations["with the language model"] = {"language_model": True}
        for name, changes in ablations.items():
            results = replace(estimator, **changes).estimate_tables(sample, targets, ["combined"])
            tables[f"combined, {name}"] = results.stances
    if "shared" in tables:
        sums = responses.aggregate_responses(scored_responses[0].query("method == 'shared'"))
        sums = responses.shrink_to_sides(sums)
        for name, rounds in [("no", 0), ("random", 1)]:
            weights = mixing.compute_mixing_weights(estimator.members, random_network, rounds)
            tables[f"shared, {name} message passing"] = responses.compute_run_means(
                responses.apply_message_passing(sums, weights), by_prompt=False
            )
    return tables


def correlate_scorecards(study, corpus: Path, tables: dict[str, pd.DataFrame]) -> list[dict]:
    """Correlate, within each party, communities' liberal index with their members' scorecards.

    The index is the mean stance over targets, signed by the party that rates the target higher.
    A community enters a party's figure if that party is its majority and 5 members have a score.
    """
    scorecards = pd.read_csv(corpus / "scorecards.csv", dtype={"author_id": str})
    names = [name for name in scorecards.select_dtypes("number") if name[0].isupper()]
    members = pd.read_parquet(study.store.get_path(File.AUTHORS)).merge(scorecards, on="author_id")
    is_democrat = members["party"].str[0] == "D"
    # Each scorecard is oriented so that Democrats score higher.
    members[names] *= np.sign(
        members[is_democrat][names].mean() - members[~is_democrat][names].mean()
    )
    members["party"] = np.where(is_democrat, "Democrats", "Republicans")
    majority = members.groupby("community")["party"].transform(lambda party: party.mode()[0])
    grouped = members[members["party"] == majority].groupby(["party", "community"])[names]
    means = grouped.mean().where(grouped.count() >= 5)
    ratings = load_survey(Survey()).table.set_index("target")
    signs = np.sign(ratings["liberal"] - ratings["conservative"])
    rows = []
    for method in ("combined", "blend", "posts"):
        table = tables[method]
        index = (table["relative"] * table["target"].map(signs)).groupby(table["community"]).mean()
        for party, party_means in means.groupby("party"):
            party_means = party_means.droplevel("party").dropna(how="all")
            correlations = party_means.assign(index=index).corr("spearman", min_periods=4)["index"]
            correlations = correlations[names].round(2)
            counts = {"method": method, "party": party, "communities": len(party_means)}
            rows.append(counts | {"mean": correlations.mean()} | correlations.to_dict())
    return rows


def summarize_runs(name: str, runs: list[dict], default: dict) -> dict:
    row = {"method": name, "seeds": len(runs)}
    for key in [key for key in default if key != "by_target"]:
        values = [run[key] for run in runs]
        digits = 0 if key == "warmer side" else 2
        value_range = f" ({min(values):.{digits}f} to {max(values):.{digits}f})" if runs[1:] else ""
        row[key] = f"{np.mean(values):.{digits}f}" + value_range * (
            key in ("communities", "targets", "warmer side")
        )
    advantage = default["by_target"] - runs[0]["by_target"]
    if advantage.any():
        low, high = stats.ttest_1samp(advantage, 0).confidence_interval()
        row["advantage of combined (95%)"] = f"{advantage.mean():.2f} ({low:.2f} to {high:.2f})"
    return row


def run_studies(options) -> tuple[list[tuple[str, stancemap.Study]], dict]:
    """Run the default study for each seed and the requested language models; also return times."""
    default, timing = run_study(options, "default", 0, ["combined"])
    timings, studies = {"combined": timing}, [("", default)]
    for seed in range(1, options.seeds):
        studies.append(("", run_study(options, "default", seed, ["combined"], start=default)[0]))
    for seed in range(options.shared_seeds) if "shared" in options.only else ():
        methods, budgets = (
            ["shared"] if seed else ["shared", "combined"],
            scale_budgets(options.budget),
        )
        study, timings[f"shared, seed {seed}"] = run_study(
            options, "shared", seed, methods, budgets, default
        )
        if seed:
            studies.append(("", study))
        else:
            studies[0] = "", study
    if {"finetuned-mp", "paper", "timed"} & set(options.only):
        study, timings["finetuned-mp"] = run_study(options, "finetuned-mp", 0, ["finetuned-mp"])
        if "paper" in options.only:
            study, _ = run_study(options, "paper", 0, PAPER_METHODS, start=study)
        studies.append(("", study))
    for times in (1, 5) if "timed" in options.only else ():
        # With a tenth to spare, so that finetuned-mp never has less time than it is said to.
        factor = math.ceil(11 * times * timing[0] / timings["finetuned-mp"][0]) / 10
        label = f", {times}× the time ({factor}× the budgets)"
        study, timings["finetuned-mp" + label] = run_study(
            options, f"timed-{times}", 0, ["finetuned-mp"], scale_budgets(factor)
        )
        studies.append((label, study))
    return studies, timings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--out", type=Path, default=Path(".bench/accuracy"))
    parser.add_argument("--seeds", type=int, default=3, help="for the methods with no training")
    parser.add_argument("--shared-seeds", type=int, default=3)
    parser.add_argument("--budget", type=float, default=1, help="of `shared`, relative to `quick`")
    parts = ["shared", "finetuned-mp", "paper", "timed"]
    parser.add_argument("--only", nargs="*", choices=parts, default=parts)
    parser.add_argument("--studies", nargs="+", help="evaluate these finished studies instead")
    options = parser.parse_args()
    if options.studies:
        studies, timings = [("", stancemap.Study.open(path)) for path in options.studies], {}
    else:
        studies, timings = run_studies(options)

    runs: dict[str, list[dict]] = {}
    variants = [estimate_variants(study) for _, study in studies]
    truths = [compute_truth(study, options.corpus) for _, study in studies]
    for (label, _), tables, truth in zip(studies, variants, truths, strict=True):
        for name, table in tables.items():
            runs.setdefault(name + label, []).append(compute_metrics(table, truth))
    constant = truths[0].assign(stance=1.0 - truths[0]["is_person"])
    runs["constant: groups 1, people 0"] = [compute_metrics(constant, truths[0])]
    reference = runs["combined"][0]
    print_table([summarize_runs(name, run, reference) for name, run in runs.items()], "Survey")
    print_table(correlate_scorecards(studies[0][1], options.corpus, variants[0]), "Scorecards")
    rows = [{"run": name, "seconds": s, "CPU seconds": cpu} for name, (s, cpu) in timings.items()]
    if rows:
        print_table(rows, "Time")


if __name__ == "__main__":
    main()
