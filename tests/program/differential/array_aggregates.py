"""The aggregates of docs/groupby.md for many groups at once. Sums and means are exact to the bit."""
import math
from typing import NamedTuple

import numpy as np

OPEN = math.inf  # As a tolerance: this oracle leaves the cell open.


class Expected(NamedTuple):
    values: np.ndarray  # NaN is missing.
    tolerance: np.ndarray = 0


def numbered(keys, rows):
    """Each row's group, and each group's first row. Groups are in the order of their keys, with NaN last."""
    groups = np.zeros(rows, int)
    for key in keys:
        distinct, places = np.unique(key, return_inverse=True)
        groups = np.unique(groups * len(distinct) + places, return_inverse=True)[1]
    return groups, np.unique(groups, return_index=True)[1]


class Groups:
    """The rows that have a value and a weight, group after group."""

    def __init__(self, groups, size, values, weights):
        kept = np.flatnonzero(~np.isnan(values) & ~np.isnan(weights))
        kept = kept[np.lexsort((values[kept], groups[kept]))]
        self.groups, self.values, self.weights = groups[kept], values[kept], weights[kept]
        self.counts = np.bincount(self.groups, minlength=size)
        self.starts = np.cumsum(self.counts) - self.counts

    def any(self, flags):
        return np.bincount(self.groups, flags, len(self.counts)) > 0

    def ranked(self, ranks):
        return np.append(self.values, np.nan)[np.where(self.counts > 0, self.starts + ranks, -1)]

    def exact_sum(self, terms):
        finite = np.where(np.isfinite(terms), terms, 0).tolist()
        sums = np.array([math.fsum(finite[start:start + count]) if count else math.nan
                         for start, count in zip(self.starts.tolist(), self.counts.tolist())])
        return sums + np.where(self.any(terms == math.inf), math.inf, 0) \
            - np.where(self.any(terms == -math.inf), math.inf, 0)

    def long_sum(self, terms):
        return np.where(self.counts > 0, np.add.reduceat(np.append(terms, 0), self.starts), 0)


def sum_or_mean(name, rows):
    products = rows.values * rows.weights
    # Near the end of the range of doubles, fanin's products are more exact than these.
    tiny = (abs(products) < 1e-290) & (rows.values != 0) & (rows.weights != 0) & (rows.weights != 1)
    tolerance = np.where(rows.any(tiny | np.isnan(products)), OPEN, 0)
    sums = rows.exact_sum(products)
    if name == "sum":
        return Expected(sums, tolerance)
    divisors = rows.exact_sum(rows.weights)
    return Expected(np.where(divisors == 0, np.nan, sums / divisors), tolerance)


def variance(name, rows):
    weights = rows.weights.astype(np.longdouble)
    offsets = rows.values.astype(np.longdouble) - rows.ranked(rows.counts // 2)[rows.groups]
    total = rows.long_sum(weights)
    offsets -= (rows.long_sum(weights * offsets) / total)[rows.groups]
    divisor = total if name.startswith("p") else total - rows.long_sum(weights**2) / total
    results = (rows.long_sum(weights * offsets**2) / divisor).astype(float)
    results **= 0.5 if name.endswith("std") else 1
    results[rows.counts < (1 if name.startswith("p") else 2)] = np.nan
    extreme = (rows.values != 0) & ~((1e-120 < abs(rows.values)) & (abs(rows.values) < 1e140))
    cancels = (rows.counts > 1) & (divisor < 1e-6 * total)
    return Expected(results, np.where(rows.any(extreme) | cancels, OPEN, 1e-9 * results))


def quantile(share, rows):
    place = share * (rows.counts - 1)
    low, high = (rows.ranked(whole(place).astype(int)) for whole in (np.floor, np.ceil))
    larger = np.maximum(abs(low), abs(high))
    return Expected(np.where(low == high, low, low + (high - low) * (place % 1)),
                    np.select([low == high, np.isinf(larger)], [0, OPEN], 4 * np.spacing(larger)))


def aggregate(name, groups, size, values, weights=None):
    if weights is None:
        weights = np.ones(len(values))
    elif name not in ("sum", "mean"):
        weights = np.where(weights > 0, weights, np.nan)
    rows = Groups(groups, size, values, weights)
    if name == "count":
        return Expected(rows.counts)
    if name in ("min", "max"):
        return Expected(rows.ranked(0 if name == "min" else rows.counts - 1))
    if name in ("median", "quantile"):
        return quantile(0.5 if name == "median" else 0.9, rows)
    return (sum_or_mean if name in ("sum", "mean") else variance)(name, rows)
