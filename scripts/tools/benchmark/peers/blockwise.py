"""What the peers on grids and particles share: a process on each core, the clock, and the result's file."""
import multiprocessing
import os
import time
from pathlib import Path
from typing import Any, Callable, Sequence

import h5py
import numpy as np

CORES = int(os.environ["PEER_THREADS"])
Peer = Callable[..., tuple[float, str]]


def shares(items: Sequence[Any]) -> list[Sequence[Any]]:
    """Consecutive items for each core."""
    cuts = [len(items) * core // CORES for core in range(CORES + 1)]
    return [items[start:end] for start, end in zip(cuts, cuts[1:]) if start < end]


def variable_name(path: str) -> str:
    """CMIP's files start with it."""
    return Path(path).name.partition("_")[0]


def open_uncached(path: str) -> Any:
    """Without a chunk cache, HDF5 reads a whole chunk straight into the caller's array."""
    return h5py.File(path, rdcc_nbytes=0)


def read(dataset: Any, buffer: Any, start: int, end: int) -> Any:
    """Rows `start` to `end`, in memory that has been used before."""
    block = buffer[:min(end, len(dataset)) - start]
    dataset.read_direct(block, np.s_[start:end])
    return block


def save(values: Any, output: str) -> None:
    with h5py.File(output, "w") as file:
        file["value"] = values


def on_each_core(job: Callable[..., Any]) -> Peer:
    """Times `job(pool, files, ...)` and the saving of its array. The processes start before the clock."""
    def timed(files: list[str], output: str, **more: str) -> tuple[float, str]:
        with multiprocessing.get_context("fork").Pool(CORES) as pool:
            pool.map(str, range(CORES))
            start = time.perf_counter()
            save(job(pool, files, **more), output)
            return time.perf_counter() - start, output
    return timed
