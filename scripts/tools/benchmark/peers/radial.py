"""The radial profile. Each peer filters on the squared radius, and takes roots only of what is left."""
import functools
import multiprocessing
import os
import time
from pathlib import Path
from typing import Any

import h5py
import numpy as np

# DuckDB and Polars are imported where they are used, so that neither slows another peer's start.


def with_duckdb(folder: str, limit: int, output: str) -> tuple[float, str]:
    from tools.benchmark.peers.duckdb_files import copy
    from tools.benchmark.peers.sql import literal
    squared = "(x-50)*(x-50) + (y-50)*(y-50) + (z-50)*(z-50)"
    return copy(f"SELECT floor(sqrt({squared}) * 10) / 10 AS bin, count(*), "
                "sum(Masses::DOUBLE * Temperatures) / sum(Masses::DOUBLE) "
                f"FROM read_parquet({literal(folder + '/*.parquet')}) "
                f"WHERE {squared} < {limit**2} GROUP BY bin", output)


def with_polars(folder: str, limit: int, output: str) -> tuple[float, str]:
    import polars as pl
    from tools.benchmark.peers.polars_files import sink
    x, y, z = (pl.col(axis) - 50 for axis in "xyz")
    mass = pl.col("Masses").cast(pl.Float64)

    def plan() -> Any:
        near = pl.scan_parquet(folder + "/*.parquet").filter(x * x + y * y + z * z < limit**2)
        sums = near.group_by(bin=((x * x + y * y + z * z).sqrt() * 10).floor()).agg(
            pl.len(), heat=(mass * pl.col("Temperatures")).sum(), mass=mass.sum())
        return sums.select(pl.col("bin") / 10, "len", pl.col("heat") / pl.col("mass"))
    return sink(plan, output)


def shell_sums(limit: int, block_rows: int, path: Path) -> Any:
    """Counts, mass times temperature, and mass."""
    sums = np.zeros((3, 10 * limit))
    with h5py.File(path) as file:
        gas = file["PartType0"]
        places, masses, temperatures = gas["Coordinates"], gas["Masses"], gas["Temperatures"]
        for start in range(0, len(places), block_rows):
            block = slice(start, start + block_rows)
            offsets = places[block]
            offsets -= 50
            squared = np.einsum("ij,ij->i", offsets, offsets)
            near = np.flatnonzero(squared < limit**2)
            bins, mass = (np.sqrt(squared[near]) * 10).astype(int), masses[block][near].astype(float)
            heat = mass * temperatures[block][near]
            sums += [np.bincount(bins, weights, 10 * limit) for weights in (None, heat, mass)]
    return sums


def save_profile(start: float, sums: list[Any], output: str) -> tuple[float, str]:
    count, heat, mass = np.sum(sums, axis=0)
    filled = np.flatnonzero(count)
    np.savetxt(output, np.column_stack([filled / 10, count[filled], heat[filled] / mass[filled]]),
               delimiter=",", header="bin,count,mean")
    return time.perf_counter() - start, output


def with_h5py(folder: str, limit: int, output: str) -> tuple[float, str]:
    """A file at a time in one process, as such scripts are usually written."""
    start = time.perf_counter()
    return save_profile(start, [shell_sums(limit, 2**62, path) for path in Path(folder).iterdir()], output)


def with_h5py_in_blocks(folder: str, limit: int, output: str) -> tuple[float, str]:
    """Blocks that stay in cache, and a process on each core."""
    with multiprocessing.get_context("fork").Pool(int(os.environ["PEER_THREADS"])) as pool:
        start = time.perf_counter()
        sums = pool.map(functools.partial(shell_sums, limit, 2**15), Path(folder).iterdir())
        return save_profile(start, sums, output)
