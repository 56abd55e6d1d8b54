"""What goes in as arrays, and what comes out."""
import datetime
import gc
import weakref

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import fanin
from conftest import WORLD, share, table_of

ROWS = 2500  # Several batches.


@pytest.mark.parametrize("dtype", "i1 i2 i4 i8 u1 u2 u4 u8 f4 f8".split())
def test_numbers_keep_their_type_and_their_ends(dtype):
    limits = np.finfo(dtype) if dtype[0] == "f" else np.iinfo(dtype)
    values = np.resize(np.array([limits.min, 0, 1, limits.max, 7], dtype), ROWS)
    got = table_of(plain=values, reversed=values[::-1], swapped=values.astype(">" + dtype)).to_numpy()
    for name, expected in (("plain", values), ("reversed", values[::-1]), ("swapped", values)):
        assert got[name].dtype == dtype and got[name].tolist() == expected.tolist()


def test_other_layouts():
    matrix = np.arange(3.0 * ROWS).reshape(ROWS, 3)
    got = table_of(c=matrix, f=np.asfortranarray(matrix), same=np.broadcast_to(4, ROWS),
                   flag=matrix[:, 0] < 2, half=np.full(ROWS, 1.5, "f2")).to_numpy()
    assert_array_equal(got["c"], matrix)
    assert_array_equal(got["f[1]"], matrix[:, 1])
    assert (got["same"].sum(), got["flag"].sum(), got["half"].sum()) == (4 * ROWS, 1, 1.5 * ROWS)
    with pytest.raises(KeyError, match="there are 'c.0.'"):
        got["absent"]

    records = np.zeros(ROWS, [("tag", "S3"), ("pos", "f4", 2), ("id", "i8")])  # Its members are not aligned.
    records["tag"], records["pos"], records["id"] = b"ab ", [1, 2], np.arange(ROWS)
    got = fanin.from_arrays(share(records)).group_by("tag", ["sum:pos", "max:id"]).to_numpy()
    assert {name: values.tolist() for name, values in got.items()} == {
        "tag": ["ab "], "sum_pos[0]": [ROWS], "sum_pos[1]": [2 * ROWS], "max_id": [ROWS - 1]}


def test_arrays_are_read_anew_and_kept_alive():
    values = np.ones(10)
    alive = weakref.ref(values)
    total = fanin.from_arrays({"x": values}).group_by([], "s=sum:x").let("k=1")
    total = fanin.from_arrays({"k": [1]}).join(total, "k")
    values *= 2
    del values
    gc.collect()
    assert total.to_numpy()["s"].tolist() == [20 * WORLD.size] * WORLD.size
    del total
    assert alive() is None


@pytest.mark.parametrize("form", [list, np.array, lambda texts: np.array(texts, object), pd.Categorical,
                                  lambda texts: pd.array(texts, "string"),
                                  lambda texts: np.char.encode(texts, "utf-8")])
def test_text(form):
    texts = ["a", "", "żółć €𝄞", "long " * 20, "z\0b", "NA"] * 500
    assert table_of(s=form(texts)).to_numpy()["s"].tolist() == [text or None for text in texts]


def test_bytes_that_are_not_utf8_pass_both_ways(text_table):
    names = text_table(b"name,x\nM\xfcller,1\n").to_numpy()["name"]
    assert names[0].encode(errors="surrogateescape") == b"M\xfcller"
    assert table_of(a=names, b=names.astype("U")).where("a==b").to_numpy()["b"].tolist() == names.tolist()


