"""The ways in which pyarrow, Polars and DuckDB write a table. Each is called with the columns and a path."""
import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq


def encoding_for(kind, split):
    if kind == "BOOLEAN":
        return "RLE"
    if kind == "BYTE_ARRAY":
        return "DELTA_LENGTH_BYTE_ARRAY" if split else "DELTA_BYTE_ARRAY"
    if split or kind in ("FLOAT", "DOUBLE"):
        return "BYTE_STREAM_SPLIT"
    return "DELTA_BYTE_ARRAY" if kind == "FIXED_LEN_BYTE_ARRAY" else "DELTA_BINARY_PACKED"


def with_pyarrow(split=None, required=False, without=(), **options):
    def write(columns, path):
        table = pa.table(columns)
        if required:
            full = {name: column.fill_null(column[0]) for name, column in columns.items()
                    if pa.types.is_primitive(column.type) and name not in ("nothing", "float16")}
            fields = [pa.field(name, column.type, False) for name, column in full.items()]
            table = pa.table(full, pa.schema(fields))
        table = table.select([name for name in table.column_names if name not in without])
        more = {}
        if split is not None:
            pq.write_table(table.slice(0, 0), path, **options)
            leaves = pq.ParquetFile(path).schema
            encodings = {leaf.path: encoding_for(leaf.physical_type, split) for leaf in leaves}
            more = {"use_dictionary": False, "column_encoding": encodings}
        pq.write_table(table, path, store_schema=False, **options, **more)
    return write


def for_others(columns):
    """Without the types that Polars or DuckDB lacks."""
    lacking = ["decimal_60_0", "decimal_76_40", "float16", "uuid", "nothing"]
    return pa.table({name: column for name, column in columns.items() if name not in lacking})


def with_polars(**options):
    return lambda columns, path: pl.from_arrow(for_others(columns)).write_parquet(path, **options)


def with_duckdb(options):
    def write(columns, path):
        connection = duckdb.connect(config={"threads": 1})
        connection.register("source", for_others(columns))
        connection.execute(f"COPY source TO '{path}' (FORMAT parquet, {options})")
    return write


SMALL_PAGES = {"data_page_size": 300, "write_batch_size": 17}
WRITERS = {
    "pyarrow": with_pyarrow(),
    "pyarrow-plain": with_pyarrow(compression="none", use_dictionary=False, write_page_checksum=True),
    "pyarrow-required": with_pyarrow(required=True, compression="lz4", write_statistics=False),
    "pyarrow-delta": with_pyarrow(split=False, compression="gzip", data_page_version="2.0"),
    "pyarrow-split": with_pyarrow(split=True, compression="brotli", store_decimal_as_integer=True),
    "pyarrow-fallback": with_pyarrow(compression="zstd", dictionary_pagesize_limit=100,
                                     data_page_version="2.0", write_page_index=True,
                                     write_page_checksum=True, **SMALL_PAGES),
    "pyarrow-bare": with_pyarrow(compression="none"),
    "pyarrow-bare-delta": with_pyarrow(split=False, compression="none", data_page_version="2.0"),
    "pyarrow-bare-split": with_pyarrow(split=True, compression="none"),
    "pyarrow-pages": with_pyarrow(row_group_size=2100, use_compliant_nested_type=False, **SMALL_PAGES),
    "pyarrow-int96": with_pyarrow(use_deprecated_int96_timestamps=True, without=["ms", "us_utc"]),
    "pyarrow-1.0": with_pyarrow(version="1.0", without=["ns"]),
    "polars": with_polars(),
    "polars-pages": with_polars(compression="uncompressed", row_group_size=2100, data_page_size=500),
    "polars-lz4": with_polars(compression="lz4", statistics=False),
    "duckdb": with_duckdb("COMPRESSION snappy"),
    "duckdb-2": with_duckdb("COMPRESSION zstd, PARQUET_VERSION v2, ROW_GROUP_SIZE 2048"),
    "duckdb-plain": with_duckdb("COMPRESSION gzip, DICTIONARY_SIZE_LIMIT 0"),
}


def write_and_read(writer, columns, path):
    """Gives pyarrow's reading. It refuses DuckDB's deltas of 33 bits, so it reads a twin of those."""
    WRITERS["duckdb" if writer == "duckdb-2" else writer](columns, path)
    table = pq.read_table(path)
    WRITERS[writer](columns, path)
    return table
