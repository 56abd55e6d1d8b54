"""Particles with h5py and numpy. Sums are doubles."""
import math
from functools import partial
from typing import Any

import numpy as np

from tools.benchmark.peers import particles
from tools.benchmark.peers.blockwise import on_each_core, open_uncached, shares

KINDS = 6


def histogram(columns: list[Any], ranges: list[tuple[float, float]], bins: list[int], weights: Any) -> Any:
    cells: Any = 0
    for column, (low, high), count in zip(columns, ranges, bins):
        places = np.multiply(column - low if low else column, count / (high - low), dtype="f8")
        cells = cells * count + places.astype(np.intp)
    return np.bincount(cells, weights, math.prod(bins)).reshape(bins)


image, profile, phases = (on_each_core(partial(job, histogram))
                          for job in (particles.image, particles.profile, particles.phases))


def zero_for_each_halo(files: list[str]) -> Any:
    with open_uncached(files[0]) as file:
        return np.zeros(file["Header"].attrs["Haloes"])


def sums_of_runs(files: list[str]) -> Any:
    sums = zero_for_each_halo(files)
    for ids, masses in particles.blocks(files, ["PartType4/HaloID", "PartType4/Masses"], 2**18):
        present = np.arange(ids[0], ids[-1] + 1, dtype=ids.dtype)  # No halo is empty.
        sums[present] += np.add.reduceat(masses, ids.searchsorted(present), dtype="f8")
    return sums


@on_each_core
def sorted_haloes(pool: Any, files: list[str]) -> Any:
    return sum(pool.map(sums_of_runs, shares(files)))


def scattered_sums(files: list[str]) -> Any:
    sums = zero_for_each_halo(files)
    for ids, masses in particles.gas(files, "HaloID", "Masses"):
        np.add.at(sums, ids.astype(np.intp), masses.astype("f8"))
    return sums


@on_each_core
def unsorted_haloes(pool: Any, files: list[str]) -> Any:
    return sum(pool.map(scattered_sums, shares(files)))


def sums_of_kinds(files: list[str]) -> Any:
    """Whole records are read, since HDF5 is slow to pick members."""
    sums = np.zeros((2, KINDS))
    for records, in particles.blocks(files, ["particles"], 2**15):
        kinds, masses = records["Kind"].astype(np.intp), records["Masses"].astype("f8")
        sums += [np.bincount(kinds, weights, KINDS) for weights in (masses * records["Temperature"], masses)]
    return sums


@on_each_core
def kinds(pool: Any, files: list[str]) -> Any:
    return np.divide(*np.sum(pool.map(sums_of_kinds, shares(files)), axis=0))
