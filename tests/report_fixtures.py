"""Synthetic result tables of any size, for testing the report without running a study."""

import numpy as np
import pandas as pd

from stancemap.config import Config
from stancemap.config.target import Target
from stancemap.estimation.comparisons import compare_stored_stances
from stancemap.evaluation.rankings import compute_correlations, summarize_correlations
from stancemap.report.findings import Findings

EMOTIONS = ["anger", "fear", "disgust", "sadness", "joy", "optimism"]
LABELS = ["favor", "none", "against"]
POLES = ["liberal", "conservative"]
MAX_COMPARED_COMMUNITIES = 30


def make_findings(
    community_count=6, target_count=8, methods=("combined", "posts"), period_count=6, targets=None
):
    """Return findings that have every table. The last period is partial."""
    rng = np.random.default_rng(0)
    targets = targets or [f"Synthetic target {n}" for n in range(1, target_count + 1)]
    communities = _make_communities(community_count, rng)
    slopes = pd.DataFrame({"target": targets, "slope": rng.uniform(-1.5, 1.5, len(targets))})
    grid = communities[["community", "liberal_share"]].merge(slopes, how="cross")
    grid["expected"] = (grid["liberal_share"] - 0.5) * grid["slope"]
    stances = pd.concat(
        [_make_estimates(grid, rng).assign(method=method) for method in methods], ignore_index=True
    )
    observed = stances[(stances["method"] == methods[0]) & (stances["support"] == "observed")]
    departures = observed[["community", "target", "stance"]].merge(grid)
    departures["difference"] = departures["stance"] - departures["expected"]
    departures["q"] = np.where(departures["difference"].abs() > 0.25, 0.01, 0.5)
    survey = grid[["community", "target"]].assign(truth=50 + 40 * grid["expected"])
    correlations = compute_correlations(stances, survey, range(1, 11))
    periods = list(pd.date_range("2020-01-06", periods=period_count, freq="7D").strftime("%F"))
    kinds = ["person", "group"]
    return Findings(
        config=Config(
            methods=methods,
            targets=[Target(name=name, kind=kinds[i % 2]) for i, name in enumerate(targets)],
            estimate={"by": "week"},
        ),
        communities=communities,
        network=_make_network(communities, rng),
        ideology=_make_histograms(communities),
        stances=stances,
        comparisons=compare_stored_stances(
            observed[observed["community"] <= MAX_COMPARED_COMMUNITIES]
        ),
        departures=departures,
        survey=survey,
        correlations=correlations,
        evaluation=summarize_correlations(correlations),
        **_make_target_tables(slopes, rng),
        **_make_reason_tables(observed, rng),
        **(_make_period_tables(grid, methods[0], periods, rng) if periods else {}),
        **_make_label_tables(targets),
        ingest_info={"read": 90_000, "kept": 80_000, "dropped": {"duplicate": 10_000}}
        | {"skipped": [], "files": [{}], "synthetic": True}
        | {"first_time": "2020-01-06", "last_time": "2020-03-01"},
        communities_info={"source": "outlets", "algorithm": "leiden", "resolution": 1.0, "runs": 5}
        | {"modularity": 0.4, "agreement": 0.8, "authors": 9000, "authors_without_community": 90}
        | {"notes": []},
        ideology_info={"poles": POLES, "source": "estimated", "method": "scale", "anchored": True}
        | {"evidence": ["links", "words"], "reliability": 0.9, "confidence": 0.6}
        | {"counts": {}, "notes": []},
        estimate_info={"scored_passages": 6000, "mentions": 40_000}
        | {"excluded_mentions": {"ja": 70, "ko": 7}},
        survey_info={"title": "a synthetic survey", "date": "May 2020", "by_side": True}
        | {"notes": []},
        versions={"stancemap": "0.2.0", "numpy": "2.4"},
    )


def _make_communities(community_count, rng):
    numbers = np.arange(1, community_count + 1)
    return pd.DataFrame(
        {
            "community": numbers,
            "name": [f"Mixed · Harbour Times {number}, The Ledger" for number in numbers],
            "description": "Its authors link to Harbour Times, and write about ferries and tolls.",
            "authors": 10 + 900 // numbers,
            "posts": 9000 // numbers,
            "liberal_share": rng.beta(0.6, 0.6, community_count),
            "sided_share": np.where(numbers == 2, 0.08, 0.95),
            "top_outlets": "harbour.example; ledger.example; courier.example",
            "top_words": "ferries; tolls; levee",
            "stability": rng.uniform(0.4, 1, community_count),
        }
    )


def _make_pairs(numbers):
    return pd.MultiIndex.from_product([numbers] * 2, names=["source", "target"]).to_frame(False)


def _make_network(communities, rng):
    network = _make_pairs(communities["community"])
    is_self_loop = network["source"] == network["target"]
    network["reposts"] = (rng.pareto(1.2, len(network)) * 5 + 80 * is_self_loop).astype(int)
    network["weight"] = network["reposts"] / network.groupby("source")["reposts"].transform("sum")
    return network


def _make_histograms(communities):
    edges = [-2, -1.25, -1, -0.75, -0.5, -0.25, 0, 0.25, 0.5, 0.75, 1, 2]
    bins = communities.merge(pd.DataFrame({"low": edges[:-1], "high": edges[1:]}), how="cross")
    distance = (bins["low"] + bins["high"]) / 2 - (1 - 2 * bins["liberal_share"])
    bins["authors"] = (5 + 90 * np.exp(-3 * distance**2)).astype(int)
    bins["share"] = bins["authors"] / bins.groupby("community")["authors"].transform("sum")
    return bins[["community", "low", "high", "authors", "share"]]


