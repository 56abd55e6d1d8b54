"""fanin reads what pyarrow, Polars and DuckDB write, and they read what fanin writes."""
import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

from parquet import examples
from parquet.writers import WRITERS, write_and_read
from program.parquet_cells import assert_printed
from program.resident_memory import within_limit, within_needed_limit


@pytest.fixture(scope="module")
def columns():
    return examples.columns(5000)


@pytest.mark.parametrize("writer", WRITERS)
def test_every_column_is_pyarrows_reading(fanin, tmp_path, columns, writer):
    expected = examples.printed_table(write_and_read(writer, columns, tmp_path / "in.parquet"))
    assert_printed(fanin("select", "in.parquet").rows(), expected)


@pytest.mark.parametrize("writer", ["pyarrow", "pyarrow-fallback", "polars-pages", "duckdb-2"])
def test_groups_of_encoded_columns(fanin, tmp_path, columns, writer):
    table = write_and_read(writer, columns, tmp_path / "in.parquet")
    for key in ["bool", "int8", "uint64", "name", "date", "decimal_18_2"]:
        groups = table.group_by(key).aggregate([([], "count_all"), ("int32", "sum")])
        expected = examples.printed_table(groups.select([key, "count_all", "int32_sum"]))
        rows = fanin("groupby", "in.parquet", "--by", key, "--agg", "count", "--agg", "sum:int32").rows()
        cells = ([cell or "" for cell in column] for column in expected.values())
        assert sorted(map(tuple, rows[1:])) == sorted(zip(*cells))


READERS = {"pyarrow": lambda path: pq.read_table(path, page_checksum_verification=True),
           "polars": lambda path: pl.read_parquet(path).to_arrow(),
           "duckdb": lambda path: pa.table(duckdb.sql(f"FROM '{path}'"))}


@pytest.mark.parametrize("reader", READERS)
def test_results_read_as_their_input_did(fanin, tmp_path, columns, reader):
    pq.write_table(pa.table(columns), tmp_path / "in.parquet", row_group_size=700)
    assert fanin("select", "in.parquet", "-o", "out.parquet", "--partitions", 7, ranks=3).status == 0
    result = READERS[reader](tmp_path / "out.parquet")
    assert examples.printed_table(result) == examples.printed_table(pa.table(columns))
    for name in ["date", "uint64", "float32", "decimal_38_18"]:
        assert result[name].type == columns[name].type
    assert pa.types.is_timestamp(result["ms"].type) and result["us_utc"].type.tz


def test_statistics_of_results(fanin, tmp_path, columns):
    pq.write_table(pa.table(columns), tmp_path / "in.parquet")
    names = ["int64", "uint64", "float32", "float64", "word", "date", "decimal_38_18"]
    assert fanin("select", "in.parquet", "--columns", ",".join(names), "-o", "out.parquet").status == 0
    file = pq.ParquetFile(tmp_path / "out.parquet")
    for place, column in enumerate(file.read().columns):
        stored = file.metadata.row_group(0).column(place).statistics
        assert {"min": stored.min, "max": stored.max} == pc.min_max(column).as_py()
        assert stored.null_count == column.null_count


@pytest.mark.parametrize("options", [{}, {"use_dictionary": False, "data_page_version": "2.0"}])
def test_ranks_share_one_long_row_group(fanin, tmp_path, options):
    rows = np.arange(700_000)
    pairs = pa.FixedSizeListArray.from_arrays(np.repeat(rows, 2), 2)
    table = pa.table({"row": rows, "key": pa.array(rows // 3 % 1000, mask=rows % 7 == 0), "pair": pairs})
    pq.write_table(table, tmp_path / "in.parquet", row_group_size=len(rows), **options)
    assert fanin("select", "in.parquet", "--let", "n=row()", "-o", "out.parquet", ranks=3).status == 0
    result = pq.read_table(tmp_path / "out.parquet")
    assert result["key"].equals(table["key"])
    assert pq.read_metadata(tmp_path / "out.parquet").num_row_groups == 3
    assert all(np.array_equal(result[name], rows) for name in ["row", "n", "pair[0]", "pair[1]"])


def test_a_folder_of_parts_is_one_table(fanin, tmp_path):
    rows = np.arange(5000)
    table = pa.table({"row": rows, "late": pa.array(rows / 2, mask=rows < 4000)})
    pq.write_table(table, tmp_path / "in.parquet", row_group_size=500)
    for folder in ["out.parquet/", "out.csv.gz/"]:
        assert fanin("select", "in.parquet", "--partitions", 10, "-o", folder, ranks=3).status == 0
    assert len(list((tmp_path / "out.parquet").glob("part-*"))) == 3
    expected = table.to_pydict()
    assert pq.read_table(tmp_path / "out.parquet").to_pydict() == expected
    assert pl.read_parquet(tmp_path / "out.parquet/*.parquet").to_dict(as_series=False) == expected
    for pattern in ["out.parquet/*.parquet", "out.csv.gz/*.csv.gz"]:
        assert duckdb.sql(f"from '{tmp_path / pattern}'").fetchall() == list(zip(*expected.values()))


def test_partitioned_folders(fanin, tmp_path):
    table = pa.table({"place": ["a/b", "50%", "x=y z+ü", None], "year": [2025, 2026, 2026, -1],
                      "n": [1, 2, 3, 4]})
    pq.write_to_dataset(table, tmp_path / "pyarrow", ["place", "year"])
    pl.from_arrow(table).write_parquet(tmp_path / "polars", partition_by=["place", "year"])
    duckdb.from_arrow(table).write_parquet(str(tmp_path / "duckdb"), partition_by=["place", "year"])
    for folder in ["pyarrow", "polars", "duckdb"]:
        rows = fanin("select", folder, "--columns", "place,year,n", "--order-by", "n").rows()
        assert_printed(rows, examples.printed_table(table))


def test_memory_is_bounded_by_pages_and_not_by_row_groups(fanin, tmp_path):
    rows = np.arange(12_000_000)
    pq.write_table(pa.table({"a": rows}), tmp_path / "in.parquet", row_group_size=len(rows),
                   compression="none")
    assert within_limit(fanin, "select", "in.parquet", "-o", "out.parquet", budget=4).status == 0
    assert np.array_equal(pq.read_table(tmp_path / "out.parquet")["a"], rows)


def test_many_columns_are_refused_with_a_budget_that_holds_them(fanin, tmp_path):
    table = pa.table({f"c{i}": np.arange(3000) * i for i in range(1000)})
    pq.write_table(table, tmp_path / "in.parquet")
    budget, _ = within_needed_limit(fanin, "select", "in.parquet", "-o", "out.parquet", budget=64)
    assert budget > 64 and pq.read_table(tmp_path / "out.parquet").equals(table)


def test_a_giant_page_is_refused_with_a_budget_that_holds_it(fanin, tmp_path):
    pq.write_table(pa.table({"s": ["x" * 90_000_000]}), tmp_path / "in.parquet", use_dictionary=False)
    budget, result = within_needed_limit(fanin, "groupby", "in.parquet", "--agg", "sum:length(s)", budget=4)
    assert budget > 4 and result.rows()[1] == ["90000000"]
