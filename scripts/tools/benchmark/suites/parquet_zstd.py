"""The questions from Parquet that Polars wrote with zstd."""
from tools.benchmark import parquet_tables, tables
from tools.benchmark.queries import questions

CASES = questions(parquet_tables.converted("table", tables.csv(), "zstd"))
