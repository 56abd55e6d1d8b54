"""Arrow's streams in Python's capsules."""
from __future__ import annotations

import ctypes
import sys
from typing import Any

from ._native import ArrowArrayStream

_NAME = b"arrow_array_stream"
_new = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi))
_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi))


class Owned:
    """A struct of Arrow, which is released with this object unless a consumer has taken it over."""

    def __init__(self, struct: Any) -> None:
        self.struct = struct
        self.address = ctypes.addressof(struct)

    def __del__(self) -> None:
        if self.struct.release:
            self.struct.release(self.address)


def new_stream() -> Owned:
    return Owned(ArrowArrayStream())


def stream_in(capsule: object) -> int:
    return int(_pointer(capsule, _NAME))


# A capsule's destructor may run while an exception is propagating, when Python code must not run. So the
# capsules have no destructor. Instead, each new capsule drops those that only this list still references.
_given_out: list[tuple[object, Owned]] = []


def capsule_of(stream: Owned) -> object:
    unshared = [(object(), None)]
    floor = sys.getrefcount(unshared[0][0])
    _given_out[:] = [entry for entry in _given_out if sys.getrefcount(entry[0]) > floor]
    capsule = _new(stream.address, _NAME, None)
    _given_out.append((capsule, stream))
    return capsule
