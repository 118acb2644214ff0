"""Read a large file in each format, and compare the main formats with pandas.

    python benchmarks/formats.py                                      # 200 MB of each format
    python benchmarks/formats.py --megabytes 2000 --only twitter-v1   # check that memory is flat

The files are synthetic, with the fields and about the sizes of real records. The times of both
readers exclude interpreter startup and imports.
"""

import argparse
import importlib
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from measure import measure_call, print_table
from pandas_readers import READERS, read_with_pandas
from synthetic_dumps import WRITERS, write_dump

COMPARED_COLUMNS = ["post_id", "author_id", "time", "text", "urls"]


def read_with_stancemap(name: str, path: Path, output_directory: Path) -> list[Path]:
    """Do the work of the ingest stage: read the shards, then merge them."""
    from stancemap.config.posts import Posts
    from stancemap.ingest.merge import merge_shards
    from stancemap.ingest.shards import plan_shards, read_shard

    shards = plan_shards([path], Posts())
    directories = [output_directory / str(index) for index in range(len(shards))]
    for shard, directory in zip(shards, directories, strict=True):
        directory.mkdir()
        read_shard(shard, directory)
    return merge_shards(directories, Posts(), output_directory).files


def time_reader(reader: Callable, name: str, path: Path) -> tuple[list[Path], float, float]:
    """Return the reader's output files, wall-clock seconds and CPU seconds."""
    for module in ("merge", "shards"):
        importlib.import_module(f"stancemap.ingest.{module}")
    output_directory = Path(tempfile.mkdtemp(dir=path.parent))
    start, cpu_start = time.perf_counter(), time.process_time()
    files = reader(name, path, output_directory)
    return files, time.perf_counter() - start, time.process_time() - cpu_start


def load_posts(files: list[Path]):
    import pyarrow as pa
    import pyarrow.parquet as pq

    from stancemap.ingest.clean import SCHEMA

    schema = pa.schema(SCHEMA.field(name) for name in COMPARED_COLUMNS)
    return pq.read_table(files, columns=COMPARED_COLUMNS).cast(schema)


def compare_readers(name: str, megabytes: float, directory: Path) -> dict[str, object]:
    path = directory / "dump"
    post_count = write_dump(name, path, megabytes * 1e6)
    measurement = measure_call(time_reader, read_with_stancemap, name, path)
    files, seconds, cpu_seconds = measurement.value
    posts = load_posts(files)
    row = {"format": name, "MB/s": path.stat().st_size / 1e6 / seconds, "CPU s": cpu_seconds}
    row |= {"peak MB": measurement.peak_mb, "all posts kept": len(posts) == post_count}
    if name in READERS:
        baseline = measure_call(time_reader, read_with_pandas, name, path)
        baseline_files, baseline_seconds, baseline_cpu_seconds = baseline.value
        row |= {
            "speed-up": baseline_seconds / seconds,
            "speed-up in CPU time": baseline_cpu_seconds / cpu_seconds,
            "pandas peak MB": baseline.peak_mb,
            "same posts": posts.equals(load_posts(baseline_files)),
        }
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--megabytes", type=float, default=200)
    parser.add_argument("--only", nargs="+", choices=WRITERS, default=list(WRITERS))
    options = parser.parse_args()
    rows = []
    for name in options.only:
        with tempfile.TemporaryDirectory() as directory:
            rows.append(compare_readers(name, options.megabytes, Path(directory)))
    print_table(rows, f"Reading {options.megabytes:,.0f} MB of synthetic posts")


if __name__ == "__main__":
    main()
