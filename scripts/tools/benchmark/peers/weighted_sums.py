"""A sum of doubles by integer keys, from numpy arrays on each rank to one array on all."""
import statistics
import time
from typing import Any, Callable, Optional

import numpy as np
from mpi4py import MPI

Outcome = Optional[tuple[float, list[float]]]
WORLD = MPI.COMM_WORLD


def measure(rows: int, keys: int, sums: Callable[[Any, Any], Any]) -> Outcome:
    """The median of five calls, as in the steps of a simulation."""
    random = np.random.default_rng(WORLD.rank)
    key = random.integers(keys, size=rows // WORLD.size)
    weight = random.random(len(key))
    times = []
    for _ in range(5):
        WORLD.barrier()
        start = time.perf_counter()
        total = sums(key, weight)
        times.append(WORLD.allreduce(time.perf_counter() - start, MPI.MAX))
    answer = [float(total.sum()), float(total @ (np.arange(keys) % 1000))]
    return (statistics.median(times), answer) if WORLD.rank == 0 else None


def with_fanin(rows: int, keys: int) -> Outcome:
    import fanin

    def sums(key: Any, weight: Any) -> Any:
        groups = fanin.from_arrays({"key": key, "w": weight}).group_by("key", "total=sum:w").to_numpy()
        total = np.zeros(keys)
        total[groups["key"]] = groups["total"]
        return total
    return measure(rows, keys, sums)


def with_bincount(rows: int, keys: int) -> Outcome:
    def sums(key: Any, weight: Any) -> Any:
        total = np.bincount(key, weight, keys)
        WORLD.Allreduce(MPI.IN_PLACE, total)
        return total
    return measure(rows, keys, sums)
