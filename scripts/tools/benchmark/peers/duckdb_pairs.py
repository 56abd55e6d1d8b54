"""DuckDB on a table in its own storage, in memory. The result is such a table too."""
import pyarrow

from tools.benchmark.peers import pairs as data
from tools.benchmark.peers.duckdb_files import connect

# The timed query, and the columns of its checksum.
JOBS = {
    "reduce": ("SELECT k, sum(v)::BIGINT AS v FROM pairs GROUP BY k", "*"),
    "group": ("SELECT k, list(v) AS v FROM pairs GROUP BY k", "k, len(v), list_sum(v)::BIGINT"),
    "join": ("SELECT k, v, w FROM pairs JOIN others USING (k)", "*"),
    "sort": ("SELECT * FROM pairs ORDER BY k", "k, v, row_number() OVER (ORDER BY rowid) - 1"),
    "distinct": ("SELECT DISTINCT k FROM pairs", "*"),
    "strings": ("SELECT k, sum(v)::BIGINT AS v FROM pairs GROUP BY k", "k[5:]::BIGINT, v"),
    "serialized": ("SELECT k, count(*), sum(v)::BIGINT, min(v), max(v) FROM pairs GROUP BY k", "*"),
}


def run(job: str, pairs: int, keys: int) -> tuple[float, list[int]]:
    connection = connect()
    connection.register("given", pyarrow.table(data.random_pairs(pairs, keys, job == "strings")))
    key = "'user' || k" if job == "strings" else "k"
    connection.execute(f"CREATE TABLE pairs AS SELECT {key} AS k, v FROM given")
    connection.register("given", pyarrow.table(data.each_key(keys if job == "join" else 0)))
    connection.execute("CREATE TABLE others AS FROM given")

    select, summary = JOBS[job]
    names = iter(("first", "second", "result"))
    seconds, _ = data.median_of_three(lambda: connection.execute(f"CREATE TABLE {next(names)} AS {select}"))
    return seconds, data.checksum(*connection.execute(f"SELECT {summary} FROM result").fetchnumpy().values())