def _make_estimates(grid, rng):
    support = rng.choice(["observed", "borrowed", "none"], len(grid), p=[0.7, 0.25, 0.05])
    stance = (grid["expected"] + rng.normal(0, 0.15, len(grid))).clip(-0.95, 0.95)
    stance = stance.where(support != "none")
    margin = rng.uniform(0.05, 0.3, len(grid))
    authors = pd.Series(rng.integers(5, 90, len(grid)), grid.index).where(support == "observed")
    neutral_share = (1 - stance.abs()) * rng.uniform(0, 1, len(grid))
    return (
        grid[["community", "target"]]
        .assign(
            stance=stance,
            relative=stance - stance.groupby(grid["target"]).transform("mean"),
            low=(stance - margin).clip(-1),
            high=(stance + margin).clip(upper=1),
            mentions=authors * rng.integers(1, 10, len(grid)),
            mentioning_authors=authors,
            scored_authors=authors,
            own_weight=(authors / (authors + 5)).fillna(0),
            favor_share=(1 - neutral_share + stance) / 2,
            neutral_share=neutral_share,
            against_share=(1 - neutral_share - stance) / 2,
            support=support,
            reason=np.where(support == "none", "too_few_authors", None),
        )
        .round(4)
    )


def _make_target_tables(slopes, rng):
    sides = pd.DataFrame({"side": ["all", *POLES], "sign": [0, 0.5, -0.5], "community": 0})
    grid = slopes.merge(sides, how="cross").eval("expected = slope * sign")
    overall = _make_estimates(grid, rng).assign(side=grid["side"])
    measures = pd.DataFrame({"measure": ["between_sides", "within_communities", "affective"]})
    polarization = slopes.merge(measures, how="cross")
    return {
        "overall": overall.drop(columns=["community", "relative", "support", "own_weight"]),
        "polarization": polarization.assign(
            side=np.where(polarization["measure"] == "affective", POLES[0], None),
            value=rng.uniform(0.2, 0.9, len(polarization)),
        ).eval("low = value - 0.1\nhigh = value + 0.1"),
    }


def _make_reason_tables(cells, rng):
    cells = cells[["community", "target"]]
    emotions = cells.merge(pd.DataFrame({"emotion": EMOTIONS}), how="cross")
    phrases = pd.DataFrame(
        {"position": ["favor", "favor", "against"], "rank": [1, 2, 1]}
        | {"phrase": ["new jobs", "low fares", "tolls"]}
    )
    arguments = cells.merge(phrases, how="cross")
    return {
        "emotions": emotions.assign(share=rng.uniform(0.05, 0.95, len(emotions)))
        .eval("low = share - 0.05\nhigh = share + 0.05")
        .round(4),
        "arguments": arguments.assign(
            authors=7, position_authors=rng.integers(12, 70, len(arguments))
        ).eval("share = authors / position_authors"),
    }


def _make_period_tables(grid, method, periods, rng):
    trends = pd.concat(
        _make_estimates(grid, rng).assign(method=method, period=period) for period in periods
    ).query("support == 'observed'")
    trends = trends.assign(partial=trends["period"] == periods[-1]).reset_index(drop=True)
    previous = trends.groupby(["community", "target"])[["period", "stance"]].shift()
    changes = (
        trends[["community", "target", "period", "stance", "partial"]]
        .join(previous.add_prefix("previous_"))
        .dropna()
        .eval("difference = stance - previous_stance")
        .eval("low = difference - 0.3\nhigh = difference + 0.3")
        .eval("significant = abs(difference) > 0.4")
    )
    steps = pd.DataFrame({"period": periods[:-1], "next_period": periods[1:]})
    flows = steps.merge(_make_pairs([*grid["community"].unique()[:8], np.nan]), how="cross")
    is_stable = flows["source"] == flows["target"]
    flows["authors"] = rng.integers(5, 30, len(flows)) + 80 * is_stable
    flows = flows[is_stable | (rng.random(len(flows)) < 0.2)]
    flows = flows.assign(source_name="Harbour Times", target_name="Harbour Times")
    return {"trends": trends, "changes": changes, "flows": flows}


def _make_label_tables(targets):
    measures = {"texts": 300, "agreement": 0.78, "kappa": 0.66, "coders": 2, "corrected": 1}
    measures |= {"macro_f1": 0.77, "macro_f1_low": 0.72, "macro_f1_high": 0.81}
    measures |= {"multiply_coded": 60, "alpha": 0.83, "alpha_low": 0.7, "alpha_high": 0.93}
    confusion = pd.MultiIndex.from_product([LABELS] * 2, names=["label", "predicted"])
    return {
        "labels": pd.DataFrame(measures.items(), columns=["measure", "value"]),
        "label_confusion": confusion.to_frame(False).assign(
            target=None, count=[80, 15, 5, 12, 70, 18, 4, 12, 84]
        ),
        "label_targets": pd.DataFrame({"target": targets[:3], "labels": 100}).assign(
            **dict.fromkeys(["macro_f1", "f1_favor", "f1_none", "f1_against"], 0.75),
            **{"scorer_stance": 0.1, "stance": 0.2, "low": 0.05, "high": 0.35},
            **{"margin": 0.1, "more_labels": 125},
        ),
    }
