"""The data, the timing and the checksum of jobs/bench/pairs.hpp and library.cpp."""
import statistics
import time
from typing import Any, Callable

import numpy as np


def mixed(numbers: Any) -> Any:
    bits = numbers + np.uint64(0x9e3779b97f4a7c15)
    for shift, factor in ((30, 0xbf58476d1ce4e5b9), (27, 0x94d049bb133111eb)):
        bits ^= bits >> np.uint64(shift)
        bits *= np.uint64(factor)
    return bits ^ (bits >> np.uint64(31))


def random_pairs(pairs: int, keys: int, short_keys: bool) -> dict[str, Any]:
    numbers = np.arange(pairs, dtype=np.uint64)
    key = mixed(mixed(numbers) % np.uint64(keys)) >> np.uint64(24 if short_keys else 0)
    return {"k": key.view(np.int64), "v": (numbers % np.uint64(100)).view(np.int64)}


def each_key(keys: int) -> dict[str, Any]:
    numbers = np.arange(keys, dtype=np.uint64)
    return {"k": mixed(numbers).view(np.int64), "w": numbers.view(np.int64)}


def median_of_three(*ways: Callable[[], Any]) -> tuple[float, Any]:
    """Of the way that is fastest in a first run. Returns the last result too."""
    result = None

    def timed(work: Callable[[], Any]) -> float:
        nonlocal result
        result = None  # Freeing the last result is no part of the time.
        start = time.perf_counter()
        result = work()
        return time.perf_counter() - start

    first, fastest = min(((timed(way), way) for way in ways), key=lambda run: run[0])
    return statistics.median([first, timed(fastest), timed(fastest)]), result


def checksum(key: Any, *values: Any) -> list[int]:
    weights = np.ones(len(key), np.int64)
    for place, value in enumerate(values):
        weights += (2 * place + 1) * np.asarray(value, np.int64)
    return [len(key), int(((np.asarray(key) | 1) * weights).sum())]
