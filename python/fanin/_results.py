"""From the library's batches of Arrow to numpy's arrays. Numbers are not copied."""
from __future__ import annotations

import ctypes
from typing import Any, NamedTuple

import numpy as np

from ._capsules import Owned
from ._native import ArrowArray, ArrowArrayStream, ArrowSchema, Release, decoded
from ._values import Batch

_DTYPES = {"c": "i1", "s": "i2", "i": "i4", "l": "i8", "C": "u1", "S": "u2", "I": "u4", "L": "u8", "f": "f4",
           "g": "f8", "tdD": "i4",
           **{f"ts{unit[0]}:": f"M8[{unit}]" for unit in ("s", "ms", "us", "ns")},
           **{f"tD{unit[0]}": f"m8[{unit}]" for unit in ("s", "ms", "us", "ns")}}


class Result(NamedTuple):
    """A collected column. `metadata` has its units and calendar, and its place in a grid."""

    name: str
    values: Any
    metadata: dict[str, str]
    in_utc: bool


class _Buffer:
    """The base of an array that lies in the library's memory."""

    def __init__(self, owner: Owned, index: int, size: int) -> None:
        self.owner = owner
        self.__array_interface__ = {"version": 3, "shape": (size,), "typestr": "|u1",
                                    "data": (owner.struct.buffers[index], False)}


def _buffer(owner: Owned, index: int, count: int, dtype: str) -> Any:
    return np.asarray(_Buffer(owner, index, count * np.dtype(dtype).itemsize)).view(dtype)


def read_results(stream_address: int) -> list[Result]:
    stream = ArrowArrayStream.from_address(stream_address)
    schema, batch = Owned(ArrowSchema()), Owned(ArrowArray())
    if stream.get_schema(stream_address, schema.address) or stream.get_next(stream_address, batch.address):
        raise MemoryError()
    results = []
    for i in range(schema.struct.n_children):
        field = ArrowSchema.from_address(schema.struct.children[i])
        child = ArrowArray.from_address(batch.struct.children[i])
        moved = ArrowArray.from_buffer_copy(child)  # So that each array is freed on its own.
        child.release = ctypes.cast(0, Release)
        arrow_format = field.format.decode()
        results.append(Result(decoded(field.name), _values(Owned(moved), arrow_format.removesuffix("UTC")),
                              _metadata(field.metadata), arrow_format.endswith("UTC")))
    return results


def as_batch(results: list[Result]) -> Batch:
    return Batch((result.name, result.values) for result in results)


def _metadata(address: int) -> dict[str, str]:
    texts = []
    at = address + 4
    for _ in range(2 * ctypes.c_int32.from_address(address).value):
        size = ctypes.c_int32.from_address(at).value
        texts.append(decoded(ctypes.string_at(at + 4, size)))
        at += 4 + size
    return dict(zip(texts[::2], texts[1::2]))


def _values(column: Owned, arrow_format: str) -> Any:
    rows = column.struct.length
    if arrow_format in ("U", "Z"):
        offsets = _buffer(column, 1, rows + 1, "i8")
        values = _texts(offsets, _buffer(column, 2, int(offsets[-1]), "u1"))
    elif arrow_format.startswith("d:"):
        words = _buffer(column, 1, 2 * rows, "u8")
        values = (words.view("i8")[1::2].astype(object) << 64) | words[::2].astype(object)
    else:
        values = _buffer(column, 1, rows, _DTYPES[arrow_format])
        if arrow_format == "tdD":
            values = values.astype("M8[D]")
    if column.struct.null_count == 0 or values.dtype.kind == "f":  # Those hold NaN already.
        return values
    missing = np.unpackbits(_buffer(column, 0, (rows + 7) // 8, "u1"), count=rows, bitorder="little") == 0
    if values.dtype.kind in "iu":
        return np.ma.MaskedArray(values, missing)
    values[missing] = None if values.dtype.kind == "O" else "NaT"
    return values


def _texts(offsets: Any, text: Any) -> Any:
    values = np.empty(len(offsets) - 1, object)
    if text.all():  # Zeros can then part the texts, and one `split` makes all strings.
        values[:] = decoded(np.insert(text, offsets[1:], 0).tobytes()).split("\0")[:-1]
    else:
        whole = text.tobytes()
        values[:] = [decoded(whole[start:end]) for start, end in zip(offsets[:-1], offsets[1:])]
    return values
