"""Posts given as an in-memory data frame."""

from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from stancemap.ingest.post import to_string_array


def save_frame(frame: Any, path: Path) -> None:
    """Write a pandas or Polars frame as Parquet, to be read like any other table."""
    if isinstance(frame, pd.DataFrame):
        if any(name and name not in frame for name in frame.index.names):
            frame = frame.reset_index()
        table = pa.table({str(name): _to_arrow_column(values) for name, values in frame.items()})
    else:
        table = (frame.collect() if hasattr(frame, "collect") else frame).to_arrow()
    pq.write_table(table, path, row_group_size=1 << 17)


def _to_arrow_column(values: pd.Series[Any]) -> pa.Array:
    # Type inference in Arrow would convert a mix of large integers and floats to floats.
    has_mixed_numbers = pd.api.types.infer_dtype(values) in ("mixed-integer", "mixed-integer-float")
    try:
        if not has_mixed_numbers:
            return pa.array(values, from_pandas=True)
    except pa.ArrowException, OverflowError, UnicodeError:
        pass
    return to_string_array(values.astype(object).where(values.notna(), None).tolist())
