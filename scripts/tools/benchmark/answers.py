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
    """Keys as text and values as floats, named by position and sorted by key."""
    frame = read_hdf5(path) if path.suffix == ".h5" else \
        pl.read_parquet(path) if path.suffix == ".parquet" else pl.read_csv(path, infer_schema=False)
    frame.columns = [str(place) for place in range(frame.width)]
    names = frame.columns
    return frame.select(pl.col(names[:keys]).cast(pl.String).fill_null(""),
                        pl.col(names[keys:]).cast(pl.Float64).fill_nan(None)).sort(names[:keys])


def difference(ours: Path, theirs: Path, keys: int, sums: Sequence[int] = ()) -> Optional[str]:
    """`sums` are the columns in which nothing equals 0, which is what Polars gives for a sum of no values."""
    zeroed = [pl.col(str(place)).fill_null(0) for place in sums]
    left, right = (read_result(Path(path), keys).with_columns(zeroed) for path in (ours, theirs))
    if left.shape != right.shape:
        return f"{left.shape} rows and columns against {right.shape}"
    for place, (a, b) in enumerate(zip(left, right)):
        same = a.eq_missing(b)
        if place >= keys:
            same |= ((a - b).abs() <= TOLERANCE * (1 + a.abs())).fill_null(False)
        if not same.all():
            row = same.arg_min()
            return f"{left.row(row)} against {right.row(row)}"
    return None
