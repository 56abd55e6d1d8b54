"""Compares two results that are arrays: the variable `value` of a netCDF-4 or HDF5 file."""
from pathlib import Path
from typing import Any, Optional

import h5py
import numpy as np

DOUBLE_TOLERANCE = 1e-9
FLOAT32_TOLERANCE = 3e-5  # CDO and xarray give float32 for float32.


def read_values(path: Path) -> Any:
    """An empty cell is 0. A table's rows are put in the order of its column `key`."""
    with h5py.File(path) as file:
        values = file["value"][...]
        values[np.isnan(values) | (values == file["value"].attrs.get("_FillValue", np.nan))] = 0
        return values[np.argsort(file["key"][...])] if "key" in file else values.squeeze()


def difference(rows: int, ours: Path, theirs: str) -> Optional[str]:
    """CDO's cells have great circles as edges, so on a coarser grid its areas stray further from cos(lat)."""
    left, right = read_values(ours), read_values(Path(theirs))
    if left.shape != right.shape:
        return f"the shape {left.shape} against {right.shape}"
    tolerance = DOUBLE_TOLERANCE if right.itemsize == 8 else FLOAT32_TOLERANCE * max(1, 1e7 / rows)
    wrong = np.argwhere(~np.isclose(left, right, rtol=tolerance, atol=0))
    if len(wrong):
        first = tuple(wrong[0])
        return f"in {len(wrong)} cells, such as {wrong[0]}: {left[first]} against {right[first]}"
    return None