def test_missing_values():
    big = 2**62 + 1
    table = table_of(masked=np.ma.masked_equal([big, -1, 3], -1), nullable=pd.array([big, None, 3], "Int64"),
                     listed=[big, None, 3], real=np.array([1.5, np.nan, 2]), text=["a", np.nan, pd.NA],
                     category=pd.Categorical([10, None, 10]),
                     pair=np.ma.masked_equal([[1, 0], [0, 2], [3, 4]], 0))
    got = table.to_numpy()
    for name in ("masked", "nullable", "listed"):
        assert got[name].dtype == "i8" and got[name].tolist() == [big, None, 3]
    assert got["text"].tolist() == ["a", None, None] and got["category"].tolist() == [10, None, 10]
    assert got["pair"].tolist() == [[1, None], [None, 2], [3, 4]]
    assert type(got["real"]) is np.ndarray and np.isnan(got["real"]).tolist() == [False, True, False]
    frame = table.to_pandas()
    assert frame["masked"].dtype == "Int64" and frame["masked"][0] == big
    assert frame.isna().sum().tolist() == [1, 1, 1, 1, 2, 1, 1, 1]


def test_sums_beyond_64_bits_are_exact():
    table = table_of(k=[1, 1, 2, 2, 3], x=[2**63 - 1, 2**63 - 1, -2**63, -2**63, None])
    sums = table.group_by("k", "s=sum:x", sort=True)
    assert sums.to_numpy()["s"].tolist()[:2] == [2**64 - 2, -2**64]
    assert sums.where("k==1").to_numpy()["s"].dtype == "u8"
    assert sums.to_numpy(local=True)["s"].dtype == object
    with pytest.raises(fanin.Error, match="a float would round"):
        table.select("y=if(k==1,x,0.5)").to_numpy()


@pytest.mark.parametrize("unit", ["D", "h", "s", "ms", "us", "ns"])
def test_times(unit, folder):
    times = np.array(["1969-12-31T23:59:59.123456789", "NaT", "2024-02-29T12"], f"M8[{unit}]")
    table = table_of(t=times)
    assert_array_equal(table.to_numpy()["t"], times)
    assert table.to_numpy()["t"].dtype == (times.dtype if unit != "h" else "M8[s]")
    assert table.where('t>"2000-01-01"').count() == 1
    assert table.select("y=year(t)").to_numpy()["y"].tolist() == [1969, None, 2024]
    assert table.group_by([], "t=max:t").to_pandas()["t"][0] == pd.Timestamp(times[2])
    assert pd.isna(table.to_xarray()["t"].values).tolist() == [False, True, False]
    table.save(folder / "times.parquet")
    assert_array_equal(fanin.read(folder / "times.parquet").to_numpy()["t"], times)


def test_zones_objects_and_durations():
    zoned = pd.Series(pd.to_datetime(["2024-01-01T00:30", None]).tz_localize("Europe/Paris"))
    got = table_of(zoned=zoned, dates=[datetime.date(2024, 5, 6), None], stamps=list(zoned)).to_numpy()
    for name in ("zoned", "stamps"):
        assert_array_equal(got[name], np.array(["2023-12-31T23:30", "NaT"], "M8[m]"))
    assert table_of(t=zoned).to_pandas()["t"][0] == zoned[0]
    assert got["dates"].tolist() == [datetime.date(2024, 5, 6), None]
    total = table_of(d=np.array([1, "NaT", 2], "m8[h]")).group_by([], "d=sum:d").to_numpy()["d"]
    assert total.tolist() == [datetime.timedelta(hours=3)]


def test_times_of_cf_and_units():
    def table(calendar, origin="2000-01-01"):
        return fanin.from_arrays({"t": share(np.array([0.5, 59])), "m": share(np.ones(2))},
                                 units={"t": f"days since {origin}", "m": "kg"}, calendars={"t": calendar})

    assert_array_equal(table("standard").to_numpy()["t"], np.array(["2000-01-01T12", "2000-02-29"], "M8[h]"))
    assert table("standard").to_numpy(decode_times=False)["t"].tolist() == [0.5, 59]
    assert table("standard", "1500-01-01").to_numpy()["t"].tolist() == [0.5, 59]
    assert table("noleap").to_pandas().attrs == {"units": {"t": "days since 2000-01-01", "m": "kg"},
                                                 "calendars": {"t": "noleap"}}
    assert table("noleap").to_xarray()["t"].values[1].isoformat() == "2000-03-01T00:00:00"
    assert table("noleap").schema()[1] == fanin.Column("m", "float64", "kg", "", ())


