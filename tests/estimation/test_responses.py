import numpy as np
import pandas as pd
import pytest

from stancemap.estimation import responses


def compute_cell_means(sums):
    means = responses.compute_run_means(sums, by_prompt=False)
    return means.set_index(["target", "community"])["stance"]


@pytest.mark.parametrize("seed", range(3))
def test_shrinkage_removes_noise_and_keeps_an_established_departure(seed):
    cells = pd.MultiIndex.from_product([range(10), range(12)], names=["target", "community"])
    table = cells.to_frame(index=False).assign(prompt=1, seed=0, weight=1.0)
    table["side"] = np.array(["a", "b", None])[table["community"] % 3]
    table["truth"] = np.array([0.4, -0.4, 0])[table["community"] % 3]
    table.loc[0, "truth"] = -0.4
    table = table.loc[table.index.repeat([60] + [8] * (len(table) - 1))].reset_index(drop=True)
    noise = np.random.default_rng(seed).normal(0, 0.5, len(table))
    sums = responses.aggregate_responses(table.assign(stance=table["truth"] + noise))

    truth = table.groupby(["target", "community"])["truth"].mean()
    plain, shrunk = map(compute_cell_means, (sums, responses.shrink_to_sides(sums)))
    assert ((shrunk - truth)[1:] ** 2).mean() < 0.6 * ((plain - truth)[1:] ** 2).mean()
    assert shrunk[0, 0] == pytest.approx(-0.4, abs=0.2)
