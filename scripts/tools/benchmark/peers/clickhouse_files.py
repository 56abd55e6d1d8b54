"""ClickHouse, from file to file."""
import os
import subprocess
from pathlib import Path
from typing import Any

from tools.benchmark.peers.sql import grouped, literal

# The tables have no missing values, and columns that are not Nullable are faster.
TYPES = {"VARCHAR": "String", "BIGINT": "Int64", "DOUBLE": "Float64"}
DIALECT = {
    "median": "quantileExactInclusive(0.5)({0})",
    "top": "-groupArraySorted({1})(-{0})[1], -arrayElementOrNull(groupArraySorted({1})(-{0}), 2)",
}


def copy(select: str, output: str) -> tuple[float, str]:
    threads = os.environ["PEER_THREADS"]
    settings = {"max_threads": threads, "max_parsing_threads": threads, "max_insert_threads": threads,
                "max_bytes_ratio_before_external_group_by": 0, "format_csv_null_representation": "''"}
    listed = ", ".join(f"{name} = {value}" for name, value in settings.items())
    Path(output).unlink(missing_ok=True)
    statement = f"SET {listed}; INSERT INTO FUNCTION file({literal(output)}, CSVWithNames) {select}"
    printed = subprocess.check_output(["node", Path(__file__).with_name("clickhouse.js"), statement])
    return float(printed), output


def groupby(path: str, types: dict[str, str], query: dict[str, Any], output: str) -> tuple[float, str]:
    form = "Parquet" if path.endswith(".parquet") else "CSVWithNames"
    columns = ", ".join(f"{name} {TYPES[kind]}" for name, kind in types.items())
    return copy(grouped(f"file({literal(path)}, {form}, {literal(columns)})", query, DIALECT), output)


def wordcount(path: str, output: str) -> tuple[float, str]:
    return copy(f"SELECT arrayJoin(splitByChar(' ', line)) AS word, count() "
                f"FROM file({literal(path)}, LineAsString) GROUP BY word", output)
