"""fanin.h for ctypes."""
from __future__ import annotations

import ctypes
import functools
import os
import sys
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_int, c_int32, c_int64, c_size_t, c_void_p
from typing import Any, Iterable

from ._error import Error

TYPES = ("cell", "number", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64",
         "float32", "float64", "text", "strings", "bytes", "utf32", "offsets")
_ERROR_KINDS = (None, "failed", "input", "usage", "cancelled", "suspended")

List = POINTER(c_char_p)
Out = POINTER(c_void_p)
Release = CFUNCTYPE(None, c_void_p)


class Array(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("data", c_void_p), ("rows", c_int64), ("type", c_int32),
                ("row_stride", c_int64), ("components", c_int64), ("component_stride", c_int64),
                ("width", c_int64), ("units", c_char_p), ("calendar", c_char_p), ("fill", c_char_p),
                ("mask", c_void_p), ("text", c_char_p), ("dictionary", c_void_p)]


class Column(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("type", c_int32), ("units", c_char_p), ("calendar", c_char_p),
                ("dimensions", List)]


class ArrowSchema(ctypes.Structure):
    _fields_ = [("format", c_char_p), ("name", c_char_p), ("metadata", c_void_p), ("flags", c_int64),
                ("n_children", c_int64), ("children", Out), ("dictionary", c_void_p), ("release", Release),
                ("private_data", c_void_p)]


class ArrowArray(ctypes.Structure):
    _fields_ = [("length", c_int64), ("null_count", c_int64), ("offset", c_int64), ("n_buffers", c_int64),
                ("n_children", c_int64), ("buffers", Out), ("children", Out), ("dictionary", c_void_p),
                ("release", Release), ("private_data", c_void_p)]


class ArrowArrayStream(ctypes.Structure):
    _fields_ = [("get_schema", CFUNCTYPE(c_int, c_void_p, c_void_p)),
                ("get_next", CFUNCTYPE(c_int, c_void_p, c_void_p)), ("get_last_error", c_void_p),
                ("release", Release), ("private_data", c_void_p)]


Watcher = CFUNCTYPE(None, c_void_p, c_char_p, List)
Mapper = CFUNCTYPE(None, c_void_p, c_void_p, Out, POINTER(c_size_t), List)
Load = CFUNCTYPE(None, c_void_p, c_void_p, c_size_t, Out, List)
Save = CFUNCTYPE(None, c_void_p, c_void_p, List, POINTER(c_size_t), List)
Combine = CFUNCTYPE(None, c_void_p, c_void_p, c_void_p, List)
Destroy = CFUNCTYPE(None, c_void_p, c_void_p)


class Aggregator(ctypes.Structure):
    _fields_ = [("user", c_void_p), ("load", Load), ("save", Save), ("add", Combine), ("merge", Combine),
                ("destroy", Destroy)]


# The parameters: a pointer, text, a 64-bit integer, an int, a size.
_PARAMETERS = {"p": c_void_p, "t": c_char_p, "l": c_int64, "i": c_int, "z": c_size_t}
_FUNCTIONS = {
    c_int: {"last_error_rank": "", "context_create_f": "ipp", "context_create_world": "pp",
            "context_rank": "p", "context_size": "p", "context_close": "p", "context_abandon": "pt",
            "context_close_with_mpi": "p", "read_table": "pppp", "from_arrays": "ppzp", "from_arrow": "ppp",
            "let": "pttp", "where": "ptp", "select": "ppp", "group_by": "ppppp", "transform": "ppppp",
            "join": "pppp", "order_by": "ppp", "limit": "plp", "union_with": "ppp", "cache": "pp",
            "stats": "ppp", "logreg": "ppp", "kmeans": "pppp", "save": "ptpp", "count": "pp",
            "to_arrow": "ppp", "schema": "pp", "explain": "pp", "rows_column": "plp",
            "map_batches": "ppppzpp", "tree_aggregate": "pptzpp"},
    c_int64: {"rows_column_count": "p"},
    c_char_p: {"last_error": "", "version": ""},
    None: {"finalize": "", "context_cancel": "p", "context_suspend": "p", "context_watch": "ppp",
           "context_free": "p", "table_free": "p", "rows_free": "p", "forget_inherited_launch": ""},
}


def location(name: str) -> str:
    """The path of "library", "program" or "sweep". The build lists them beside this file."""
    folder = os.path.dirname(os.path.abspath(__file__))
    try:
        with open(os.path.join(folder, "locations.txt"), encoding="utf-8") as file:
            return os.path.join(folder, dict(line.rstrip("\n").split(" ", 1) for line in file)[name])
    except FileNotFoundError:
        raise Error(f"{folder} holds only the package's sources: install it with pip, or put the build's "
                    "python folder on PYTHONPATH") from None


@functools.lru_cache(maxsize=None)
def library() -> Any:
    try:
        # A process has one C++ run time. conda's packages need their own, which is newer than the system's.
        if os.path.exists(run_time := os.path.join(sys.base_prefix, "lib", "libstdc++.so.6")):
            ctypes.CDLL(run_time)
        loaded = ctypes.CDLL(location("library"))
    except OSError as error:
        raise Error(f"cannot load fanin's library: {error}") from None
    for result, functions in _FUNCTIONS.items():
        for name, parameters in functions.items():
            function = getattr(loaded, "fanin_" + name)
            function.restype = result
            function.argtypes = [_PARAMETERS[letter] for letter in parameters]
    return loaded


def check(status: int) -> None:
    if status != 0:
        rank = library().fanin_last_error_rank()
        raise Error(library().fanin_last_error().decode(errors="backslashreplace"),
                    str(_ERROR_KINDS[status]), rank if rank >= 0 else None)


def encoded(text: Any) -> bytes:
    """A string or a path. Bytes that are not UTF-8 pass both ways as Python's surrogates."""
    if isinstance(text, os.PathLike):
        text = os.fsdecode(text)
    if not isinstance(text, str) or "\0" in text:
        raise Error(f"expected a string without a zero byte, but got {text!r}", "usage")
    return text.encode(errors="surrogateescape")


def message(text: str) -> bytes:
    return text.replace("\0", "\\0").encode(errors="backslashreplace")


def decoded(text: bytes) -> str:
    return text.decode(errors="surrogateescape")


def listed(strings: Any) -> list[Any]:
    """One string stands for a list of it."""
    is_one = isinstance(strings, (str, bytes)) or not isinstance(strings, Iterable)
    return [strings] if is_one else list(strings)


def strings(items: Any) -> Any:
    texts = [encoded(item) for item in listed(items)]
    return (c_char_p * (len(texts) + 1))(*texts)


def options(keywords: dict[str, Any]) -> Any:
    """As name=value. None leaves an option unset, and a list repeats it."""
    def spelled(value: Any) -> str:
        if isinstance(value, os.PathLike):
            return os.fsdecode(value)
        return str(value).lower() if type(value).__name__ in ("bool", "bool_") else str(value)

    return strings([f"{name}={spelled(item)}" for name, value in keywords.items() if value is not None
                    for item in listed(value)])
