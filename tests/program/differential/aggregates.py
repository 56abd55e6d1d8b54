"""The aggregates of docs/groupby.md in exact arithmetic.

Each gives the cells that it expects, where a pair is a value and its tolerance.
"""
import itertools
import math
import operator
from fractions import Fraction

from .expressions import Refused, checked

ANY = object()  # This oracle leaves the cell open.


def scaled(values):
    """Integers, and the power of two that they are to be divided by."""
    ratios = [value.as_integer_ratio() for value in values]
    unit = max(denominator for _, denominator in ratios)
    return [numerator * (unit // denominator) for numerator, denominator in ratios], unit


def nearest(fraction):
    try:
        return float(fraction)
    except OverflowError:
        return math.inf if fraction > 0 else -math.inf


def exact_sum(values):
    infinities = {value for value in values if value in (math.inf, -math.inf)}
    if infinities or not values:
        return infinities.pop() if len(infinities) == 1 else None
    if all(isinstance(value, int) for value in values):
        return checked(sum(values))
    numbers, unit = scaled(values)
    return Fraction(sum(numbers), unit)


def complete(*columns):
    """The columns, without the rows in which one of them is missing."""
    rows = [row for row in zip(*columns) if None not in row]
    return [[row[i] for row in rows] for i in range(len(columns))]


def positive(weights):
    return [weight or None for weight in weights]


def sum_or_mean(name, values, weights):
    values, weights = complete(values, weights)
    products = [checked(v * w) for v, w in zip(values, weights)]
    if None in products or any(w not in (0, 1) and 0 < abs(v) < math.inf and not 1e-290 < abs(product) < 1e290
                               for v, w, product in zip(values, weights, products)):
        return ANY  # Near the ends of the range of doubles, fanin's products are more exact than these.
    total = exact_sum(products)
    if name == "sum":
        return nearest(total) if isinstance(total, Fraction) else total
    divisor = exact_sum(weights)
    if total is None or not divisor:
        return None
    mean = total if isinstance(total, float) else nearest(total / Fraction(divisor))
    return mean, 3 * math.ulp(mean)


def comoment(xs, ys, weights, population=False):
    (xs, x_unit), (ys, y_unit), (ws, _) = scaled(xs), scaled(ys), scaled(weights)
    wx = list(map(operator.mul, ws, xs))
    centred = sum(ws) * sum(map(operator.mul, wx, ys)) - sum(wx) * sum(map(operator.mul, ws, ys))
    return Fraction(centred, x_unit * y_unit * (sum(ws) ** 2 - (0 if population else sum(w * w for w in ws))))


def moderate(values):
    return all(value == 0 or 1e-120 < abs(value) < 1e140 for value in values)


def variance(name, values, weights):
    values, weights = complete(values, positive(weights))
    population = name.startswith("p")
    if len(values) < (1 if population else 2):
        return None
    if not moderate(values):
        return ANY
    result = float(comoment(values, values, weights, population)) ** (0.5 if name.endswith("std") else 1)
    return result, 1e-9 * result


def correlation(xs, ys, weights):
    xs, ys, weights = complete(xs, ys, positive(weights))
    if len(xs) < 2:
        return None
    if not moderate(xs + ys):
        return ANY
    spread = math.sqrt(comoment(xs, xs, weights)) * math.sqrt(comoment(ys, ys, weights))
    return (float(comoment(xs, ys, weights)) / spread, 1e-9) if spread else None


def ranked(values):
    if any(isinstance(value, int) and abs(value) > 2**84 for value in values):
        raise Refused
    return sorted(values)


def quantile(values, share):
    if not values:
        return None
    values = ranked(values)
    place = share * (len(values) - 1)
    low, high = values[math.floor(place)], values[math.ceil(place)]
    if low == high:
        return low
    if math.isinf(low) or math.isinf(high):
        return ANY
    exact = Fraction(low) + (Fraction(high) - Fraction(low)) * Fraction(place % 1)
    return float(exact), 4 * math.ulp(max(abs(low), abs(high)))


def weighted_quantile(values, weights, share):
    ranked([value for value in values if value is not None])
    pairs = sorted(zip(*complete(values, positive(weights))))
    if not pairs:
        return None
    totals = list(itertools.accumulate(scaled([weight for _, weight in pairs])[0]))
    return next(value for (value, _), total in zip(pairs, totals) if total >= share * totals[-1])


def value_at_extreme(name, keys, values):
    present = ranked([key for key in keys if key is not None])
    if not present:
        return None
    extreme = present[0 if name == "argmin" else -1]
    tied = [value for key, value in zip(keys, values) if key == extreme and value is not None]
    return min(tied, default=None)


def aggregate(spec, column, rows):
    """`column(NAME)` gives the cells of a group of `rows` rows."""
    call, _, weight = spec.partition("@")
    name, *arguments = call.split(":")
    if not arguments:
        return [rows]
    cells = column(arguments[0])
    weights = column(weight) if weight else [1] * rows
    if name in ("sum", "mean"):
        return [sum_or_mean(name, cells, weights)]
    if name in ("var", "std", "pvar", "pstd"):
        return [variance(name, cells, weights)]
    if name == "corr":
        return [correlation(cells, column(arguments[1]), weights)]
    if name in ("argmin", "argmax"):
        return [value_at_extreme(name, cells, column(arguments[1]))]
    values = [cell for cell in cells if cell is not None]
    if name == "top":
        return (ranked(values)[::-1] + [None] * int(arguments[1]))[:int(arguments[1])]
    if name in ("median", "quantile"):
        share = Fraction(arguments[1] if name == "quantile" else "0.5")
        return [weighted_quantile(cells, weights, share) if weight else quantile(values, float(share))]
    if name in ("min", "max"):
        return [(min if name == "min" else max)(values, default=None)]
    count = len(values if name == "count" else set(values))
    return [(count, 0.09 * count if count > 1024 else 2) if name == "approx_distinct" else count]
