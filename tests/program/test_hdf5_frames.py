"""Tables that pandas, astropy and AnnData keep in HDF5."""
import datetime

import h5py
import numpy as np
import pandas as pd
import pytest
from astropy.table import MaskedColumn, Table

pytest_plugins = ["hdf5_fixtures"]
pytestmark = pytest.mark.filterwarnings("ignore:object name is not a valid Python identifier")

TIMES = pd.to_datetime(["2020-12-31 23:00", None, "2021-01-01 00:00"])


@pytest.mark.parametrize("options", [{}, {"data_columns": True}, {"nan_rep": "--", "complevel": 1}])
def test_pandas_columns(tmp_path, query, options):
    pd.DataFrame({
        "site": pd.Categorical(["birch", None, "alder"]), "size": pd.Categorical([2.5, 10, None]),
        "day": pd.Categorical(TIMES), "void": pd.Categorical([None] * 3), "t": TIMES,
        "wait": pd.to_timedelta([1, None, 2], "s").astype("timedelta64[ns]"), "name": ["x", None, "é"],
        "n": [1, 10, 100], "Δµ": [3, 4, 5], 7: [6, 7, 8],
    }).rename(columns=str).to_hdf(tmp_path / "in.h5", key="df", format="table", **options)
    assert query("in.h5 --table df --by site,name,void --agg sum:n --agg sum:size --agg sum:wait") == [
        ",,,10,10,", "alder,é,,100,,2000000000", "birch,x,,1,2.5,1000000000"]
    assert query("in.h5 --table df/table --let y=year(t) --let d=date(day) --by y,d --agg sum:Δµ") == [
        ",,4", "2020,2020-12-31,3", "2021,2021-01-01,5"]


def test_each_pandas_file_has_its_own_codes_and_blocks(tmp_path, query):
    pd.DataFrame({"site": pd.Categorical(["alder", "birch"]), "n": [1, 10], "m": 0}).to_hdf(
        tmp_path / "a.h5", key="df", format="table")
    pd.DataFrame({"m": 0, "n": [100, 1000], "site": pd.Categorical(["birch", "cedar"])}).to_hdf(
        tmp_path / "b.h5", key="df", format="table")
    pd.DataFrame({"site": ["alder"], "n": [5]}).to_hdf(tmp_path / "c.h5", key="df", format="table")
    assert query("a.h5 b.h5 c.h5 --table df --by site --agg sum:n", ranks=3) == [
        "alder,6", "birch,110", "cedar,1000"]


def test_many_categories(tmp_path, query):
    names = [f"name {i}" for i in range(3000)]
    pd.Series(pd.Categorical(names[::-1], names), name="k").to_hdf(
        tmp_path / "in.h5", key="s", format="table")
    assert sorted(query("in.h5 --table s --by k --agg sum:index")) == sorted(
        f"{name},{2999 - i}" for i, name in enumerate(names))


def test_pandas_time_index_and_units(tmp_path, query):
    pd.DataFrame({"n": [1, 10, 100]}, TIMES.rename("when")).to_hdf(
        tmp_path / "in.h5", key="df", format="table")
    for name in ("when", "index"):
        assert query(f"in.h5 --table df --let y=year({name}) --by y --agg sum:n") == [
            ",10", "2020,1", "2021,100"]
    with h5py.File(tmp_path / "in.h5", "a") as file:  # As pandas 2 writes other units.
        file["df/table"].attrs["index_kind"] = np.bytes_("datetime64[us]")
        file["df/table"]["index"] = TIMES.to_numpy().astype("datetime64[us]").view("i8")
    assert query("in.h5 --table df --let y=year(when) --by y --agg sum:n") == [",10", "2020,1", "2021,100"]


@pytest.mark.parametrize("zone, is_utc", [
    ("UTC", True), (datetime.timezone.utc, True), ("Europe/Berlin", False),
    (datetime.timezone(datetime.timedelta(hours=2)), False)])
def test_dates_of_pandas_times_with_a_zone(tmp_path, query, refusal, zone, is_utc):
    times = TIMES.tz_localize(zone)
    pd.DataFrame({"t": times}, times).to_hdf(tmp_path / "in.h5", key="df", format="table")
    assert query("in.h5 --table df --agg count:t") == ["2"]
    for name in ("t", "index"):
        job = f"in.h5 --table df --let y=year({name}) --by y --agg count"
        assert query(job) == [",1", "2020,1", "2021,1"] if is_utc else "tz_convert" in refusal(job)


