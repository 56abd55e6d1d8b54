"""From numpy's and pandas' arrays to the structs that describe them."""
from __future__ import annotations

import ctypes
import datetime
import decimal
import numbers
import sys
from typing import Any, Iterable, Mapping

import numpy as np

from . import _native
from ._error import Error

_TIME_UNITS = {"D": "days", "s": "seconds", "ms": "milliseconds", "us": "microseconds", "ns": "nanoseconds"}
_NOT_A_TIME = np.array("NaT", "M8[s]").tobytes()


class Arrays:
    """Some columns as `fanin_array`s. It keeps alive all that they point to."""

    def __init__(self, columns: Any, units: Mapping[str, str], calendars: Mapping[str, str]) -> None:
        self._kept: list[object] = []
        self.dtypes: list[Any] = []  # Of the values, as the library sees them.
        items = list(_named_columns(columns))
        self.structs = (_native.Array * len(items))()
        for name in {*units, *calendars} - {name for name, _ in items}:
            raise Error(f"there is no column {name!r} to give units or a calendar", "usage")
        for struct, (name, values) in zip(self.structs, items):
            struct.name = _native.encoded(name)
            self.dtypes.append(self._describe(struct, name, values))
            for field, plural, given in (("units", "units", units), ("calendar", "calendars", calendars)):
                text = given.get(name) or _attribute(values, field) or _attribute(columns, plural, name)
                if getattr(struct, field) is None:
                    setattr(struct, field, _native.encoded(text or "") or None)
                elif name in given:
                    raise Error(f"the column {name!r} has its {field} from its dtype", "usage")

    def _describe(self, struct: _native.Array, name: str, values: Any) -> Any:
        """Returns the dtype of the values."""
        entries_dtype = None
        if hasattr(getattr(values, "dtype", None), "categories"):
            categorical = getattr(values, "array", values)
            entries = _native.Array()
            entries_dtype = self._describe(entries, name, categorical.categories)
            self._kept.append(entries)
            struct.dictionary = ctypes.addressof(entries)
            struct.units, struct.calendar = entries.units, entries.calendar
            values = categorical.codes
        array, mask = _array_and_mask(name, values)
        if array.ndim not in (1, 2) or array.shape[1:] == (0,):
            raise Error(f"the column {name!r} has the shape {array.shape}, and not N or N x k", "usage")
        struct.rows = len(array)
        if array.dtype.kind in "OT":
            array, mask = self._unbox(struct, name, array, mask)
        if mask is not None:
            self._kept.append(mask := np.ascontiguousarray(mask))
            struct.mask = mask.ctypes.data
        is_text = struct.type == _native.TYPES.index("offsets")
        if not is_text:
            array = _typed(struct, name, array)
            if getattr(getattr(values, "dtype", None), "tz", None) is not None:
                struct.units += b" 00:00:00 UTC"
            if 0 in array.strides:  # The library takes that for no gaps.
                array = array.copy()
            struct.row_stride = array.strides[0]
            if array.ndim == 2:
                struct.components, struct.component_stride = array.shape[1], array.strides[1]
        self._kept.append(array)
        struct.data = array.ctypes.data
        return entries_dtype if entries_dtype is not None else np.dtype("U1") if is_text else array.dtype

    def _unbox(self, struct: _native.Array, name: str, array: Any, mask: Any) -> tuple[Any, Any]:
        """Python's objects as an array of one type. For text, those are the offsets."""
        items = array.ravel().tolist()
        types = set(map(type, items))
        if types - {str, bytes} or mask is not None:
            absent = np.fromiter(map(_is_missing, items), bool, len(items)).reshape(array.shape)
            mask = absent if mask is None else mask | absent
            items = array[~mask].tolist()
            types = set(map(type, items))
        is_text = all(issubclass(kind, (str, bytes)) for kind in types)
        if is_text and array.ndim == 1:
            struct.type = _native.TYPES.index("offsets")
            sizes = np.zeros(len(array) + 1, np.int64)
            struct.text, sizes[1:][slice(None) if mask is None else ~mask] = _joined(items, types)
            return sizes.cumsum(), None
        present = np.array(items) if is_text else _unboxed(name, items, types)
        result = np.zeros(array.shape, present.dtype)
        result[np.ones(array.shape, bool) if mask is None else ~mask] = present
        return result, mask


def _named_columns(columns: Any) -> Iterable[tuple[str, Any]]:
    if getattr(getattr(columns, "dtype", None), "names", None):
        return [(name, columns[name]) for name in columns.dtype.names]
    if not hasattr(columns, "items"):
        advice = ": use from_arrow" if hasattr(columns, "__arrow_c_stream__") else ""
        raise Error("columns are a dict of arrays, a DataFrame or a structured array, and not a "
                    f"{type(columns).__name__}{advice}", "usage")
    return [(str(name), values) for name, values in columns.items()]


