"""Other shapes of input, query and result."""
from tools.benchmark import tables
from tools.benchmark.queries import QUESTIONS, Query, case
from tools.benchmark.tables import whole

BY_KEY = Query("key", "sum:value count")
Q3 = QUESTIONS["q3"]


def keyed(name: str, key: str, value: str = whole(2, 1000)) -> tables.Source:
    return tables.computed(name, {"key": key, "value": value})


WIDE = {"key": whole(0, 1000), **{f"c{column}": whole(column, 100_000) for column in range(1, 200)}}

SOURCES = {
    "zipf": keyed("zipf", "'k' || floor(pow(1e6, uniform(1)))::BIGINT"),
    "sparse": keyed("sparse", f"(hash({whole(1, 1_000_000)}) >> 1)::BIGINT"),
    "stride": keyed("stride", f"{whole(1, 100_000)} * 65536"),
    "digits": keyed("digits", whole(1, 1000), "uniform(2) * 1000"),
    "wide": tables.computed("wide", WIDE, share=20),
}
WIDE_QUERY = Query("key", "sum:c100 max:c199")
DISTINCT = Query("id4", "count_distinct:id6")
EXPRESSION = Query("part", "sum:total mean:root", where="v3>20 and id5<=80",
                   lets={"part": "id6%1000", "total": "v1*v3+v2", "root": "sqrt(v3)"})
MANY_GROUPS = Query("id4,id6", "sum:v3 count")

CASES = {
    "zipf": case(SOURCES["zipf"], BY_KEY, "1e6 skewed keys"),
    "sparse": case(SOURCES["sparse"], BY_KEY, "1e6 63-bit ids"),
    "stride": case(SOURCES["stride"], BY_KEY, "1e5 multiples of 65,536"),
    "digits": case(SOURCES["digits"], BY_KEY, "floats of 17 digits"),
    "wide": case(SOURCES["wide"], WIDE_QUERY, "200 columns"),
    "files": case(tables.small_files, Q3, "q3 from 10,000 files"),
    "gzip": case(tables.gzipped, Q3, "q3 from one gzip file"),
    "chunked": case(tables.chunked_hdf5(compressed=False), Q3, "q3 from chunked HDF5, against Parquet"),
    "compressed": case(tables.chunked_hdf5(compressed=True), Q3, "q3 from HDF5 and Parquet with gzip"),
    "distinct": case(tables.csv(), DISTINCT, "count_distinct"),
    "expression": case(tables.csv(), EXPRESSION, "three lets and a filter"),
    "to_csv": case(tables.csv(), MANY_GROUPS, "millions of rows to CSV"),
    "to_hdf5": case(tables.csv(), MANY_GROUPS, "to HDF5, against Parquet", "h5"),
}
