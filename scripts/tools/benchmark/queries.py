"""Group-by queries, each stated once for all contenders."""
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Optional

from tools.benchmark import answers
from tools.benchmark.bench import Bench
from tools.benchmark.contest import Case, Contender, Contest
from tools.benchmark.further_peers import further_peers
from tools.benchmark.tables import Source, Table


@dataclass(frozen=True)
class Query:
    by: str
    aggregates: str  # As for --agg, with blanks between. `top` comes last, and takes two values.
    lets: dict[str, str] = field(default_factory=dict)  # In the syntax that fanin and SQL share.
    where: str = ""

    def arguments(self, table: Table) -> list[object]:
        options = [*(("--agg", aggregate) for aggregate in self.aggregates.split()),
                   *(("--let", f"{name}={expression}") for name, expression in self.lets.items()),
                   *([("--where", self.where)] if self.where else [])]
        return ["groupby", table.ours, "--by", self.by, *(word for option in options for word in option)]

    def peer(self, bench: Bench, name: str, table: Table, ending: str = "csv", **more: int) -> Contender:
        return bench.peer(name, f"{name.lower()}_files.groupby", path=table.theirs, types=table.types,
                          query=asdict(self), output=bench.work / f"{name}.{ending}", whole_counts=True,
                          **more)

    def difference(self, ours: Path, theirs: Path) -> Optional[str]:
        keys = len(self.by.split(","))
        sums = [place for place, name in enumerate(self.aggregates.split(), keys) if name.startswith("sum:")]
        return answers.difference(ours, theirs, keys, sums)


QUESTIONS = {
    "q1": Query("id1", "sum:v1"),
    "q2": Query("id1,id2", "sum:v1"),
    "q3": Query("id3", "sum:v1 mean:v3"),
    "q4": Query("id4", "mean:v1 mean:v2 mean:v3"),
    "q5": Query("id6", "sum:v1 sum:v2 sum:v3"),
    "q6": Query("id4,id5", "median:v3 std:v3"),
    "q7": Query("id3", "max:v1 min:v2"),
    "q8": Query("id6", "top:v3:2"),
    "q9": Query("id2,id4", "corr:v1:v2"),
    "q10": Query("id1,id2,id3,id4,id5,id6", "sum:v3 count"),
}


def case(source: Source, query: Query, note: str = "", ending: str = "csv", further: bool = False,
         in_mean: bool = True) -> Case:
    """fanin against DuckDB and Polars, which write plain Parquet where fanin writes HDF5.

    `further` adds ClickHouse and DataFusion.
    """
    def contest(bench: Bench) -> Contest:
        table = source(bench)
        theirs = {"h5": "parquet", "parquet": "snappy.parquet"}.get(ending, ending)
        peers = [query.peer(bench, name, table, theirs) for name in ("DuckDB", "Polars")]
        if further:
            peers += further_peers(bench, "groupby", path=table.theirs, types=table.types,
                                   query=asdict(query))
        endings = {f".{ending}", table.ours.suffix, table.theirs.suffix if table.ours.is_dir() else ""}
        fanin = bench.fanin(*query.arguments(table), ending=ending, hdf5=".h5" in endings,
                            parquet=".parquet" in endings)
        return Contest([fanin, *peers], query.difference, note, in_mean=in_mean)
    return contest


def questions(source: Source, further: bool = False) -> dict[str, Case]:
    return {name: case(source, query, further=further) for name, query in QUESTIONS.items()}
