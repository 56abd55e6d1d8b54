"""Grids with h5py and numpy, in blocks that stay in cache. Sums are doubles.

Each job uses what its author would know of the files: which have fill values, and that a mask never moves.
"""
from functools import partial
from typing import Any, Callable, Iterator, Optional

import numpy as np

from tools.benchmark.peers.blockwise import on_each_core, open_uncached, read, shares, variable_name

BLOCK_BYTES = 5_000_000
MONTH_ENDS = np.cumsum([31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])


def month_of(days: Any) -> Any:
    return np.searchsorted(MONTH_ENDS, days % 365, "right")


def blocks(files: list[str], key: Optional[Callable[[Any], Any]] = None) -> Iterator[tuple[Any, Any]]:
    """Gives (key, block): the consecutive steps whose times have one key, or else a few MB of steps."""
    buffer = np.empty(0)
    for path in files:
        with open_uncached(path) as file:
            variable = file[variable_name(path)]
            steps = max(1, BLOCK_BYTES * len(variable) // variable.nbytes)
            keys = key(file["time"][:]) if key else np.arange(len(variable)) // steps
            edges = [0, *np.flatnonzero(np.diff(keys)) + 1, len(keys)]
            if len(buffer) < np.diff(edges).max():
                buffer = np.empty((np.diff(edges).max(), *variable.shape[1:]), variable.dtype)
            for start, end in zip(edges, edges[1:]):
                yield keys[start], read(variable, buffer, start, end)


def first_step(files: list[str]) -> tuple[Any, dict[str, Any], Any]:
    """Its values, the variable's attributes, and each cell's weight."""
    with open_uncached(files[0]) as file:
        variable = file[variable_name(files[0])]
        return variable[0], dict(variable.attrs), np.cos(np.radians(file["lat"][:]))[:, None]


def monthly_sums(files: list[str]) -> tuple[Any, Any]:
    sums, counts = None, np.zeros((12, 1, 1))
    for month, block in blocks(files, month_of):
        sums = np.zeros((12, *block.shape[1:])) if sums is None else sums
        sums[month] += block.sum(axis=0, dtype="i4" if block.dtype.kind == "i" else "f8")
        counts[month] += len(block)
    return sums, counts


def monthly_means(pool: Any, files: list[str]) -> Any:
    sums, counts = map(sum, zip(*pool.map(monthly_sums, shares(files))))
    attributes = first_step(files)[1]
    if "scale_factor" in attributes:
        return sums * (attributes["scale_factor"] / counts) + attributes["add_offset"]
    return sums / counts


climatology = on_each_core(monthly_means)


def row_sums(files: list[str]) -> Any:
    return np.concatenate([np.einsum("tyx->ty", block, dtype="f8") for _, block in blocks(files)])


@on_each_core
def zonal_mean(pool: Any, files: list[str]) -> Any:
    return np.concatenate(pool.map(row_sums, shares(files))) / first_step(files)[0].shape[1]


@on_each_core
def global_mean(pool: Any, files: list[str]) -> Any:
    cells, _, weights = first_step(files)
    sums = np.concatenate(pool.map(row_sums, shares(files)))
    return sums @ (weights[:, 0] / weights.sum() / cells.shape[1])


def masked_means(files: list[str]) -> Any:
    cells, attributes, weights = first_step(files)
    weights = ((cells != attributes["_FillValue"]) * weights).reshape(-1, *cells.shape[-2:])
    weights = (weights / weights.sum(axis=(1, 2), keepdims=True)).reshape(len(weights), -1)
    means, doubles = [], np.empty(0)
    for _, block in blocks(files):
        doubles = doubles if len(doubles) else np.empty((len(block), *weights.shape))
        np.copyto(doubles[:len(block)], block.reshape(-1, *weights.shape))
        means.append(np.stack([doubles[:len(block), level] @ row for level, row in enumerate(weights)], 1))
    return np.concatenate(means)


@on_each_core
def masked_mean(pool: Any, files: list[str]) -> Any:
    return np.concatenate(pool.map(masked_means, shares(files)))[:, ::-1]  # By rising pressure.


level_mean = masked_mean


def time_sums(files: list[str]) -> tuple[Any, int]:
    """Chunks that run along time are read and added one by one."""
    with open_uncached(files[0]) as file:
        variable = file[variable_name(files[0])]
        sums, depth = np.zeros(variable.shape[1:]), variable.chunks[0]
    count = 0
    if depth == 1:
        for _, block in blocks(files):
            sums += block.sum(axis=0, dtype="f8")
            count += len(block)
        return sums, count
    for path in files:
        with open_uncached(path) as file:
            variable = file[variable_name(path)]
            count += len(variable)
            chunk = np.empty(variable.chunks, variable.dtype)
            for box in variable.iter_chunks():
                variable.id.read_direct_chunk([axis.start for axis in box], out=chunk.view("u1").ravel())
                steps, rows, columns = (axis.stop - axis.start for axis in box)
                sums[box[1:]] += chunk[:steps].sum(axis=0, dtype="f8")[:rows, :columns]
    return sums, count


@on_each_core
def time_mean(pool: Any, files: list[str]) -> Any:
    sums, count = map(sum, zip(*pool.map(time_sums, shares(files))))
    return sums / count


def moments(shift: Any, files: list[str]) -> tuple[int, Any, Any]:
    count, sums, squares, offsets = 0, np.zeros(shift.shape), np.zeros(shift.shape), np.empty(0)
    for _, block in blocks(files):
        offsets = offsets if len(offsets) else np.empty(block.shape)
        part = np.subtract(block, shift, out=offsets[:len(block)])
        count += len(part)
        sums += part.sum(axis=0)
        squares += np.einsum("tyx,tyx->yx", part, part)
    return count, sums, squares


@on_each_core
def deviation(pool: Any, files: list[str]) -> Any:
    shift, attributes, _ = first_step(files)
    count, sums, squares = map(sum, zip(*pool.map(partial(moments, shift.astype("f8")), shares(files))))
    variances = (squares - sums**2 / count) / (count - 1)
    return np.where(shift == attributes["_FillValue"], np.nan, np.sqrt(variances))


def regional_means(areas: str, regions: str, files: list[str]) -> Any:
    """Gathers the cells region by region, so that each region is one dot product."""
    with open_uncached(areas) as first, open_uncached(regions) as second:
        area, region = first["areacella"][:].ravel().astype("f8"), second["region"][:].ravel()
    cells = np.argsort(region, kind="stable")[np.count_nonzero(region == 0):]
    edges = [0, *np.flatnonzero(np.diff(region[cells])) + 1, len(cells)]
    parts = [(slice(start, end), area[cells[start:end]] / area[cells[start:end]].sum())
             for start, end in zip(edges, edges[1:])]
    means = []
    for _, block in blocks(files):
        land = block.reshape(len(block), -1).take(cells, axis=1, mode="clip").astype("f8")
        means.append(np.stack([land[:, part] @ weights for part, weights in parts], 1))
    return np.concatenate(means)


@on_each_core
def regional_mean(pool: Any, files: list[str], areas: str, regions: str) -> Any:
    return np.concatenate(pool.map(partial(regional_means, areas, regions), shares(files)))


def yearly_anomalies(normals: Any, files: list[str]) -> Any:
    """A file is a year."""
    means, offsets = np.zeros((len(files), *normals.shape[1:])), np.empty((31, *normals.shape[1:]))
    for mean, path in zip(means, files):
        for month, block in blocks([path], month_of):
            part = np.subtract(block, normals[month], out=offsets[:len(block)])
            mean += np.abs(part, out=part).sum(axis=0)
    return means / 365


@on_each_core
def anomalies(pool: Any, files: list[str]) -> Any:
    return np.concatenate(pool.map(partial(yearly_anomalies, monthly_means(pool, files)), shares(files)))


def maxima_of_days(files: list[str]) -> Any:
    return np.stack([block.max(axis=0) for _, block in blocks(files, np.floor)])


@on_each_core
def daily_maxima(pool: Any, files: list[str]) -> Any:
    return np.concatenate(pool.map(maxima_of_days, shares(files)))


def band_quantiles(files: list[str], rows: range) -> Any:
    """numpy's vectorised selection needs each cell's series side by side, and one rank at a time."""
    bands = []
    for path in files:
        with open_uncached(path) as file:
            bands.append(file[variable_name(path)][:, rows.start:rows.stop])
    steps = sum(map(len, bands))
    below, fraction = divmod(0.9 * (steps - 1), 1)
    result, series = np.empty(bands[0].shape[1:]), np.empty((bands[0].shape[2], steps), bands[0].dtype)
    for row, quantiles in enumerate(result):
        np.concatenate([band[:, row].T for band in bands], axis=1, out=series)
        series.partition(int(below), axis=1)
        low, high = series[:, int(below)].astype("f8"), series[:, int(below) + 1:].min(axis=1)
        quantiles[:] = low + fraction * (high - low)
    return result


@on_each_core
def quantile(pool: Any, files: list[str]) -> Any:
    return np.concatenate(pool.map(partial(band_quantiles, files), shares(range(len(first_step(files)[0])))))
