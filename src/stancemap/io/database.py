"""DuckDB connections, for tables that may exceed memory."""

import glob
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import duckdb
import pandas as pd

Database = duckdb.DuckDBPyConnection
Table = pd.DataFrame | Sequence[Path]

MEMORY_LIMIT = "2GB"


@contextmanager
def connect_database(
    scratch_directory: Path | None = None, /, **tables: Table
) -> Iterator[Database]:
    """Open an in-memory database with a view of each frame or Parquet file list in `tables`.

    Data beyond `MEMORY_LIMIT` spills to a temporary directory in `scratch_directory`.
    """
    with tempfile.TemporaryDirectory(prefix=".spill-", dir=scratch_directory) as spill_directory:
        config: dict[str, str | bool | int | float | list[str]] = {
            "autoinstall_known_extensions": False,
            "memory_limit": MEMORY_LIMIT,
            "temp_directory": spill_directory,
        }
        with duckdb.connect(config=config) as db:
            db.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
            for name, table in tables.items():
                if isinstance(table, pd.DataFrame):
                    db.register(name, table)
                else:
                    files = [glob.escape(str(path)) for path in table]
                    db.read_parquet(files, hive_partitioning=False).create_view(name)
            yield db
