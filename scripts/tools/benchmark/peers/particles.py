"""Particles in blocks that stay in cache, and the jobs on bins, for any way to fill a histogram."""
from functools import partial
from typing import Any, Callable, Iterator

import numpy as np

from tools.benchmark.peers.blockwise import open_uncached, read, shares

BLOCK_ROWS = 2**16
LARGE_BLOCK_ROWS = 2**20  # For jobs that add a large array of sums after each block.
PHASE_WIDTH, PHASE_RANGES = 0.05, [(-8, 8), (0, 10)]  # In decades. They hold every particle.

# (columns, ranges, bins, weights): the sums of the weights. All values are within the ranges.
Histogram = Callable[[list[Any], list[tuple[float, float]], list[int], Any], Any]


def blocks(files: list[str], names: list[str], rows: int = BLOCK_ROWS) -> Iterator[list[Any]]:
    buffers: list[Any] = []
    for path in files:
        with open_uncached(path) as file:
            columns = [file[name] for name in names]
            buffers = buffers or [np.empty((rows, *column.shape[1:]), column.dtype) for column in columns]
            for start in range(0, len(columns[0]), rows):
                yield [read(column, buffer, start, start + rows) for column, buffer in zip(columns, buffers)]


def gas(files: list[str], *names: str, rows: int = BLOCK_ROWS) -> Iterator[list[Any]]:
    return blocks(files, [f"PartType0/{name}" for name in names], rows)


def pixel_sums(histogram: Histogram, files: list[str]) -> Any:
    sums = np.zeros((500, 500))
    for places, masses in gas(files, "Coordinates", "Masses", rows=LARGE_BLOCK_ROWS):
        sums += histogram([places[:, 0], places[:, 1]], [(0, 100), (0, 100)], [500, 500], masses)
    return sums


def image(histogram: Histogram, pool: Any, files: list[str]) -> Any:
    return sum(pool.map(partial(pixel_sums, histogram), shares(files)))


def shell_sums(histogram: Histogram, files: list[str]) -> Any:
    sums = np.zeros((2, 100))
    for places, masses, temperatures in gas(files, "Coordinates", "Masses", "Temperature"):
        offsets = np.subtract(places.ravel(), 50, dtype="f8")
        offsets *= offsets
        squared = offsets.reshape(-1, 3) @ np.ones(3)
        near = np.flatnonzero(squared < 50**2)
        radii, mass = np.sqrt(squared.take(near)), masses.take(near).astype("f8")
        sums += [histogram([radii], [(0, 50)], [100], weights)
                 for weights in (mass * temperatures.take(near), mass)]
    return sums


def profile(histogram: Histogram, pool: Any, files: list[str]) -> Any:
    heat, mass = sum(pool.map(partial(shell_sums, histogram), shares(files)))
    return (heat / mass)[np.flatnonzero(mass)[0]:]


def phase_sums(histogram: Histogram, files: list[str]) -> Any:
    """The natural logarithm is the fastest, so the ranges are converted to it.

    They are lowered a little, so that a power of ten falls in the bin that starts with it.
    """
    bins = [round((high - low) / PHASE_WIDTH) for low, high in PHASE_RANGES]
    ranges = [(low * np.log(10) - 1e-13, high * np.log(10) - 1e-13) for low, high in PHASE_RANGES]
    sums = np.zeros(bins)
    for *columns, masses in gas(files, "Density", "Temperature", "Masses", rows=4 * BLOCK_ROWS):
        sums += histogram([np.log(column, dtype="f8") for column in columns], ranges, bins, masses)
    return sums


def phases(histogram: Histogram, pool: Any, files: list[str]) -> Any:
    sums: Any = sum(pool.map(partial(phase_sums, histogram), shares(files)))
    return sums[tuple(slice(filled.min(), filled.max() + 1) for filled in sums.nonzero())]
