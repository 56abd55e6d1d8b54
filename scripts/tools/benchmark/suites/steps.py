"""A lookup, the top rows and a filter, on db-benchmark's table from CSV."""
import dataclasses
import functools
from typing import Any
from pathlib import Path

import numpy as np
import polars as pl

from tools.benchmark import answers, tables
from tools.benchmark.bench import Bench
from tools.benchmark.contest import Contender, Contest, Role


def peers(bench: Bench, function: str, **arguments: Any) -> list[Contender]:
    table = tables.csv()(bench)
    return [bench.peer(peer, f"{peer.lower()}_files.{function}", path=table.theirs, types=table.types,
                       output=bench.work / f"{peer}.csv", **arguments) for peer in ("DuckDB", "Polars")]


def lookup(bench: Bench) -> Contest:
    def write(path: Path) -> None:
        keys = np.random.default_rng(1).permutation(max(1, bench.rows // 100)) + 1
        pl.DataFrame({"id6": keys, "region": [f"r{key % 100}" for key in keys]}).write_csv(path)
    table, regions = tables.csv()(bench).ours, bench.cached("regions.csv", write)
    aggregates = ("--agg", "sum:v1", "--agg", "mean:v3")
    ours = bench.fanin("groupby", table, "--join", regions, "--on", "id6", "--by", "region", *aggregates)
    alone = [without_answer(bench.fanin("groupby", table, "--by", key, *aggregates, name=f"by {key} alone"))
             for key in ("id4", "id6")]
    return Contest([ours, *peers(bench, "lookup", regions=regions), *alone],
                   functools.partial(answers.difference, keys=1), "id6 in 1e5 rows, then 100 groups")


def without_answer(contender: Contender) -> Contender:
    """Another query, shown for its time."""
    return Contender(contender.name, lambda: dataclasses.replace(contender.run(), answer=None), Role.SHOWN)


def top(bench: Bench) -> Contest:
    ours = bench.fanin("select", tables.csv()(bench).ours, "--order-by", "v3:desc,id6", "--limit", 100)
    return Contest([ours, *peers(bench, "top", rows=100)], functools.partial(answers.difference, keys=8),
                   "the 100 rows with the greatest v3")


def filtered(condition: str, note: str, bench: Bench) -> Contest:
    ours = bench.fanin("select", tables.csv()(bench).ours, "--where", condition)
    return Contest([ours, *peers(bench, "filtered", condition=condition)],
                   functools.partial(answers.difference, keys=8), note)


CASES = {"lookup": lookup, "top": top,
         "half": functools.partial(filtered, "v3>50", "a filter that keeps half of the rows"),
         "few": functools.partial(filtered, "v3>99", "a filter that keeps a hundredth")}
