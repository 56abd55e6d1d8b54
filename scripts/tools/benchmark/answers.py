"""Compares two results of a group-by, whatever their formats and the order of their rows."""
from pathlib import Path
from typing import Any, Optional, Sequence

import h5py
import polars as pl

TOLERANCE = 1e-9  # The peers add floats in any order.


def read_hdf5(path: Path) -> Any:
    with h5py.File(path) as file:
        return pl.DataFrame({name: column[:] for name, column in file.items()})


def read_result(path: Path, keys: int) -> Any:
    """Keys as text and values as floats, named by position. It is read when it is needed."""
    frame = read_hdf5(path).lazy() if path.suffix == ".h5" else \
        pl.scan_parquet(path) if path.suffix == ".parquet" else pl.scan_csv(path, infer_schema=False)
    columns = [pl.nth(place).alias(str(place)) for place in range(len(frame.collect_schema()))]
    return frame.select(*(key.cast(pl.String).fill_null("") for key in columns[:keys]),
                        *(value.cast(pl.Float64).fill_nan(None) for value in columns[keys:]))


def by_key(result: Any, keys: int) -> Any:
    """The values in the order of their keys' hashes, which take far less memory than the keys."""
    names = result.collect_schema().names()
    hashed = result.select(pl.struct(names[:keys]).hash().alias("key"), *names[keys:])
    return hashed.collect(engine="streaming").with_row_index().sort("key")


def difference(ours: Path, theirs: Path, keys: int, sums: Sequence[int] = ()) -> Optional[str]:
    """`sums` are the columns in which nothing equals 0, which is what Polars gives for a sum of no values."""
    zeroed = [pl.col(str(place)).fill_null(0) for place in sums]
    results = [read_result(Path(path), keys).with_columns(zeroed) for path in (ours, theirs)]
    left, right = (by_key(result, keys) for result in results)
    if left.shape != right.shape:
        return f"{left.height} rows of {left.width - 2} values against {right.height} of {right.width - 2}"
    for a, b in zip(left.drop("index"), right.drop("index")):
        same = a.eq_missing(b)
        if a.name != "key":
            same |= (a.is_finite() & ((a - b).abs() <= TOLERANCE * (1 + a.abs()))).fill_null(False)
        if not same.all():
            return " against ".join(str(result.slice(rows["index"][same.arg_min()], 1).collect().row(0))
                                    for result, rows in zip(results, (left, right)))
    return None


def number_difference(ours: Sequence[float], theirs: Sequence[float]) -> Optional[str]:
    same = all(abs(a - b) <= TOLERANCE * (1 + abs(a)) for a, b in zip(ours, theirs, strict=True))
    return None if same else f"{ours} against {theirs}"
