"""DuckDB, from file to file."""
import os
import time
from pathlib import Path
from typing import Any, Optional

import duckdb

from tools.benchmark.peers import codec_of
from tools.benchmark.peers.sql import grouped, literal

DIALECT = {"top": "max({0}, {1})[1], max({0}, {1})[2]"}


def connect(memory_bytes: Optional[int] = None) -> Any:
    limit = {"memory_limit": f"{memory_bytes}B"} if memory_bytes else {}
    connection = duckdb.connect(config={"threads": os.environ["PEER_THREADS"], **limit,
                                        "preserve_insertion_order": False,
                                        "temp_directory": os.environ["PEER_SCRATCH"] + "/duckdb"})
    connection.execute("SET enable_progress_bar = false")
    return connection


def copy(select: str, output: str, memory_bytes: Optional[int] = None) -> tuple[float, str]:
    """Writes what `select` gives, as CSV or Parquet."""
    connection = connect(memory_bytes)
    Path(output).unlink(missing_ok=True)
    form = f"FORMAT parquet, COMPRESSION {codec_of(output)}" if output.endswith(".parquet") else "FORMAT csv"
    start = time.perf_counter()
    connection.execute(f"COPY ({select}) TO {literal(output)} ({form})")
    return time.perf_counter() - start, output


def read_csv(path: str, types: dict[str, str], options: str = "") -> str:
    return f"read_csv({literal(path)}, auto_detect=false, header=true, quote='\"', escape='\"', " \
        f"columns={types}{options})"


def groupby(path: str, types: dict[str, str], query: dict[str, Any], output: str,
            memory_bytes: Optional[int] = None) -> tuple[float, str]:
    # The reader's default buffers, of 32 MB each, would take most of a small limit.
    buffers = ", buffer_size=2097152, max_line_size=65536" if memory_bytes else ""
    source = f"read_parquet({literal(path)})" if path.endswith(".parquet") else read_csv(path, types, buffers)
    return copy(grouped(source, query, DIALECT), output, memory_bytes)


def join(left: str, left_types: dict[str, str], right: str, right_types: dict[str, str], key: str, how: str,
         columns: list[str], output: str) -> tuple[float, str]:
    """The right table's columns start with "y."."""
    listed = ", ".join(f'{name if "." in name else "x." + name} AS "{name}"' for name in columns)
    return copy(f"SELECT {listed} FROM {read_csv(left, left_types)} AS x {how} JOIN "
                f"{read_csv(right, right_types)} AS y ON x.{key} = y.{key}", output)


def lookup(path: str, types: dict[str, str], regions: str, output: str) -> tuple[float, str]:
    other = read_csv(regions, {"id6": "BIGINT", "region": "VARCHAR"})
    return copy(f"SELECT region, sum(v1), avg(v3) FROM {read_csv(path, types)} JOIN {other} USING (id6) "
                "GROUP BY region", output)


def top(path: str, types: dict[str, str], rows: int, output: str) -> tuple[float, str]:
    return copy(f"SELECT * FROM {read_csv(path, types)} ORDER BY v3 DESC, id6 LIMIT {rows}", output)


def filtered(path: str, types: dict[str, str], condition: str, output: str) -> tuple[float, str]:
    return copy(f"SELECT * FROM {read_csv(path, types)} WHERE {condition}", output)


def wordcount(path: str, output: str) -> tuple[float, str]:
    """The generated text has single blanks between words, so the fastest split will do."""
    lines = f"read_csv({literal(path)}, auto_detect=false, header=false, delim='\t', quote='', escape='', " \
            "columns={'line': 'VARCHAR'})"
    return copy(f"SELECT word, count(*) FROM (SELECT unnest(string_split(line, ' ')) AS word FROM {lines}) "
                "GROUP BY word", output)
