"""DataFusion, from file to file."""
import os
import time
from pathlib import Path
from typing import Any

import datafusion

from tools.benchmark.peers.sql import grouped, literal


def copy(table: str, select: str, output: str) -> tuple[float, str]:
    """`table` defines the table x, which `select` reads."""
    config = datafusion.SessionConfig().with_target_partitions(int(os.environ["PEER_THREADS"]))
    context = datafusion.SessionContext(config.with_repartition_file_scans(True))
    Path(output).unlink(missing_ok=True)
    start = time.perf_counter()
    context.sql(f"CREATE EXTERNAL TABLE x {table}")
    context.sql(select).write_csv(output, with_header=True)
    return time.perf_counter() - start, output


def top_two(keys: str, column: str) -> str:
    """DataFusion has no such aggregate, so it numbers each group's rows."""
    place = f"row_number() OVER (PARTITION BY {keys} ORDER BY {column} DESC) AS place"
    return (f"SELECT {keys}, max({column}), max(CASE WHEN place = 2 THEN {column} END) "
            f"FROM (SELECT {keys}, {column}, {place} FROM x) WHERE place <= 2 GROUP BY {keys}")


def groupby(path: str, types: dict[str, str], query: dict[str, Any], output: str) -> tuple[float, str]:
    columns = ", ".join(f"{name} {kind}" for name, kind in types.items())
    table = f"STORED AS PARQUET LOCATION {literal(path)}" if path.endswith(".parquet") else \
        f"({columns}) STORED AS CSV LOCATION {literal(path)} OPTIONS ('format.has_header' 'true')"
    function, *arguments = query["aggregates"].split(":")
    select = top_two(query["by"], arguments[0]) if function == "top" else grouped("x", query, {})
    return copy(table, select, output)


def wordcount(path: str, output: str) -> tuple[float, str]:
    return copy(f"(line VARCHAR) STORED AS CSV LOCATION {literal(path)} "
                "OPTIONS ('format.has_header' 'false', 'format.delimiter' '\t')",
                "SELECT word, count(*) FROM (SELECT unnest(string_to_array(line, ' ')) AS word FROM x) "
                "GROUP BY word", output)
