"""The SQL that the peers have in common."""
from typing import Any

AGGREGATES = {
    "count": "count(*)", "sum": "sum({0})", "mean": "avg({0})", "min": "min({0})", "max": "max({0})",
    "std": "stddev_samp({0})", "var": "var_samp({0})", "median": "median({0})", "corr": "corr({0}, {1})",
    "count_distinct": "count(DISTINCT {0})",
}


def literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def grouped(source: str, query: dict[str, Any], dialect: dict[str, str]) -> str:
    """`dialect` has the aggregates that a peer spells in its own way."""
    lets = "".join(f", {expression} AS {name}" for name, expression in query["lets"].items())
    aggregates = [(AGGREGATES | dialect)[function].format(*columns)
                  for function, *columns in (text.split(":") for text in query["aggregates"].split())]
    return (f"SELECT {query['by']}, {', '.join(aggregates)} FROM (SELECT *{lets} FROM {source}) "
            f"WHERE {query['where'] or 'true'} GROUP BY {query['by']}")
