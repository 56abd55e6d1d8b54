"""The library on cached pairs of 64-bit integers (ten times --rows), against tables in memory."""
from typing import Optional

from tools.benchmark.bench import Bench
from tools.benchmark.contest import Case, Contest


def case(job: str, keys: Optional[int] = None, pairs_per_key: int = 1, share: int = 1) -> Case:
    def contest(bench: Bench) -> Contest:
        pairs = 10 * bench.rows // share
        drawn_from = keys or max(1, pairs // pairs_per_key)
        peers = [bench.peer(name, f"{name.lower()}_pairs.run", False, job=job, pairs=pairs, keys=drawn_from)
                 for name in ("DuckDB", "Polars")]
        return Contest([bench.compiled("fanin", "library", job, pairs, drawn_from), *peers],
                       note=f"{pairs:,} pairs, keys from {drawn_from:,}", runs_per_turn=3)
    return contest


CASES = {
    "reduce_100": case("reduce", 100),
    "reduce_1e4": case("reduce", 10_000),
    "reduce_1e6": case("reduce", 1_000_000),
    "reduce_all": case("reduce"),
    "group": case("group", pairs_per_key=100, share=2),
    "join": case("join", pairs_per_key=10, share=2),
    "sort": case("sort", share=2),
    "distinct": case("distinct", pairs_per_key=10, share=2),
    "strings": case("strings", pairs_per_key=50, share=2),
    "serialized": case("serialized", pairs_per_key=50, share=2),
}
