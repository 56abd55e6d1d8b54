"""Collected columns as pandas' and xarray's objects."""
from __future__ import annotations

import decimal
import math
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ._error import Error
from ._results import Result

if TYPE_CHECKING:
    import xarray


def _for_pandas(result: Result) -> Any:
    values = result.values
    if result.in_utc:
        return pd.DatetimeIndex(values).tz_localize("UTC")
    return pd.arrays.IntegerArray(values.data, values.mask) if np.ma.isMaskedArray(values) else values


def data_frame(results: list[Result]) -> pd.DataFrame:
    frame = pd.DataFrame({result.name: _for_pandas(result) for result in results}, copy=False)
    for key, plural in (("units", "units"), ("calendar", "calendars")):
        if known := {result.name: result.metadata[key] for result in results if key in result.metadata}:
            frame.attrs[plural] = known
    return frame


def dataset(results: list[Result], decode_times: bool) -> xarray.Dataset:
    """The grid that a netCDF file of the table would hold, or else the rows along `row`."""
    import xarray as xr
    keys = _grid_keys(results)
    others = [result for result in results if result.name not in {key.name for key in keys}]
    rows = len(results[0].values)
    axes = [_Axis(key) for key in keys]
    shape = tuple(axis.size for axis in axes)
    cells = math.prod(shape)
    if keys and 8 * cells * max(len(others), 1) > 2**30 and rows < cells / 100:
        raise Error(f"a grid of {' x '.join(map(str, shape))} cells would have groups in only {rows}: use "
                    "to_pandas(), or leave the outliers out with where()", "usage")
    places = np.empty(0, int)
    if keys and rows:
        places = np.ravel_multi_index([axis.places for axis in axes], shape)
    if not keys or np.bincount(places).max(initial=0) > 1:
        raw = xr.Dataset({result.name: _variable(["row"], result.values, result) for result in results})
    else:
        names = [key.name for key in keys]
        raw = xr.Dataset({result.name: _variable(names, _spread(result, places, cells).reshape(shape), result)
                          for result in others},
                         {key.name: _coordinate(key, axis.coordinates()) for key, axis in zip(keys, axes)})
    return xr.decode_cf(raw).load() if decode_times else raw


def _grid_keys(results: list[Result]) -> list[Result]:
    """A column for each dimension that any column spans, if there is one for each."""
    keys: dict[str, Result] = {}
    spanned = set()
    for result in results:
        dimensions = result.metadata.get("fanin:dimensions", "").splitlines()
        spanned.update(dimensions)
        if len(dimensions) == 1 and ("fanin:key" in result.metadata or dimensions == [result.name]):
            keys.setdefault(dimensions[0], result)
    # Without a variable, a grid would not show which of its cells have a group.
    is_lone_key = len(results) == 1 and "fanin:bin_width" not in results[0].metadata
    shows_groups = len(keys) < len(results) or is_lone_key
    return list(keys.values()) if spanned == set(keys) and shows_groups else []


class _Axis:
    """A key's sorted values, after a missing one. Bins have no gaps."""

    def __init__(self, key: Result) -> None:
        codes, found = pd.factorize(_for_pandas(key), sort=True)
        self._found = np.asarray(found, key.values.dtype)
        self._start = int((codes < 0).any())
        self._slots = np.arange(len(found))  # Of the values that were found.
        self._width = key.metadata.get("fanin:bin_width")
        if self._width is not None and (finite := np.isfinite(self._found.astype(float))).any():
            bins = np.rint(self._found[finite].astype(float) / float(self._width)).astype(np.int64)
            self._first_bin = int(bins[0]) - int(finite.argmax())
            self._slots[finite] = bins - self._first_bin
            if not finite[-1]:
                self._slots[-1] = self._slots[-2] + 1
        self.size = self._start + (int(self._slots[-1]) + 1 if len(found) else 0)
        self.places = np.append(self._slots + self._start, 0)[codes]

    def coordinates(self) -> Any:
        values = np.zeros(self.size, self._found.dtype)
        if self._width is not None and self.size > self._start + len(self._found):
            width = decimal.Decimal(self._width)
            values[self._start:] = [(self._first_bin + i) * width for i in range(self.size - self._start)]
        values[self._slots + self._start] = self._found
        return np.ma.masked_where(np.arange(self.size) < self._start, values)


def _coordinate(key: Result, values: Any) -> tuple[list[str], Any, dict[str, Any]]:
    """The text that `date` gives becomes CF's times."""
    if (calendar := key.metadata.get("fanin:date_calendar")) is None:
        return _variable([key.name], values, key)
    units = {"units": "days since 1970-01-01", "calendar": calendar}
    days: Any = np.ma.masked_array(np.zeros(len(values), np.int64), np.ma.getmaskarray(values))
    if calendar in ("iso8601", "proleptic_gregorian", "utc", "tai"):
        days[~days.mask] = values.compressed().astype("M8[D]").astype(np.int64)
        units["calendar"] = "proleptic_gregorian"
    elif days.count() > 0:
        import cftime
        dates = [cftime.datetime(*map(int, text.rsplit("-", 2)), calendar=calendar)
                 for text in values.compressed()]
        days[~days.mask] = cftime.date2num(dates, **units)
    return _variable([key.name], days, key._replace(metadata=units))


def _spread(result: Result, places: Any, cells: int) -> Any:
    grid: Any = np.ma.MaskedArray(np.zeros(cells, result.values.dtype), "fanin:counts" not in result.metadata)
    grid[places] = result.values
    return grid


def _variable(dimensions: list[str], values: Any, result: Result) -> tuple[list[str], Any, dict[str, Any]]:
    """xarray has no masks. Integers with gaps become floats, unless that would round them."""
    attributes: dict[str, Any] = {key: text for key, text in result.metadata.items() if ":" not in key}
    missing, data = np.ma.getmaskarray(values), np.ma.getdata(values)
    if attributes.get("calendar") == "iso8601":
        attributes["calendar"] = "proleptic_gregorian"
    if missing.any() and data.dtype == np.int64 and " since " in attributes.get("units", ""):
        data[missing] = attributes["_FillValue"] = np.iinfo(np.int64).min
    elif missing.any():
        if data.dtype.kind in "iu":
            exact = -2**53 <= int(data.min()) and int(data.max()) <= 2**53
            data = data.astype(float if exact else object)
        data[missing] = None if data.dtype.kind == "O" else np.nan
    return dimensions, data, attributes
