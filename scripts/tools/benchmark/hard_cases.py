"""Group-bys on skewed ids, long strings and full-precision floats, which db-benchmark's table lacks."""
from tools.benchmark import tables
from tools.benchmark.contest import Case
from tools.benchmark.queries import Query, case


def skewed(limit: int) -> str:
    """SQL for an integer below `limit`. The lowest eighth of the range has half of the rows."""
    return f"floor(pow(uniform(1), 3) * {limit})::BIGINT"


VALUE = "(uniform(2) - 0.25) * 1000"
IDS = tables.computed("ids", {"id": f"(hash({skewed(800_000)}) >> 1)::BIGINT - {2**62}",
                              "site": tables.whole(3, 4000), "value": VALUE})
# The comma makes the writer quote each name.
NAME = f"left('Station, ' || sha256(({skewed(50_000)})::VARCHAR) || ' (surface)', " \
    f"30 + (hash({skewed(50_000)}) % 51)::INT)"
STRINGS = tables.computed("strings", {"name": NAME, "value": f"round({VALUE}, 3)"}, share=2)


def hard_cases(hdf5: bool) -> dict[str, Case]:
    """HDF5 pads the strings to 80 bytes, where Parquet has a dictionary. That case is not in the mean."""
    ids, strings = (tables.in_hdf5(source) if hdf5 else source for source in (IDS, STRINGS))
    return {
        "ids": case(ids, Query("id", "count sum:value var:value"), "by 8e5 skewed 63-bit ids", further=True),
        "strings": case(strings, Query("name", "mean:value max:value"), "by 5e4 long strings", further=True,
                        in_mean=not hdf5),
        "distinct": case(ids, Query("site", "count_distinct:id"), "those ids in 4,000 groups", further=True),
    }
