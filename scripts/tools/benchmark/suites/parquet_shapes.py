"""Other shapes, with all three reading the same Parquet."""
from tools.benchmark import parquet_tables, tables
from tools.benchmark.contest import Case
from tools.benchmark.queries import Query, case
from tools.benchmark.suites.shapes import (BY_KEY, DISTINCT, EXPRESSION, MANY_GROUPS, Q3, SOURCES,
                                           WIDE_QUERY, keyed)

RANK = "floor(pow(5000, uniform(1)))::BIGINT"
LONG_KEYS = keyed("long", f"'/projects/' || md5(({RANK})::VARCHAR) || '/runs/' || repeat('x', {RANK} % 50)")


def shape(name: str, writer: str, query: Query, note: str, ending: str = "csv") -> Case:
    source = (SOURCES | {"table": tables.csv(), "long": LONG_KEYS})[name]
    return case(parquet_tables.converted(name, source, writer), query, f"{note} ({writer})", ending)


CASES = {
    **{f"long_{writer}": shape("long", writer, BY_KEY, "5,000 skewed keys of 48 to 97 bytes")
       for writer in parquet_tables.WRITERS},
    **{f"sparse_{writer}": shape("sparse", writer, BY_KEY, "1e6 63-bit ids")
       for writer in parquet_tables.WRITERS},
    "zipf": shape("zipf", "snappy", BY_KEY, "1e6 skewed keys"),
    "stride": shape("stride", "zstd", BY_KEY, "1e5 multiples of 65,536"),
    "digits": shape("digits", "plain", BY_KEY, "floats of 17 digits"),
    "wide": shape("wide", "snappy", WIDE_QUERY, "200 columns"),
    "files": case(parquet_tables.small_files, Q3, "q3 from 1,000 files (pyarrow, snappy)"),
    "distinct": shape("table", "zstd", DISTINCT, "count_distinct"),
    "expression": shape("table", "plain", EXPRESSION, "three lets and a filter"),
    "to_parquet": shape("table", "snappy", MANY_GROUPS, "millions of rows to Parquet", "parquet"),
}
