"""Estimation of all result tables from a scored sample."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace

import pandas as pd

from stancemap.config.methods import COMBINED, POSTS, SHARED
from stancemap.estimation import combined, direct, responses, trends
from stancemap.estimation.cells import STANCE_COLUMNS, build_cell_table, finalize_cells
from stancemap.estimation.comparisons import compare_communities
from stancemap.estimation.disclosure import NO_SIDE, suppress_small_units
from stancemap.estimation.error_model import Correction, ErrorModel, LinearErrorModel
from stancemap.estimation.hierarchical import fit_hierarchical_model
from stancemap.estimation.overall import estimate_overall, tabulate_overall
from stancemap.estimation.polarization import estimate_polarization
from stancemap.estimation.sampling import Sample
from stancemap.estimation.side_statistics import compute_side_statistics
from stancemap.estimation.statistics import CELL_KEYS
from stancemap.scoring.protocol import EMOTIONS

SCORE_COLUMNS = ["method", "prompt", "seed", "community", "target", "stance"]


@dataclass(frozen=True)
class EstimationResults:
    """The tables that are written to the files of the same names in results/."""

    stances: pd.DataFrame
    overall: pd.DataFrame
    comparisons: pd.DataFrame
    departures: pd.DataFrame
    polarization: pd.DataFrame
    emotions: pd.DataFrame

    def select_targets(self, targets: Collection[str]) -> EstimationResults:
        """Return the rows of every table that belong to `targets`."""
        tables = (getattr(self, attribute.name) for attribute in fields(self))
        return EstimationResults(
            *(table[table["target"].isin(targets)].reset_index(drop=True) for table in tables)
        )


@dataclass(frozen=True)
class Estimator:
    """The study-level inputs that all estimates share."""

    members: pd.DataFrame
    """community, side, authors."""
    network: pd.DataFrame
    """source, target, weight."""
    response_sums: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    """The result of `responses.aggregate_responses` for each generative method."""
    language_model: bool = False
    """Whether the responses of `shared` are a covariate of the side means."""
    scorer_error: ErrorModel = field(default_factory=LinearErrorModel)
    correction: Correction | None = None
    """Replaces `scorer_error` for the estimates from mentions."""
    person_targets: Collection[str] = ()

    def estimate_tables(
        self, sample: Sample, targets: Sequence[str], methods: Sequence[str]
    ) -> EstimationResults:
        """Estimate every table for `targets`, which must include all targets of `sample`."""
        sample, error_model = self._apply_correction(sample)
        mentions, counts = suppress_small_units(sample.mentions, sample.population_counts)
        estimates = direct.estimate_groups(
            direct.select_community_rows(mentions), CELL_KEYS, error_model
        )
        communities = sorted(self.members["community"].unique())
        cells = build_cell_table(sample, estimates, targets, communities)
        observed_cells = cells.dropna(subset="stance")
        stance_fit, _ = self.fit_model(mentions, counts, targets)

        tables = []
        for method in methods:
            if method == POSTS:
                table = cells.assign(own_weight=1.0)
            elif method == COMBINED:
                neutral_mentions = direct.rescale_probability(mentions, direct.NEUTRAL_MEASURE)
                neutral_fit, _ = self.fit_model(neutral_mentions, counts, targets, "value")
                table = combined.estimate_combined(cells, stance_fit, neutral_fit, error_model)
            else:
                table = responses.estimate_from_responses(
                    self.response_sums.get(method), cells, counts["target"], self.scorer_error
                )
            tables.append(finalize_cells(table, ["target"]).assign(method=method)[STANCE_COLUMNS])

        overall = estimate_overall(mentions, counts, error_model)
        sides = sorted({*self.members["side"].dropna(), *counts["side"]} - {NO_SIDE})
        emotions = direct.estimate_measures(sample, EMOTIONS)
        return EstimationResults(
            stances=pd.concat(tables, ignore_index=True),
            overall=tabulate_overall(overall, sample, targets, sides),
            comparisons=compare_communities(observed_cells, error_model),
            departures=combined.compute_departures(observed_cells, stance_fit, error_model),
            polarization=estimate_polarization(
                observed_cells, overall, self.person_targets, error_model
            ),
            emotions=emotions.rename(columns={"measure": "emotion", "value": "share"}),
        )

    def estimate_trends(
        self, sample: Sample, coverage: pd.DataFrame, methods: Sequence[str]
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return trends.csv and changes.csv for a period sample and `compute_period_coverage`."""
        sample, error_model = self._apply_correction(sample)
        periods = trends.estimate_periods(sample, coverage, error_model)
        return trends.tabulate_trends(periods, methods), trends.detect_changes(periods, error_model)

    def fit_model(
        self,
        mentions: pd.DataFrame,
        counts: pd.DataFrame,
        targets: Sequence[str],
        measure: str = "stance",
    ) -> tuple[pd.DataFrame, float]:
        """Fit the hierarchical model to the tables of `suppress_small_units`.

        Returns the table of `combined.tabulate_fit` and the fitted weight of repost neighbors.
        """
        members = self.members.assign(side=self.members["side"].astype("str").fillna(NO_SIDE))
        statistics = compute_side_statistics(mentions, counts, members, list(targets), measure)
        weights = self.network.pivot_table("weight", "source", "target")
        weights = weights.reindex(index=statistics.units, columns=statistics.units)
        model_stances = None
        if self.language_model and measure == "stance":
            model_stances = responses.compute_side_stances(self.response_sums[SHARED], statistics)
        fit = fit_hierarchical_model(statistics, weights.fillna(0).to_numpy(float), model_stances)
        return combined.tabulate_fit(statistics, fit), fit.neighbor_weight

    def tabulate_scores(self, stances: pd.DataFrame, seed: int, by_prompt: bool) -> pd.DataFrame:
        """Return scores.csv: `stances` by prompt and seed, missing where `support` is none."""
        tables = []
        for method, table in stances.groupby("method", sort=False):
            if method in self.response_sums:
                runs = responses.compute_run_means(self.response_sums[str(method)], by_prompt)
                grid = runs[responses.RUN_KEYS].drop_duplicates().merge(table, how="cross")
                table = grid.drop(columns="stance").merge(runs, how="left")
                table["stance"] = table["stance"].where(table["support"] != "none").round(4)
            else:
                table = table.assign(prompt="all", seed=seed)
            tables.append(table[SCORE_COLUMNS])
        return pd.concat(tables, ignore_index=True)

    def _apply_correction(self, sample: Sample) -> tuple[Sample, ErrorModel]:
        if self.correction is None:
            return sample, self.scorer_error
        mentions = self.correction.correct_scores(sample.mentions)
        return replace(sample, mentions=mentions), self.correction
