"""Expressions on whole arrays, as docs/expressions.md defines them. A term is a text and its cells."""
import math
import operator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from .arrays import Cells

COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "==": operator.eq,
               "!=": operator.ne}
FUNCTIONS = {
    "abs({})": abs,
    "(-{})": operator.neg,
    "({}-273.15)": lambda x: x - 273.15,
    "({}*0.5)": lambda x: x * 0.5,
    "({}%3)": lambda x: x % 3,
    "({}%360)": lambda x: x % 360,
    "floor({}/7)": lambda x: np.floor(x / 7),
    "floor({}/1000)": lambda x: np.floor(x / 1000),
    "sqrt(abs({}))": lambda x: np.sqrt(abs(x)),
    "abs(cos(radians({})))": lambda x: each_value(lambda degrees: abs(math.cos(math.radians(degrees))), x),
    "log10({})": lambda x: each_value(lambda y: math.log10(y) if y > 0 else np.log10(y), x),
    "missing({})": np.isnan,
}


class Term(NamedTuple):
    text: str
    cells: Cells


def each_value(function, values):
    """With the C library's functions, from which numpy's may differ in the last digit."""
    distinct, places = np.unique(values, return_inverse=True)
    return np.array([function(value) for value in distinct.tolist()], float)[places]


def applied(form, term):
    if form == "{}":
        return term
    float32 = term.cells.float32 & (form in ("abs({})", "(-{})"))
    return Term(form.format(term.text), Cells(FUNCTIONS[form](term.cells.values), float32))


def combined(sign, left, right):
    function = {"+": operator.add, "-": operator.sub, "*": operator.mul}[sign]
    return Term(f"({left.text}{sign}{right.text})", Cells(function(left.cells.values, right.cells.values)))


def beside(cells, numbers):
    """Literals or edges, as they are compared with these cells."""
    return np.where(cells.float32, np.float32(numbers), numbers)


def binned(term, width):
    """For values so small that neighbouring edges differ as float32s."""
    values, step = term.cells.values, Fraction(width)

    def edge(index):
        return index * step.numerator / step.denominator
    index = np.floor(values / float(step))
    index += beside(term.cells, edge(index + 1)) <= values
    index -= beside(term.cells, edge(index)) > values
    return Term(f"bin({term.text},{width})", Cells(edge(index)))


def truth(text, holds, unknown):
    return Term(text, Cells(np.where(unknown, np.nan, holds)))


def comparison(rng, term):
    """With values that occur, most of the time."""
    values, labels = term.cells.values, term.cells.labels
    present = values[np.isfinite(values)]
    picks = [rng.choice(present) if len(present) else 0.0 for _ in range(2)]
    if labels:
        sign, index = rng.choice(["==", "!="]), int(picks[0])
        return truth(f'({term.text}{sign}"{labels[index]}")', COMPARISONS[sign](values, index),
                     np.isnan(values))
    # A float32 is written with its own shortest digits.
    first, second = (float(str(np.float32(pick)) if np.float32(pick) == pick else pick) for pick in picks)
    if rng.random() < 0.15:
        holds = (values == beside(term.cells, first)) | (values == beside(term.cells, second))
        return truth(f"({term.text} in ({first!r},{second!r}))", holds, np.isnan(values))
    sign, literal = rng.choice(list(COMPARISONS)), rng.choice([first] * 8 + [first + 0.05, -1e9])
    return truth(f"({term.text}{sign}{literal!r})", COMPARISONS[sign](values, beside(term.cells, literal)),
                 np.isnan(values))


def condition(rng, pick_term, depth):
    """`and`, `or` and `not` are SQL's."""
    if depth == 0:
        term = pick_term()
        return applied("missing({})", term) if rng.random() < 0.08 else comparison(rng, term)
    left, right = (condition(rng, pick_term, rng.randrange(depth)) for _ in range(2))
    a, b = left.cells.values, right.cells.values
    word = rng.choice(["and", "and", "or", "or", "not"])
    if word == "not":
        return Term(f"(not {left.text})", Cells(1 - a))
    decisive = float(word == "or")
    return Term(f"({left.text} {word} {right.text})",
                Cells(np.where((a == decisive) | (b == decisive), decisive, a * b)))
