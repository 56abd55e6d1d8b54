"""Polars on a frame in memory, with whichever of its two engines is faster."""
import polars as pl

from tools.benchmark.peers import pairs as data


def run(job: str, pairs: int, keys: int) -> tuple[float, list[int]]:
    table = pl.DataFrame(data.random_pairs(pairs, keys, job == "strings"))
    if job == "strings":
        table = table.with_columns(k="user" + pl.col("k").cast(pl.String))
    frame, others = table.lazy(), pl.LazyFrame(data.each_key(keys if job == "join" else 0))
    k, v = pl.col("k"), pl.col("v")
    # The timed query, and the columns of its checksum.
    query, summary = {
        "reduce": (frame.group_by("k").sum(), [pl.all()]),
        "group": (frame.group_by("k").all(), [k, v.list.len().alias("length"), v.list.sum()]),
        "join": (frame.join(others, on="k"), [pl.all()]),
        "sort": (frame.sort("k"), [k, v, pl.int_range(pl.len())]),
        "distinct": (frame.select("k").unique(), [pl.all()]),
        "strings": (frame.group_by("k").sum(), [k.str.slice(4).cast(pl.Int64), v]),
        "serialized": (frame.group_by("k").agg(pl.len(), a=v.sum(), b=v.min(), c=v.max()), [pl.all()]),
    }[job]
    seconds, result = data.median_of_three(lambda: query.collect(engine="streaming"),
                                           lambda: query.collect(engine="in-memory"))
    return seconds, data.checksum(*(column.to_numpy() for column in result.select(summary)))
