"""Random group-bys, with their exact answers."""
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

from .aggregates import aggregate
from .expressions import Refused, bin_edge, computed, expression, strict

WEIGHTABLE = ["sum:{}", "sum:{}", "mean:{}", "var:{}", "std:{}", "pvar:{}", "pstd:{}", "corr:{}:y",
              "median:{}", "quantile:{}:0.9", "quantile:{}:0"]
UNWEIGHTED = ["count", "count:{}", "min:{}", "max:{}", "argmin:{}:s", "argmax:{}:s", "top:{}:3",
              "count_distinct:{}", "approx_distinct:{}", "min:s", "max:s", "count_distinct:s"]


@dataclass
class Query:
    arguments: list[str]
    key_is_text: list[bool]
    expected: dict[tuple, list]  # Each key's cells.


def derive(rng, table):
    """Adds columns to `table`, and filters it. Returns the arguments, the numeric columns and the keys."""
    arguments, numbers, keys = [], ["x", "y"], rng.sample("abc", rng.choice([0, 1, 1, 1, 1, 2, 2, 3]))
    if rng.random() < 0.5 and (let := computed(rng, lambda: expression(rng, table, 3))):
        arguments += ["--let", "e=" + let[0]]
        table["e"] = let[1]
        numbers += ["e", "e"]
        keys += ["e"] * (rng.random() < 0.3)
    if rng.random() < 0.3:
        source, width = rng.choice("xyw"), rng.choice(["0.1", "0.25", "2.5", "3", "1000"])
        edge = lru_cache(None, typed=True)(strict(lambda value: bin_edge(value, Fraction(width))))
        if edges := computed(rng, lambda: list(map(edge, table[source]))):
            keys.append(f"bin({source},{width})")
            table[keys[-1]] = edges
    if rng.random() < 0.25 and (where := computed(rng, lambda: expression(rng, table, 2))):
        arguments += ["--where", where[0]]
        table.update({name: [c for c, kept in zip(cells, where[1]) if kept] for name, cells in table.items()})
    return arguments, numbers, keys


def answer(table, keys, specs):
    groups = defaultdict(list) if keys else {(): range(len(table["x"]))}
    for row, key in enumerate(zip(*(table[name] for name in keys))):
        groups[key].append(row)
    return {key: [cell for spec in specs
                  for cell in aggregate(spec, lambda name: [table[name][i] for i in rows], len(rows))]
            for key, rows in groups.items()}


def try_query(rng, table):
    arguments, numbers, keys = derive(rng, table)
    forms = WEIGHTABLE * 2 + [form + "@w" for form in WEIGHTABLE] + UNWEIGHTED * 2
    calls = [rng.choice(forms).format(rng.choice(numbers)) for _ in range(rng.randint(1, 5))]
    specs = list({call.removesuffix("@w"): call for call in calls}.values())  # Their names must differ.
    arguments += [word for key in keys for word in ("--by", key)]
    arguments += [word for spec in specs for word in ("--agg", spec)]
    arguments += ["--sort"] * (rng.random() < 0.5)
    key_is_text = [any(isinstance(cell, str) for cell in table[key]) for key in keys]
    return Query(arguments, key_is_text, answer(table, keys, specs))


def make_query(rng, table):
    """A query that must succeed."""
    while True:
        with suppress(Refused):
            return try_query(rng, dict(table))
