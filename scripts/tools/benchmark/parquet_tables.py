"""The inputs of the group-by suites as Parquet, each written with one program's default settings."""
from pathlib import Path
from typing import Any, Callable

import duckdb
import pyarrow.parquet as pq

from tools.benchmark import tables
from tools.benchmark.bench import Bench
from tools.benchmark.peers.polars_files import scan_csv
from tools.benchmark.peers.sql import literal

Writer = Callable[[Any, Path], object]

WRITERS: dict[str, Writer] = {
    "plain": lambda frame, path: pq.write_table(
        frame.to_arrow(), path, compression="none", store_schema=False),
    "snappy": lambda frame, path: duckdb.from_arrow(frame.to_arrow()).query(
        "frame", f"COPY frame TO {literal(path)} (FORMAT parquet, COMPRESSION snappy)"),
    "zstd": lambda frame, path: frame.write_parquet(path, compression="zstd"),
}


def converted(name: str, source: tables.Source, writer: str) -> tables.Source:
    """pyarrow writes `plain`, DuckDB `snappy` and Polars `zstd`."""
    def make(bench: Bench) -> tables.Table:
        def write(path: Path) -> None:
            text = source(bench)
            WRITERS[writer](scan_csv(str(text.theirs), text.types).collect(), path)
        path = bench.cached(f"{name}-as-{writer}.parquet", write)
        return tables.Table(path, path)
    return make


def small_files(bench: Bench) -> tables.Table:
    def write(folder: Path) -> None:
        folder.mkdir()
        whole = pq.read_table(converted("table", tables.csv(), "plain")(bench).ours)
        rows = max(1, bench.rows // 1000)
        for first in range(0, whole.num_rows, rows):
            pq.write_table(whole.slice(first, rows), folder / f"{first:012}.parquet", store_schema=False)
    folder = bench.cached("small-parquet-files", write)
    return tables.Table(folder, folder / "*.parquet")
