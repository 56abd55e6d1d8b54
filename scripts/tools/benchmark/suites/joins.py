"""db-benchmark's five join questions, from CSV to CSV."""
import functools
from pathlib import Path

import numpy as np
import polars as pl

from tools.benchmark import answers
from tools.benchmark.bench import Bench
from tools.benchmark.contest import Case, Contest

# For each table: how many of the three keys it has, and its value.
TABLES = {"x": (3, "v1"), "small": (1, "v2"), "medium": (2, "v2"), "big": (3, "v2")}


def column_types(name: str) -> dict[str, str]:
    keys, value = TABLES[name]
    return {**{f"id{key + 1}": "BIGINT" for key in range(keys)},
            **{f"id{key + 4}": "VARCHAR" for key in range(keys)}, value: "DOUBLE"}


def write_table(name: str, rows: int, path: Path) -> None:
    """A key has 1/1e6, 1/1e3 or all of `rows` values on each side, of which nine tenths are on both."""
    keys, value = TABLES[name]
    counts = [max(rows // share, 10) for share in (1_000_000, 1000, 1)]
    random = np.random.default_rng(list(TABLES).index(name))
    columns = {}
    for key, count in enumerate(counts[:keys]):
        values = np.random.default_rng(key).permutation(count + count // 10) + 1
        own = values[:count] if name == "x" else values[-count:]
        columns[f"id{key + 1}"] = random.permutation(np.resize(own, counts[keys - 1]))
    frame = pl.DataFrame(columns)
    texts = {f"id{key + 4}": "id" + pl.col(f"id{key + 1}").cast(pl.String) for key in range(keys)}
    frame.with_columns(**texts, **{value: random.uniform(0, 100, frame.height).round(6)}).write_csv(path)


def question(other: str, key: str, how: str, note: str) -> Case:
    def contest(bench: Bench) -> Contest:
        left, right = (bench.cached(f"join-{name}.csv", functools.partial(write_table, name, bench.rows))
                       for name in ("x", other))
        ids = [name for name in column_types("x") if name != "v1"]
        ids += [f"y.{name}" for name in column_types(other) if name not in (key, "v2")]
        columns = [*ids, "v1", "y.v2"]
        ours = bench.fanin("select", left, "--join", right, "--on", key, "--how", how, "--as", "y",
                           "--columns", ",".join(columns))
        peers = [bench.peer(peer, f"{peer.lower()}_files.join", left=left, left_types=column_types("x"),
                            right=right, right_types=column_types(other), key=key, how=how, columns=columns,
                            output=bench.work / f"{peer}.csv") for peer in ("DuckDB", "Polars")]
        return Contest([ours, *peers], functools.partial(answers.difference, keys=len(ids)), note)
    return contest


CASES = {
    "q1": question("small", "id1", "inner", "10 rows, on an integer"),
    "q2": question("medium", "id2", "inner", "1e4 rows, on an integer"),
    "q3": question("medium", "id2", "left", "the same, as a left join"),
    "q4": question("medium", "id5", "inner", "1e4 rows, on text"),
    "q5": question("big", "id3", "inner", "1e7 rows, on an integer"),
}
