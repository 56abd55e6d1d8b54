"""Writes the files of the tests without pyarrow, and the fuzzer's seeds: `tests/parquet/run files`."""
import datetime
import decimal
import json
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from parquet import examples
from parquet.writers import WRITERS, write_and_read

FOLDER = Path(__file__).resolve().parents[1] / "data/parquet"
STORED = ["pyarrow-plain", "pyarrow-required", "pyarrow-delta", "pyarrow-split", "pyarrow-fallback",
          "pyarrow-int96", "polars", "duckdb-2"]
SEEDS = {"pyarrow-plain": "word decimal_76_40 vector", "pyarrow-required": "bool uint64",
         "pyarrow-delta": "bool int64 fixed", "pyarrow-split": "float16 decimal_15_6 pair",
         "pyarrow-bare": "word int8 matrix pair point uuid clock_us ms decimal_38_18",
         "pyarrow-bare-delta": "name int32 int64 fixed", "pyarrow-bare-split": "bytes float64",
         "pyarrow-fallback": "name", "pyarrow-int96": "ns"}


def write(name, columns, **options):
    pq.write_table(pa.table(columns), FOLDER / f"{name}.parquet", store_schema=False, **options)


def write_seeds(columns):
    """Each has one column, because the fuzzer is fastest on small files."""
    folder = FOLDER.parents[1] / "fuzz/parquet-seeds"
    folder.mkdir(exist_ok=True)
    for writer, names in SEEDS.items():
        for name in names.split():
            WRITERS[writer]({name: columns[name]}, folder / f"{writer}-{name}.parquet")


def main():
    FOLDER.mkdir(exist_ok=True)
    columns = examples.columns(24)
    write_seeds(examples.columns(16))
    expected = {}
    for name in STORED:
        expected[name] = examples.printed_table(write_and_read(name, columns, FOLDER / f"{name}.parquet"))
    # Each file is listed with the columns in which it differs from the first.
    first = expected[STORED[0]]
    changes = {name: {key: None if name != STORED[0] and first.get(key) == values else values
                      for key, values in table.items()} for name, table in expected.items()}
    (FOLDER.parent / "parquet.json").write_text(json.dumps(changes).replace("], ", "],\n") + "\n")

    start = datetime.datetime(2026, 1, 1)
    write("sorted", {"n": range(-20, 20), "x": pa.array([n / 10 for n in range(40)], pa.float32()),
                     "big": pa.array([2 ** 63 - 20 + n for n in range(40)], pa.uint64()),
                     "name": [f"n{n:02}" if n < 30 else f"ü{n}" for n in range(40)],
                     "price": pa.array([decimal.Decimal(n - 20) / 4 for n in range(40)], pa.decimal128(9, 2)),
                     "day": [start.date() + datetime.timedelta(n) for n in range(40)],
                     "time": [start + datetime.timedelta(hours=n) for n in range(40)]}, row_group_size=10)
    write("nested", {"id": [1, 2], "ragged": [[1], [2, 3]], "people": [[{"age": 3}], []],
                     "tags": pa.array([[("a", 1)], []], pa.map_(pa.string(), pa.int64())), "last": [5, 6]})
    write("late-ragged", {"v": [[1, 2], [3, 4], [5, 6, 7]]}, row_group_size=2)
    write("older", {"id": pa.array([1], pa.int32()), "T": pa.array([1500], pa.timestamp("ms")), "code": ["7"],
                    "note": pa.nulls(1), "sum": pa.array([decimal.Decimal("1.5")], pa.decimal128(5, 1))})
    write("newer", {"note": ["late"], "code": [7], "t": pa.array([2], pa.timestamp("us")), "id": [2 ** 40],
                    "extra": [0.5], "sum": pa.array([decimal.Decimal("1.5")], pa.decimal128(20, 3))})
    duckdb.execute("COPY (SELECT INTERVAL '14 months 3 days 4.5 seconds' AS span) "
                   f"TO '{FOLDER}/interval.parquet'")


if __name__ == "__main__":
    main()
