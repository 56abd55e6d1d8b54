"""Polars' streaming engine, from file to file."""
import time
from pathlib import Path
from typing import Any, Callable

import polars as pl

from tools.benchmark.peers import codec_of

TYPES = {"VARCHAR": pl.String, "BIGINT": pl.Int64, "DOUBLE": pl.Float64}
AGGREGATES: dict[str, Callable[..., Any]] = {
    "count": pl.len, "sum": pl.sum, "mean": pl.mean, "min": pl.min, "max": pl.max, "std": pl.std,
    "var": pl.var, "median": pl.median, "corr": pl.corr,
    "count_distinct": pl.n_unique, "top": lambda column, count: pl.col(column).top_k(int(count)),
}


def sink(plan: Callable[[], Any], output: str) -> tuple[float, str]:
    """Writes the lazy frame that `plan` makes, as CSV or Parquet."""
    Path(output).unlink(missing_ok=True)
    start = time.perf_counter()
    if output.endswith(".parquet"):
        plan().sink_parquet(output, compression=codec_of(output), maintain_order=False, engine="streaming")
    else:
        plan().sink_csv(output, maintain_order=False, engine="streaming")
    return time.perf_counter() - start, output


def scan_csv(path: str, types: dict[str, str]) -> Any:
    return pl.scan_csv(path, schema={name: TYPES[kind] for name, kind in types.items()})


def grouped(frame: Any, query: dict[str, Any]) -> Any:
    frame = frame.with_columns(**{name: pl.sql_expr(text) for name, text in query["lets"].items()})
    if query["where"]:
        frame = frame.filter(pl.sql_expr(query["where"]))
    aggregates = {name: name.split(":") for name in query["aggregates"].split()}
    frame = frame.group_by(query["by"].split(",")).agg(
        **{name: AGGREGATES[function](*columns) for name, (function, *columns) in aggregates.items()})
    for name in (name for name in aggregates if name.startswith("top:")):
        ranked = pl.col(name).list.drop_nulls().list.sort(descending=True)
        frame = frame.with_columns(ranked.list.get(place, null_on_oob=True).alias(f"{name}:{place}")
                                   for place in range(2)).drop(name)
    return frame


def groupby(path: str, types: dict[str, str], query: dict[str, Any], output: str) -> tuple[float, str]:
    def plan() -> Any:
        return grouped(pl.scan_parquet(path) if path.endswith(".parquet") else scan_csv(path, types), query)
    return sink(plan, output)


def join(left: str, left_types: dict[str, str], right: str, right_types: dict[str, str], key: str, how: str,
         columns: list[str], output: str) -> tuple[float, str]:
    """The right table's columns start with "y."."""
    def plan() -> Any:
        prefixed = {name: f"y.{name}" for name in right_types if name != key}
        other = scan_csv(right, right_types).rename(prefixed)
        return scan_csv(left, left_types).join(other, on=key, how=how, maintain_order="none").select(columns)
    return sink(plan, output)


def lookup(path: str, types: dict[str, str], regions: str, output: str) -> tuple[float, str]:
    def plan() -> Any:
        other = scan_csv(regions, {"id6": "BIGINT", "region": "VARCHAR"})
        joined = scan_csv(path, types).join(other, on="id6", maintain_order="none")
        return joined.group_by("region").agg(pl.sum("v1"), pl.mean("v3"))
    return sink(plan, output)


def top(path: str, types: dict[str, str], rows: int, output: str) -> tuple[float, str]:
    return sink(lambda: scan_csv(path, types).top_k(rows, by=["v3", "id6"], reverse=[False, True]), output)


def filtered(path: str, types: dict[str, str], condition: str, output: str) -> tuple[float, str]:
    return sink(lambda: scan_csv(path, types).filter(pl.sql_expr(condition)), output)


def wordcount(path: str, output: str) -> tuple[float, str]:
    """The generated text has single blanks between words, so the fastest split will do."""
    def plan() -> Any:
        lines = pl.scan_csv(path, has_header=False, separator="\t", quote_char=None,
                            schema={"word": pl.String})
        return lines.select(pl.col("word").str.split(" ").explode()).group_by("word").len()
    return sink(plan, output)
