"""Random expressions: their text, and their values as docs/expressions.md defines them."""
import math
import operator
from fractions import Fraction

import numpy as np

from .tables import Float32


class Refused(Exception):
    """The manual allows the job to stop."""


def checked(value):
    if isinstance(value, int) and abs(value) >= 2**127:
        raise Refused
    return None if value != value else value


def divide(a, b):
    a, b = float(a), float(b)
    return a / b if b else math.nan if a == 0 else math.copysign(math.inf, a) * math.copysign(1, b)


def whole(function):
    def rounded(value):
        if abs(value) >= 2**127:
            raise Refused
        return function(value)
    return rounded


def bin_edge(value, width):
    if abs(value) >= 2**50 * width:
        raise Refused
    index = math.floor(Fraction(value) / width)
    if isinstance(value, Float32) and np.float32(index * width) != value == np.float32((index + 1) * width):
        return bin_edge((index + 1) * width, width)
    if width.denominator == 1:
        return index * width.numerator
    return next(edge for i in (1, 0, -1) if (edge := float((index + i) * width)) <= float(value))


def strict(function):
    return lambda *cells: None if None in cells else checked(function(*cells))


def compared(function):
    """Both sides get a `+0`, which makes numbers of a text table's cells, and doubles of float32s."""
    return strict(lambda a, b: int(function(a, b)))


OPERATIONS = {
    "({}+{})": strict(operator.add),
    "({}-{})": strict(operator.sub),
    "({}*{})": strict(operator.mul),
    "({}/{})": strict(divide),
    "({}%7)": strict(lambda a: a % 7),
    "({}%-1000)": strict(lambda a: a % -1000),
    "(-{})": strict(operator.neg),
    "abs({})": strict(abs),
    "floor({})": strict(whole(math.floor)),
    "round({})": strict(whole(round)),
    "sqrt({})": strict(lambda a: math.sqrt(a) if a >= 0 else None),
    "({}+0<{}+0)": compared(operator.lt),
    "({}+0>={}+0)": compared(operator.ge),
    "({}+0=={}+0)": compared(operator.eq),
    "(not {})": strict(lambda a: int(not a)),
    "({} and {})": lambda a, b: 0 if a == 0 or b == 0 else None if None in (a, b) else 1,
    "({} or {})": lambda a, b: 1 if a or b else None if None in (a, b) else 0,
    "missing({})": lambda a: int(a is None),
    "if({},{},{})": lambda c, a, b: None if c is None else a if c else b,
}


def expression(rng, table, depth):
    if depth == 0:
        leaf = rng.choice(["x", "x", "y", "y", "w", 2, 0.5, 2**31, 2**53 + 1])
        return (leaf, table[leaf]) if leaf in table else (str(leaf), [leaf] * len(table["x"]))
    form, function = rng.choice(list(OPERATIONS.items()))
    parts = [expression(rng, table, rng.randrange(depth)) for _ in range(form.count("{}"))]
    return form.format(*(text for text, _ in parts)), list(map(function, *(cells for _, cells in parts)))


def computed(rng, make):
    """Tries until the oracle has a value for every row."""
    for _ in range(20):
        try:
            return make()
        except (Refused, OverflowError):
            pass
    return None
