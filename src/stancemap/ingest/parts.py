"""A shard's output on disk: numbered Parquet files of bounded size."""

from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

POSTS_DIRECTORY, RETRACTIONS_DIRECTORY = "posts", "retractions"
MAX_PART_BYTES = 128 << 20
"""The uncompressed size of a part. Merging holds one part per thread in memory."""
_DICTIONARY_COLUMNS = ["kind", "language", "country", "forum"]


def open_part(path: Path, schema: pa.Schema) -> pq.ParquetWriter:
    """Open a Parquet writer for one part."""
    return pq.ParquetWriter(
        path,
        schema,
        compression="lz4",
        use_dictionary=_DICTIONARY_COLUMNS,
        write_statistics=["time"],
    )


def list_parts(shard_directories: Iterable[Path], name: str) -> list[Path]:
    """List the parts in the subdirectory `name` of each shard's directory, in order."""
    return [part for root in shard_directories for part in sorted(root.glob(f"{name}/*.parquet"))]


class PartWriter:
    """Writes tables into a directory, starting a new part after `MAX_PART_BYTES`."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.writer: pq.ParquetWriter | None = None
        self.part_count = self.part_bytes = 0

    def write(self, table: pa.Table) -> None:
        """Append the rows of `table`."""
        if not len(table):
            return
        if not self.writer or self.part_bytes >= MAX_PART_BYTES:
            self.close()
            self.directory.mkdir(exist_ok=True)
            self.writer = open_part(self.directory / f"{self.part_count:06d}.parquet", table.schema)
            self.part_count, self.part_bytes = self.part_count + 1, 0
        self.writer.write_table(table)
        self.part_bytes += table.nbytes

    def close(self) -> None:
        """Close the current part."""
        if self.writer:
            self.writer.close()
