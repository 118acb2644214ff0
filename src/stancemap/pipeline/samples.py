"""Reading and writing of a study's scored samples and responses."""

import pandas as pd

from stancemap.estimation.sampling import Sample
from stancemap.io.store import File, Store

OVERALL_SAMPLE, PERIOD_SAMPLE = "mentions", "periods"
SCORED_RESPONSES_PATH = f"{File.SCORED}/responses.parquet"
_SAMPLE_FILE_SUFFIXES = {
    "mentions": "",
    "population_counts": "-census",
    "excluded_counts": "-excluded",
}


def write_sample(store: Store, name: str, sample: Sample) -> None:
    """Write a scored sample and its counts to `File.SCORED`."""
    for attribute, suffix in _SAMPLE_FILE_SUFFIXES.items():
        path = store.prepare_path(f"{File.SCORED}/{name}{suffix}.parquet")
        getattr(sample, attribute).to_parquet(path, index=False)


def read_sample(store: Store, name: str = OVERALL_SAMPLE) -> Sample:
    """Read the sample `name` that the score stage wrote. Format 1 has no excluded counts."""
    return Sample(
        **{
            attribute: pd.read_parquet(path)
            for attribute, suffix in _SAMPLE_FILE_SUFFIXES.items()
            if (path := store.get_path(f"{File.SCORED}/{name}{suffix}.parquet")).exists()
        }
    )


def read_responses(store: Store) -> list[pd.DataFrame]:
    """Read the scored responses without their texts; empty if the study has none."""
    columns = ["method", "prompt", "seed", "community", "side", "target", "weight", "stance"]
    return [
        pd.read_parquet(path, columns=columns)
        for path in store.list_parquet_files(SCORED_RESPONSES_PATH)
    ]
