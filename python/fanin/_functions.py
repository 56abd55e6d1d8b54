"""Users' functions on batches, as the callbacks that the library takes."""
from __future__ import annotations

import ctypes
import itertools
import pickle
from typing import Any, Callable, Mapping

import numpy as np

from . import _native
from ._arrays import Arrays
from ._calls import Caller
from ._error import Error
from ._results import as_batch, read_results
from ._values import Batch


class Mapper:
    def __init__(self, caller: Caller, function: Callable[[Batch], Any], schema: Mapping[str, Any]) -> None:
        self.columns = Arrays({name: np.empty(0, dtype) for name, dtype in schema.items()}, {}, {})
        latest: list[Arrays] = []  # The library reads it after the call.

        def call(batch: int, arrays: Any, count: Any) -> None:
            latest.clear()
            if (result := function(as_batch(read_results(batch)))) is None:
                return
            if isinstance(result, dict) and result.keys() == schema.keys():
                result = {name: result[name] for name in schema}
            latest.append(Arrays(result, {}, {}))
            arrays[0], count[0] = ctypes.addressof(latest[0].structs), len(latest[0].structs)

        self.callback = _native.Mapper(caller.callback(call))


def schema_of(columns: Any) -> dict[str, Any]:
    """The dtype that the library sees in each column of a function's result."""
    if columns is None:
        return {}
    arrays = Arrays(columns, {}, {})
    return {_native.decoded(struct.name): (dtype, (struct.components,)) if struct.components else dtype
            for struct, dtype in zip(arrays.structs, arrays.dtypes)}


class Aggregator:
    """The library holds each accumulator by a number."""

    def __init__(self, caller: Caller, seq: Callable[[Any, Batch], Any],
                 comb: Callable[[Any, Any], Any]) -> None:
        accumulators: dict[int, Any] = {}
        numbers = itertools.count(1)
        latest = [b""]

        def load(data: int, size: int, place: Any) -> None:
            number = next(numbers)
            accumulators[number] = pickle.loads((ctypes.c_char * size).from_address(data))
            place[0] = number

        def save(number: int, data: Any, size: Any) -> None:
            latest[0] = saved(accumulators[number])
            data[0], size[0] = latest[0], len(latest[0])

        def update(number: int, function: Callable[[Any, Any], Any], argument: Any) -> None:
            result = function(accumulators[number], argument)
            if result is None and accumulators[number] is not None:
                raise Error("the functions of tree_aggregate must return the accumulator, but one gave None")
            accumulators[number] = result

        def add(number: int, batch: int) -> None:
            update(number, seq, as_batch(read_results(batch)))

        def merge(left: int, right: int) -> None:
            update(left, comb, accumulators[right])

        self.accumulators = accumulators
        self.struct = _native.Aggregator(
            None, _native.Load(caller.callback(load)), _native.Save(caller.callback(save)),
            _native.Combine(caller.callback(add)), _native.Combine(caller.callback(merge)),
            _native.Destroy(lambda _user, number: accumulators.pop(number, None)))


def saved(accumulator: Any) -> bytes:
    return pickle.dumps(accumulator, pickle.HIGHEST_PROTOCOL)
