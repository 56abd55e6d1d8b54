"""db-benchmark's questions from Python, on a table in memory."""
import sys
from dataclasses import asdict
from pathlib import Path

import duckdb
import polars as pl

from tools.benchmark import tables
from tools.benchmark.answers import number_difference, read_hdf5
from tools.benchmark.bench import Bench
from tools.benchmark.contest import Case, Contest
from tools.benchmark.queries import QUESTIONS, Query

TEXTS = ["id1", "id2", "id3"]


def as_arrow(bench: Bench) -> Path:
    """With the types that db-benchmark gives its contenders: categories, and integers of 32 bits."""
    def write(path: Path) -> None:
        frame = read_hdf5(tables.generated_hdf5(bench)).cast({pl.Binary: pl.String, pl.Int64: pl.Int32})
        frame.cast({name: pl.Enum(frame[name].unique().sort()) for name in TEXTS}).write_ipc(path)
    return bench.cached("table.arrow", write)


def as_duckdb(bench: Bench) -> Path:
    def write(path: Path) -> None:
        with duckdb.connect(path) as connection:
            connection.register("frame", pl.read_ipc(as_arrow(bench)).cast(dict.fromkeys(TEXTS, pl.String)))
            for name in TEXTS:
                connection.execute(f"CREATE TYPE {name}_type AS ENUM (SELECT DISTINCT {name} FROM frame)")
            casts = ", ".join(f"{name}::{name}_type AS {name}" for name in TEXTS)
            connection.execute(f"CREATE TABLE x AS SELECT * REPLACE ({casts}) FROM frame")
    return bench.cached("table.duckdb", write)


def case(query: Query) -> Case:
    def contest(bench: Bench) -> Contest:
        given = asdict(query)
        return Contest([
            bench.python_ranks("fanin", Path(sys.executable), "in_memory.with_fanin", path=as_arrow(bench),
                               query=given),
            bench.peer("DuckDB", "in_memory.with_duckdb", False, path=as_duckdb(bench), query=given),
            bench.peer("Polars", "in_memory.with_polars", False, path=as_arrow(bench), query=given),
        ], number_difference)
    return contest


CASES = {name: case(query) for name, query in QUESTIONS.items()}