def test_cells_become_numbers_where_nothing_is_lost(text_table):
    table = text_table("whole,real,gaps,code,word,huge\n" + "1,1.50,NA,7,NA,0.5\n" * 3000
                       + "2,2,3,007,x,9007199254740993\n", partitions=5)
    for local in (False, True):
        assert "".join(values.dtype.kind for values in table.to_numpy(local=local).values()) == "ifiOOO"
    got = table.to_numpy()
    assert [values.tolist()[0] for values in got.values()] == [1, 1.5, None, "7", "NA", "0.5"]
    table = text_table("x;y\n1,5;-9\n2;3\n", decimal_comma=True, missing="-9")
    assert table.to_pandas().sum().tolist() == [3.5, 3]


@pytest.mark.parametrize("keys, expected", [("9 10 1.50 NA", [None, 1.5, 9, 10]),
                                            ("1 1.0 2", ["1", "1.0", "2"]),
                                            ("1 NA null", ["1", "NA", "null"]), ("0 -0", ["-0", "0"])])
def test_two_groups_never_get_one_key(text_table, keys, expected):
    groups = text_table("key,x\n" + "".join(f"{key},1\n" for key in keys.split())).group_by("key")
    for got in (groups.to_numpy()["key"].tolist(),
                sum(WORLD.allgather(groups.to_numpy(local=True)["key"].tolist()), [])):
        assert {key if key == key else None for key in got} == set(expected) and len(got) == len(expected)


def test_ranks_may_differ_in_their_types():
    first = WORLD.rank == 0
    table = fanin.from_arrays({"k": np.array(["a"] if first else []), "x": np.array([3] if first else [])})
    assert table.to_pandas().to_dict("list") == {"k": ["a"], "x": [3]}
    mixed = fanin.from_arrays({"x": np.array([1], "i1") if first else np.array([0.5])})
    assert mixed.group_by([], "s=sum:x").to_numpy()["s"] == 1 + (WORLD.size - 1) / 2
    if WORLD.size > 1:
        with pytest.raises(fanin.Error, match='"x" has another type.* on rank 1 than on rank 0'):
            fanin.from_arrays({"x": ["a"] if first else [1]}).count()


def test_no_rows():
    empty = table_of(k=["a"], x=np.ones(1, "i4")).where("x>1")
    assert {name: (len(values), values.dtype) for name, values in empty.to_numpy().items()} == {
        "k": (0, object), "x": (0, "i4")}
    assert empty.group_by("k").to_xarray().sizes == {"k": 0}


def test_arrow_streams_pass_from_table_to_table():
    table = fanin.from_arrays({"s": share(["a", None, "b" * 50]), "x": share([2**63 - 1, None, 2**63 - 1]),
                               "t": share(np.array([1, "NaT", 3], "M8[ms]")), "m": share(np.ones(3, "f4"))},
                              units={"m": "kg"})
    copy = fanin.from_arrow(table.arrow_stream(local=True))
    assert copy.schema() == table.schema()
    pd.testing.assert_frame_equal(copy.to_pandas(), table.to_pandas())
    wide = fanin.from_arrow(table.group_by([], "s=sum:x*-1"))  # Each rank gets the row.
    assert wide.to_numpy()["s"].tolist() == [2 - 2**64] * WORLD.size


@pytest.mark.parametrize("columns, message", [
    ({"z": np.ones(2, complex)}, "complex128"), ({"z": np.ones((2, 2, 2))}, "shape"), ({"z": 1.0}, "shape"),
    ({"z": [1, "a"]}, "int, str"), ({"z": [2**64]}, "64 bits"), ({}, "at least one column"),
    ([1, 2], "dict of arrays"), ({"a": [1], "b": [1, 2]}, '"a" has 1 rows, but "b" has 2')])
def test_bad_columns(columns, message):
    with pytest.raises(fanin.Error, match=message):
        fanin.from_arrays(columns).count()
