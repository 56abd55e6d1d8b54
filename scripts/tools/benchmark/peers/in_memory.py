"""A group-by from a table in memory to a result in memory. Each contender first runs it on a few rows."""
import time
from typing import Any, Callable, Optional

import polars as pl

from tools.benchmark.peers import polars_files
from tools.benchmark.peers.sql import grouped, literal

Outcome = tuple[float, list[float]]
WARM_UP_ROWS = 100_000


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def digest(result: Any, query: dict[str, Any]) -> list[float]:
    """The number of groups, and each aggregate's sum with weights that depend on the keys."""
    keys = query["by"].split(",")
    weight = pl.struct(pl.col(key).cast(pl.Int64 if result.schema[key].is_integer() else pl.String)
                       for key in keys).hash() % 1000 + 1
    result = result.with_columns(weight=weight)
    values = result.drop(*keys, "weight").cast(pl.Float64).fill_nan(None)
    return [result.height, *((column * result["weight"]).sum() for column in values)]


def loaded(path: str, part: int = 0, parts: int = 1) -> Any:
    frame = pl.read_ipc(path, memory_map=False)
    first, end = (frame.height * share // parts for share in (part, part + 1))
    return frame[first:end].rechunk()


def with_fanin(path: str, query: dict[str, Any]) -> Optional[Outcome]:
    import fanin

    def aggregated(frame: Any) -> Any:
        return fanin.from_arrow(frame).group_by(query["by"], query["aggregates"].split()).to_arrow(local=True)

    frame = loaded(path, fanin.rank(), fanin.size())
    aggregated(frame.head(WARM_UP_ROWS))  # The ranks leave it together.
    seconds, result = timed(lambda: aggregated(frame))
    own = {"seconds": [seconds], "digest": [digest(pl.DataFrame(result), query)]}
    parts = fanin.from_arrays(own).to_numpy()
    return (parts["seconds"].max(), parts["digest"].sum(axis=0).tolist()) if fanin.rank() == 0 else None


def with_polars(path: str, query: dict[str, Any]) -> Outcome:
    """With the faster of its two engines."""
    frame = loaded(path)
    times = []
    for engine in ("in-memory", "streaming"):
        polars_files.grouped(frame.head(WARM_UP_ROWS).lazy(), query).collect(engine=engine)
        seconds, result = timed(lambda: polars_files.grouped(frame.lazy(), query).collect(engine=engine))
        times.append(seconds)
    return min(times), digest(result, query)


def with_duckdb(path: str, query: dict[str, Any]) -> Outcome:
    from tools.benchmark.peers.duckdb_files import DIALECT, connect
    connection = connect()
    connection.execute(f"ATTACH {literal(path)} AS stored (READ_ONLY); CREATE TABLE x AS FROM stored.x; "
                       f"CREATE TABLE few AS {grouped(f'(FROM x LIMIT {WARM_UP_ROWS})', query, DIALECT)}")
    seconds, _ = timed(lambda: connection.execute(f"CREATE TABLE result AS {grouped('x', query, DIALECT)}"))
    return seconds, digest(connection.sql("FROM result").pl(), query)
