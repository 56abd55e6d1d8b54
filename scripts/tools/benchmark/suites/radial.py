"""A radial profile from HDF5, against uncompressed Parquet: five times --rows particles in eight files."""
import functools
from pathlib import Path
from typing import Any, Optional

import h5py
import numpy as np
import polars as pl

from tools.benchmark.answers import TOLERANCE
from tools.benchmark.bench import Bench
from tools.benchmark.contest import Contest

FILES = 8
RADIUS = "r=sqrt((Coordinates[0]-50)^2+(Coordinates[1]-50)^2+(Coordinates[2]-50)^2)"


def gas(bench: Bench, piece: int) -> dict[str, Any]:
    """Spread evenly over a box of 100."""
    random, count = np.random.default_rng(piece), max(1, 5 * bench.rows // FILES)
    return {"Coordinates": random.uniform(0, 100, (count, 3)),
            "Masses": random.uniform(1, 2, count).astype("f4"),
            "Temperatures": random.lognormal(10, 2, count).astype("f4")}


def write_hdf5(bench: Bench, folder: Path) -> None:
    folder.mkdir()
    for piece in range(FILES):
        with h5py.File(folder / f"{piece}.hdf5", "w") as file:
            file.create_group("PartType0").update(gas(bench, piece))


def write_parquet(bench: Bench, folder: Path) -> None:
    folder.mkdir()
    for piece in range(FILES):
        columns = gas(bench, piece)
        columns.update(zip("xyz", columns.pop("Coordinates").T))
        pl.DataFrame(columns).write_parquet(folder / f"{piece}.parquet", compression="uncompressed")


def difference(ours: Path, theirs: str) -> Optional[str]:
    left, right = (np.array(sorted(np.loadtxt(path, delimiter=",", skiprows=1, ndmin=2).tolist()))
                   for path in (str(ours), theirs))
    same = left.shape == right.shape and np.allclose(left, right, rtol=TOLERANCE, atol=0)
    return None if same else f"{left} against {right}"


def profile(limit: int, bench: Bench) -> Contest:
    snapshot = bench.cached("snapshot", functools.partial(write_hdf5, bench))
    parquet = bench.cached("snapshot-parquet", functools.partial(write_parquet, bench))
    ours = bench.fanin("groupby", snapshot, "--table", "/PartType0", "--let", RADIUS, "--where", f"r<{limit}",
                       "--by", "bin(r,0.1)", "--agg", "count", "--agg", "mean:Temperatures",
                       "--weight", "Masses", hdf5=True)
    peers = [bench.peer(name, f"radial.{function}", folder=folder, limit=limit,
                        output=bench.work / f"{function}.csv")
             for name, function, folder in [("DuckDB", "with_duckdb", parquet),
                                            ("Polars", "with_polars", parquet),
                                            ("h5py", "with_h5py", snapshot),
                                            ("h5py in blocks", "with_h5py_in_blocks", snapshot)]]
    return Contest([ours, *peers], difference, f"r<{limit}")


CASES = {"halo": functools.partial(profile, 5), "half": functools.partial(profile, 50)}
