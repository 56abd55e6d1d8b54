"""The inputs of the group-by suites."""
import gzip
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable

import duckdb
import h5py
import numpy as np
import polars as pl

from tools.benchmark.answers import read_hdf5
from tools.benchmark.bench import Bench
from tools.benchmark.peers.polars_files import scan_csv
from tools.benchmark.peers.sql import literal

TYPES = {"id1": "VARCHAR", "id2": "VARCHAR", "id3": "VARCHAR", "id4": "BIGINT", "id5": "BIGINT",
         "id6": "BIGINT", "v1": "BIGINT", "v2": "BIGINT", "v3": "DOUBLE"}


@dataclass(frozen=True)
class Table:
    ours: Path
    theirs: Path
    types: dict[str, str] = field(default_factory=TYPES.copy)  # The peers are told these, and fanin is not.


Source = Callable[[Bench], Table]


def csv(*options: str) -> Source:
    """db-benchmark's table, with these options of `fanin generate table`."""
    def make(bench: Bench) -> Table:
        path = bench.generated(f"table{''.join(options)}.csv", "table", "--rows", bench.rows, *options)
        return Table(path, path)
    return make


def generated_hdf5(bench: Bench) -> Path:
    return bench.generated("table.h5", "table", "--rows", bench.rows)


def hdf5(bench: Bench) -> Table:
    ours = generated_hdf5(bench)
    return Table(ours, as_parquet(bench, ours, "uncompressed"))


def as_parquet(bench: Bench, source: Path, compression: str) -> Path:
    def write(path: Path) -> None:
        read_hdf5(source).cast({pl.Binary: pl.String}).write_parquet(path, compression=compression)
    return bench.cached(f"table-{compression}.parquet", write)


def chunked_hdf5(compressed: bool) -> Source:
    def make(bench: Bench) -> Table:
        plain = hdf5(bench)
        filters = {"compression": "gzip", "shuffle": True} if compressed else {}

        def write(path: Path) -> None:
            with h5py.File(plain.ours) as source, h5py.File(path, "w") as target:
                for name, column in source.items():
                    target.create_dataset(name, data=column[:], chunks=(min(bench.rows, 1 << 16),), **filters)
        if compressed:
            return Table(bench.cached("table-gzip.h5", write), as_parquet(bench, plain.ours, "gzip"))
        return Table(bench.cached("table-chunked.h5", write), plain.theirs)
    return make


def gzipped(bench: Bench) -> Table:
    def write(path: Path) -> None:
        with csv()(bench).ours.open("rb") as source, gzip.open(path, "wb", compresslevel=4) as target:
            shutil.copyfileobj(source, target)
    path = bench.cached("table.csv.gz", write)
    return Table(path, path)


def small_files(bench: Bench) -> Table:
    def write(folder: Path) -> None:
        folder.mkdir()
        frame = pl.read_csv(csv()(bench).ours, infer_schema=False)
        for number, part in enumerate(frame.iter_slices(max(1, bench.rows // 10_000))):
            part.write_csv(folder / f"{number:05}.csv")
    folder = bench.cached("small-files", write)
    return Table(folder, folder / "*.csv")


def computed(name: str, columns: dict[str, str], share: int = 1) -> Source:
    """A CSV file of 1/`share` of the rows. Its columns are SQL, with `uniform(SEED)` from 0 to 1."""
    def make(bench: Bench) -> Table:
        connection = duckdb.connect()
        connection.execute("CREATE MACRO unit(i, seed) AS (hash(i * 1000 + seed) >> 11) / pow(2, 53)")
        listed = ", ".join(f"{sql} AS {as_}" for as_, sql in columns.items()).replace("uniform(", "unit(i, ")
        select = f"SELECT {listed} FROM range({max(1, bench.rows // share)}) AS numbers(i)"
        path = bench.cached(f"{name}.csv", lambda to: connection.execute(f"COPY ({select}) TO {literal(to)}"))
        types = {row[0]: row[1] for row in connection.execute(f"DESCRIBE {select}").fetchall()}
        return Table(path, path, types)
    return make


def in_hdf5(source: Source) -> Source:
    """A CSV table as HDF5, with text padded to its greatest length, and as uncompressed Parquet."""
    def make(bench: Bench) -> Table:
        text = source(bench)
        name = text.ours.stem.removeprefix(f"{bench.rows}-")
        frame = scan_csv(str(text.theirs), text.types)

        def write(path: Path) -> None:
            with h5py.File(path, "w") as file:
                for column in frame.collect():
                    values = column.to_numpy()
                    file[column.name] = values.astype(np.bytes_) if column.dtype == pl.String else values
        theirs = bench.cached(f"{name}-uncompressed.parquet",
                              lambda path: frame.collect().write_parquet(path, compression="uncompressed"))
        return Table(bench.cached(f"{name}.h5", write), theirs, text.types)
    return make


def whole(seed: int, limit: int) -> str:
    """SQL for a uniform integer below `limit`."""
    return f"floor(uniform({seed}) * {limit})::BIGINT"