def _attribute(holder: Any, *keys: str) -> str | None:
    """Text in the `attrs` of an array of xarray or h5py, or in those that `to_pandas` gives a DataFrame."""
    found = getattr(holder, "attrs", None)
    for key in keys:
        found = found.get(key) if isinstance(found, Mapping) else None
    return found if isinstance(found, str) else None


def _array_and_mask(name: str, values: Any) -> tuple[Any, Any]:
    dtype = getattr(values, "dtype", None)
    if isinstance(values, (list, tuple)):
        return np.array(values, object), None  # numpy would round large integers, and spell numbers as text.
    if "numpy.ma" in sys.modules and isinstance(values, np.ma.MaskedArray):
        return values.data, None if values.mask is np.ma.nomask else values.mask
    if not isinstance(dtype, np.dtype) and hasattr(values, "isna"):  # An extension type of pandas.
        if getattr(dtype, "tz", None) is not None:
            return values.to_numpy(f"M8[{getattr(dtype, 'unit')}]"), None
        plain = getattr(dtype, "numpy_dtype", np.dtype(object))
        if plain.kind in "biuf":
            return values.to_numpy(plain, na_value=0), np.asarray(values.isna())
        return np.asarray(values, object), None
    nulls = getattr(values, "null_count", 0)  # Of Polars and pyarrow. numpy would turn integers into floats.
    if nulls() if callable(nulls) else nulls:
        raise Error(f"the column {name!r} is one of Arrow with nulls: pass its table to from_arrow", "usage")
    return np.asarray(values), None


def _joined(texts: list[Any], types: set[type]) -> tuple[bytes, Any]:
    """The bytes of all texts, and the size of each."""
    if types == {str} and (letters := "".join(texts)).isascii():
        whole = letters.encode()
    else:
        texts = [text.encode(errors="surrogateescape") if isinstance(text, str) else text for text in texts]
        whole = b"".join(texts)
    return whole, np.fromiter(map(len, texts), np.int64, len(texts))


def _is_missing(item: Any) -> bool:
    return item is None or type(item).__name__ in ("NAType", "MaskedConstant") or (
        isinstance(item, (numbers.Number, datetime.date, np.generic)) and bool(item != item))


def _unboxed(name: str, items: list[Any], types: set[type]) -> Any:
    def all_are(*classes: type) -> bool:
        return all(issubclass(kind, classes) for kind in types)

    if all_are(datetime.timedelta, np.timedelta64):
        return np.array([getattr(item, "asm8", item) for item in items], "m8")
    if all_are(numbers.Integral, np.bool_):
        whole = list(map(int, items))
        for dtype in (np.int64, np.uint64):
            if np.iinfo(dtype).min <= min(whole) and max(whole) <= np.iinfo(dtype).max:
                return np.array(whole, dtype)
        raise Error(f"the column {name!r} has whole numbers that no type of 64 bits holds", "usage")
    if all_are(numbers.Real, np.bool_, decimal.Decimal):
        return np.array(items, np.float64)
    if all_are(datetime.date, np.datetime64):
        in_utc = [item.astimezone(datetime.timezone.utc).replace(tzinfo=None) if getattr(item, "tzinfo", None)
                  else item for item in items]
        return np.array([getattr(item, "asm8", item) for item in in_utc], "M8")
    names = ", ".join(sorted(kind.__name__ for kind in types))
    raise Error(f"the column {name!r} holds {names}, and not only numbers, only text or only times", "usage")


def _typed(struct: _native.Array, name: str, array: Any) -> Any:
    """Sets the type, and returns the array in a form that the library reads."""
    if not array.dtype.isnative:
        array = array.astype(array.dtype.newbyteorder("="))
    kind = array.dtype.kind
    type_name = array.dtype.name
    if kind == "b":
        type_name = "uint8"
    elif kind in "SU":
        type_name = "bytes" if kind == "S" else "utf32"
        struct.width = array.dtype.itemsize
    elif type_name == "float16":
        array, type_name = array.astype(np.float32), "float32"
    elif kind in "Mm":
        unit = np.datetime_data(array.dtype)[0]
        coarse = dict.fromkeys("YMW", "D") if kind == "M" else dict.fromkeys("WD", "s")
        unit = {**coarse, "h": "s", "m": "s", "generic": "s"}.get(unit, unit)
        if unit in _TIME_UNITS:
            array, type_name = array.astype(f"{kind}8[{unit}]", copy=False), "int64"
            struct.units = (_TIME_UNITS[unit] + (" since 1970-01-01" if kind == "M" else "")).encode()
            struct.calendar = b"iso8601" if kind == "M" else None
            struct.fill = _NOT_A_TIME
    if type_name not in _native.TYPES:
        raise Error(f"the column {name!r} has the dtype {array.dtype}, which a table cannot hold", "usage")
    struct.type = _native.TYPES.index(type_name)
    return array