@pytest.mark.filterwarnings("ignore:Attribute `__serialized_columns__`")
@pytest.mark.parametrize("serialize_meta", [False, True])
def test_astropy_masks(tmp_path, query, fanin, serialize_meta):
    Table({"k": MaskedColumn(["a", "a", "b"], mask=[0, 0, 1]),
           "flux": MaskedColumn([1.5, 99, np.nan], mask=[0, 1, 0]),
           "v": MaskedColumn([[1, 2], [3, 4], [5, 6]], mask=[[0, 1], [0, 0], [1, 0]]),
           }).write(tmp_path / "in.h5", path="t", serialize_meta=serialize_meta)
    sums = "--agg sum:flux --agg sum:v[0] --agg sum:v[1] --agg sum:flux.mask"
    assert query(f"in.h5 --table t --by k {sums}") == [",,,6,0", "a,1.5,4,4,1"]
    assert query("in.h5 --agg sum:t.v[1]") == ["10"]
    assert [row[0] for row in fanin("stats", "in.h5", "--table", "t").rows()[1:]] == [
        "k", "flux", "v[0]", "v[1]"]


def test_anndata_groups(tmp_path, save, query, refusal):
    save({"obs/kind/codes": np.array([1, -1, 0, 1], "i1"),
          "obs/kind/categories": np.array(["B", "T"], h5py.string_dtype()),
          "obs/n/values": [1, 10, 100, 1000], "obs/n/mask": [False, False, False, True]})
    with h5py.File(tmp_path / "in.h5", "a") as file:
        file["obs/kind"].attrs["encoding-type"] = "categorical"
        file["obs/n"].attrs["encoding-type"] = "nullable-integer"
    assert query("in.h5 --table obs --by kind --agg sum:n") == [",10", "B,100", "T,1"]
    with h5py.File(tmp_path / "in.h5", "a") as file:
        file["obs/kind/codes"][0] = 2
    assert "no category for the code 2" in refusal("in.h5 --table obs --by kind --agg count")


@pytest.mark.parametrize("name", ["codes", "postcodes", "pvalues", "dose[mM]", "v[0].x", "CD4/CD8"])
def test_anndata_columns_of_any_name(tmp_path, save, fanin, name):
    words = h5py.string_dtype()
    save({f"obs/{name}/codes": np.array([2, -1, 0], "i1"),
          f"obs/{name}/categories/values": np.array(["B", "", "T"], words),
          f"obs/{name}/categories/mask": [False, True, False],
          "obs/age": [3, 4, 5], "obs/cell": np.array(["c0", "c1", "c2"], words),
          f"var/{name}/values": np.array(["x", "NA", "y"], words), f"var/{name}/mask": [False, True, False]})
    with h5py.File(tmp_path / "in.h5", "a") as file:
        file["obs"].attrs.update(
            {"encoding-type": "dataframe", "_index": "cell", "column-order": [name, "age"]})
        file["var"].attrs.update({"encoding-type": "dataframe", "column-order": [name]})
        file[f"obs/{name}"].attrs["encoding-type"] = "categorical"
        for nullable in (f"obs/{name}/categories", f"var/{name}"):
            file[nullable].attrs["encoding-type"] = "nullable-string-array"
    assert fanin("select", "in.h5", "--table", "obs").rows() == [
        ["cell", name, "age"], ["c0", "T", "3"], ["c1", "", "4"], ["c2", "B", "5"]]
    assert fanin("select", "in.h5", "--table", "var").rows() == [[name], ["x"], [""], ["y"]]
    schema = [line.split() for line in fanin("schema", "in.h5").stdout.splitlines()]
    assert [name, "categorical", "3"] in schema and [name, "nullable", "string", "3"] in schema


def test_older_layouts_of_anndata(tmp_path, save, query):
    save({"obs/kind": np.array([1, -1, 0], "i1"), "obs/__categories/kind": [b"B", b"T"],
          "obs/dose": np.array([0, 0, 1], "i1"), "elsewhere": [10, 500]}, "0.7.h5ad")
    with h5py.File(tmp_path / "0.7.h5ad", "a") as file:
        file["obs/kind"].attrs["categories"] = file["obs/__categories/kind"].ref
        file["obs/dose"].attrs["categories"] = file["elsewhere"].ref
    save({"obs": np.array([(0, 1), (1, 2)], [("kind", "i1"), ("dose", "i8")]),
          "uns/kind_categories": [b"NK", b"T"]}, "0.6.h5ad")
    assert query("0.6.h5ad 0.7.h5ad --table obs --by kind --agg sum:dose") == [",10", "B,500", "NK,1", "T,12"]


def test_seconds_of_durations_with_units(save, query, refusal):
    save({"wait": ([1, -2 ** 63, -36], {"units": "hours"}), "far": ([1, 2, 3], {"units": "m"})}, "a.h5")
    save({"wait": ([1500.0, 0.25], {"units": "milliseconds"})}, "b.h5")
    assert query("a.h5 b.h5 --by seconds(wait) --agg count") == [
        ",1", "-129600,1", "0.00025,1", "1.5,1", "3600,1"]
    assert "not a duration" in refusal("a.h5 --agg sum:seconds(far)")
