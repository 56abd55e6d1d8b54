"""These tests need pyarrow, Polars and DuckDB, which `run` installs."""
from program.conftest import built, fanin  # noqa: F401
