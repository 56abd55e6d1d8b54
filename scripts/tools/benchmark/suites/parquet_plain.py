"""The questions from uncompressed Parquet that pyarrow wrote."""
from tools.benchmark import parquet_tables, tables
from tools.benchmark.queries import questions

CASES = questions(parquet_tables.converted("table", tables.csv(), "plain"))
