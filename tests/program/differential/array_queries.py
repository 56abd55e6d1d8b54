"""Random pipelines on grids and particles, with their exact answers."""
from dataclasses import dataclass, field
from typing import Callable, Optional

import numpy as np

from .array_aggregates import Expected, aggregate, numbered
from .arrays import Cells
from .terms import Term, applied, binned, combined, condition

WEIGHTABLE = ["sum"] * 4 + ["mean"] * 4 + ["var", "std", "pvar", "pstd"]
UNWEIGHTED = ["count", "count", "min", "min", "max", "max", "median", "quantile"]


@dataclass
class Lookup:
    """A second table, with a weight `share` and a class `region`."""
    arguments: list
    columns: dict
    partners: np.ndarray  # Each row's row in it, or -1.


@dataclass
class Input:
    """Rows with the measures `v` and `u`, the weight `w`, the class `cover`, and columns of their own."""
    arguments: list
    columns: dict  # The cells by name, or by the text of a call such as `file()`.
    keys: Callable  # Of (rng, term), where `term(NAME)` gives a column: a list of terms to group by.
    weight: Callable  # The same, for one weight.
    lookup: Optional[Lookup]


@dataclass
class Query:
    arguments: list
    keys: list = field(default_factory=list)  # Cells, of the result's first columns.
    values: dict = field(default_factory=dict)  # By name.
    in_order: bool = False


class Pipeline:
    def __init__(self, rng, source):
        self.rng, self.source, self.columns = rng, source, dict(source.columns)
        self.arguments = ["STEP", *source.arguments]
        self.in_order = True

    def term(self, name):
        return Term(name, self.columns[name])

    def keep(self, rows):
        self.columns = {name: cells.at(rows) for name, cells in self.columns.items()}

    def join(self):
        lookup = self.source.lookup
        found = lookup.partners >= 0
        how = self.rng.choice(["inner", "left", "semi", "anti"] + ["lookup"] * 8 * bool(found.all()))
        self.arguments += [*lookup.arguments, "--how", how]
        self.in_order = how == "lookup"
        if how not in ("semi", "anti"):
            for name, cells in lookup.columns.items():
                self.columns[name] = cells.at(lookup.partners)
                self.columns[name].values[~found] = np.nan
        self.keep({"inner": found, "semi": found, "anti": ~found}.get(how, slice(None)))

    def number_rows(self):
        self.arguments += ["--let", "r=row()"]
        self.columns["r"] = Cells(np.arange(len(self.columns["v"].values)))

    def filter(self):
        def subject():
            others = [self.term(name) for name in ("v", "file()", "region") if name in self.columns]
            return self.rng.choice(self.source.keys(self.rng, self.term) * 4 + others)
        for _ in range(3):  # A filter that keeps nothing shows little.
            text, cells = condition(self.rng, subject, self.rng.choice([0, 0, 1, 2]))
            if (cells.values == 1).any():
                break
        self.arguments += ["--where", text]
        self.keep(cells.values == 1)

    def keys(self):
        rng = self.rng
        keys = self.source.keys(rng, self.term)
        others = [self.term(name) for name in ("cover", "file()", "region", "region") if name in self.columns]
        others += [applied("floor({}/1000)", self.term("r"))] * 4 if "r" in self.columns else []
        if not (np.nan_to_num(abs(self.columns["v"].values), posinf=0) > 1e4).any():
            others.append(binned(self.term("v"), rng.choice(["0.1", "2.5", "3"])))
        if rng.random() < (0.6 if {"region", "r"} & set(self.columns) else 0.25):
            keys = keys[:rng.randint(0, 2)] + [rng.choice(others)]
        return list({key.text: key for key in keys}.values()) * (rng.random() > 0.05)

    def measure(self):
        v, u = self.term("v"), self.term("u")
        if "normal" in self.columns and self.rng.random() < 0.8:
            return applied(self.rng.choice(["{}", "abs({})"]), combined("-", v, self.term("normal")))
        if self.rng.random() < 0.1:
            return combined(self.rng.choice("+-"), v, u)
        form = self.rng.choice(["{}"] * 12 + ["abs({})", "(-{})", "({}-273.15)", "({}*0.5)", "missing({})"])
        return applied(form, self.rng.choice([v, v, v, u]))

    def weight(self):
        if "share" in self.columns and self.rng.random() < 0.7:
            return self.term("share")
        return self.term("w") if self.rng.random() < 0.3 else self.source.weight(self.rng, self.term)

    def grouped(self, keys):
        """Each row's group, and each group's first row."""
        groups, firsts = numbered([key.cells.values for key in keys], len(self.columns["v"].values))
        return groups, firsts if keys else [0]

    def transform(self):
        keys, name = self.keys(), self.rng.choice(["mean", "mean", "sum", "min", "max"])
        groups, firsts = self.grouped(keys)
        normals = aggregate(name, groups, len(firsts), self.columns["v"].values)
        self.columns["normal"] = Cells(normals.values[groups])
        self.arguments += [word for key in keys for word in ("--by", key.text)]
        self.end_step("transform", "--agg", f"normal={name}:v", "then", "STEP")

    def end_step(self, step, *arguments):
        self.arguments[self.arguments.index("STEP")] = step
        self.arguments += arguments

    def select(self):
        keys = [*self.keys(), self.term("v")]
        measure = applied("({}*0.5)", self.measure())
        self.end_step("select", "--columns", ",".join(f"k{i}={key.text}" for i, key in enumerate(keys)),
                      "--columns", f"half={measure.text}")
        return Query(self.arguments, [key.cells for key in keys], {"half": Expected(measure.cells.values)},
                     in_order=True)

    def group_by(self):
        rng, keys = self.rng, self.keys()
        groups, firsts = self.grouped(keys)
        query = Query(self.arguments, [key.cells.at(firsts) for key in keys])
        self.end_step("groupby", *(f"--by=k{i}={key.text}" for i, key in enumerate(keys)))
        for i in range(rng.choice([1, 1, 2, 3, 4])):
            name, measure = rng.choice(WEIGHTABLE + UNWEIGHTED), self.measure()
            weight = self.weight() if name in WEIGHTABLE and rng.random() < 0.45 else None
            text = f"{name}:{measure.text}" + ":0.9" * (name == "quantile")
            text += f"@{weight.text}" if weight else ""
            self.arguments += ["--agg", f"{name}{i}={text}"]
            query.values[f"{name}{i}"] = aggregate(name, groups, len(firsts), measure.cells.values,
                                                   weight.cells.values if weight else None)
        if rng.random() < 0.3:
            self.arguments += ["--agg", "count"]
            query.values["count"] = Expected(np.bincount(groups, minlength=len(firsts)))
        return query


def make_query(rng, source):
    pipeline = Pipeline(rng, source)
    if source.lookup and rng.random() < 0.3:
        pipeline.join()
    elif rng.random() < 0.06:
        pipeline.number_rows()
    if rng.random() < 0.4:
        pipeline.filter()
    if rng.random() < 0.15:
        pipeline.transform()
        if rng.random() < 0.3:
            pipeline.filter()
    return pipeline.select() if pipeline.in_order and rng.random() < 0.1 else pipeline.group_by()
