"""Results as netCDF grids, and the types, units and calendars that results keep."""
import shlex
import shutil
import subprocess

import h5py
import matplotlib.figure
import netCDF4
import numpy as np
import pandas as pd
import pytest
import xarray as xr


@pytest.fixture
def run(fanin):
    def run_command(command, ranks=None):
        return fanin(*shlex.split(command), "--quiet", ranks=ranks).rows()
    return run_command


@pytest.fixture
def saved(run, tmp_path):
    """`saved(COMMAND)` is the result as xarray reads it from out.nc."""
    def save(command, ranks=None):
        run(command + " -o out.nc --overwrite", ranks)
        return xr.load_dataset(tmp_path / "out.nc")
    return save


@pytest.fixture
def tas(tmp_path):
    """tas.nc is laid out as CMIP's files are. Its latitudes fall, and one cell is always missing."""
    days = np.arange(36) * 30.0 + 15
    values = np.random.default_rng(1).normal(280, 9, (36, 5, 7)).round(1).astype("f4")
    values[:, 1, 2] = np.nan
    data = xr.Dataset(
        {"tas": (("time", "lat", "lon"), values, {"units": "K"}),
         "time_bnds": (("time", "bnds"), np.stack([days - 15, days + 15], axis=1))},
        {"time": ("time", days, {"units": "days since 2001-01-01", "calendar": "360_day",
                                 "bounds": "time_bnds"}),
         "lat": ("lat", np.linspace(60.1, -60.1, 5, dtype="f4"), {"units": "degrees_north"}),
         "lon": ("lon", np.arange(7) * 50.0, {"units": "degrees_east"})})
    data.to_netcdf(tmp_path / "tas.nc", encoding={"tas": {"_FillValue": 1e20}})
    return xr.load_dataset(tmp_path / "tas.nc").tas


def test_a_climatology_equals_xarrays_on_any_ranks(saved, tas, tmp_path):
    expected = tas.astype("f8").groupby("time.month").mean().sortby("lat")
    files = set()
    for ranks in (1, 3):
        got = saved("groupby tas.nc --by month=month(time),lat,lon --agg tas=mean:tas --agg n=count:tas",
                    ranks)
        xr.testing.assert_allclose(got.tas, expected, rtol=1e-14)
        assert (got.n == 3 * expected.notnull()).all()
        assert (got.tas.units, got.lat.units, got.lat.dtype) == ("K", "degrees_north", np.float32)
        files.add((tmp_path / "out.nc").read_bytes())
    assert len(files) == 1


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_phase_diagram_equals_numpys(saved, tmp_path, ranks):
    """Its cells take several slabs, and the job more than its memory."""
    rng = np.random.default_rng(2)
    x, y = rng.normal(0, 1, (2, 100_000))
    mass = rng.integers(1, 9, x.size)
    with h5py.File(tmp_path / "gas.h5", "w") as file:
        file.update({"x": x, "y": y, "mass": mass})
        file["x"].attrs["units"] = "kpc"
    got = saved("groupby gas.h5 --by x=bin(x,0.01),y=bin(y,0.02) --agg count --agg mass=sum:mass --memory 4M",
                ranks)
    edges = [np.arange(np.floor(v.min() * n), np.floor(v.max() * n) + 2) / n for v, n in ((x, 100), (y, 50))]
    counts = np.histogram2d(x, y, edges)[0]
    assert (got["count"].dims, got["count"].dtype, got.x.units) == (("x", "y"), np.int64, "kpc")
    np.testing.assert_array_equal(got.x, edges[0][:-1])
    np.testing.assert_array_equal(got.y, edges[1][:-1])
    np.testing.assert_array_equal(got["count"], counts)
    masses = np.histogram2d(x, y, edges, weights=mass)[0]
    np.testing.assert_array_equal(got.mass, np.where(counts, masses, np.nan))


def test_grids_plot_as_they_are(saved, tas):
    climatology = saved("groupby tas.nc --by month=month(time),lat,lon --agg tas=mean:tas").tas.sel(month=7)
    phases = saved("groupby tas.nc --where tas>0 --by T=bin(log10(tas),0.01),band=bin(lat,25)")["count"]
    for grid, labels in [(climatology, ("lon [degrees_east]", "lat [degrees_north]")),
                         (phases, ("band [degrees_north]", "T"))]:
        axes = matplotlib.figure.Figure().subplots()
        mesh = grid.plot(ax=axes)
        assert (axes.get_xlabel(), axes.get_ylabel()) == labels
        np.testing.assert_array_equal(mesh.get_array().filled(np.nan).reshape(grid.shape), grid)


def printed_by(folder, *command):
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def test_ncdump_reads_a_grid(run, tas, tmp_path):
    run("groupby tas.nc --where time<60 --by day=date(time),season(time),lat --agg n=count -o out.nc", 3)
    text = " ".join(printed_by(tmp_path, "ncdump", "-t", "out.nc").split())
    assert 'day = "2001-01-16", "2001-02-16" ;' in text and '"DJF" ;' in text
    assert "lat = -60.1, -30.05, 0, 30.05, 60.1 ;" in text and "n = " + ", ".join("7" * 10) + " ;" in text


@pytest.mark.skipif(not shutil.which("cdo"), reason="CDO is not installed")
@pytest.mark.parametrize("key", ["time", "day=date(time)"])
def test_cdo_reads_a_grid(run, tas, tmp_path, key):
    run(f"groupby tas.nc --by {key},lat,lon --agg tas=max:tas -o out.nc", 3)
    assert "gridtype  = lonlat" in printed_by(tmp_path, "cdo", "-s", "griddes", "out.nc")
    table = printed_by(tmp_path, "cdo", "-s", "outputtab,date,value,nohead", "-fldmax", "out.nc").split()
    assert table[::2] == [time.strftime("%Y-%m-%d") for time in tas.time.values]
    np.testing.assert_allclose(np.array(table[1::2], float), tas.max(["lat", "lon"]), rtol=1e-6)


@pytest.mark.parametrize("keys, ranks", [("day=date(time)", None), ("day=date(time),lon", 3),
                                         ("day=date(from_epoch(epoch(time)+1)),lon", None)])
def test_dates_become_times_in_their_calendar(saved, run, tas, keys, ranks):
    got = saved(f"groupby tas.nc --let time=time --by {keys} --agg tas=max:tas", ranks)
    assert got.day.values.tolist() == tas.time.values.tolist()
    np.testing.assert_array_equal(got.tas, tas.max("lat" if "lon" in keys else ["lat", "lon"]))
    assert run("select out.nc --columns date(day) --limit 1")[1] == ["2001-01-16"]


def test_dates_of_text_become_times(saved, tmp_path):
    (tmp_path / "in.csv").write_text("t\n2024-02-29T23:00\n5 Jan 1960\nUnknown\n2024-02-29\n")
    got = saved("select in.csv --columns day=date(t) then groupby --by day")
    np.testing.assert_array_equal(got.day, np.array(["NaT", "1960-01-05", "2024-02-29"], "datetime64[ns]"))
    assert got["count"].values.tolist() == [1, 1, 2]


def test_a_date_of_another_calendar_is_refused(fanin, saved, tmp_path):
    for calendar in ["noleap", "360_day"]:
        time = ("time", [59], {"units": "days since 2001-01-01", "calendar": calendar})
        xr.Dataset({"v": ("time", [1])}, {"time": time}).to_netcdf(tmp_path / f"{calendar[0] == '3'}.nc")
    result = fanin("groupby", "False.nc", "True.nc", "--by", "day=date(time)", "-o", "out.nc", ranks=3)
    assert result.status == 1 and "the date 2001-02-30" in result.stderr and '"noleap"' in result.stderr
    got = saved("groupby False.nc True.nc --by day=text(date(time))")
    assert got.day.values.tolist() == ["2001-02-30", "2001-03-01"]


@pytest.mark.parametrize("ranks", [None, 3])
@pytest.mark.parametrize("keys, kept", [("y,x", "y!=3 and x!=200"), ("x,y", "x>=0"),
                                        ("y,minus=-x", "minus>-1400")])
def test_runs_of_cells_reach_their_places(saved, tmp_path, ranks, keys, kept):
    """The grid takes several slabs. Its rows come in runs, with gaps, across them, or backwards."""
    data = xr.DataArray(np.random.default_rng(4).random((70, 1500)),
                        {"y": np.arange(70.0)[::-1], "x": np.roll(np.arange(1500.0), 700)}, name="v")
    data.to_netcdf(tmp_path / "in.nc")
    got = saved(f"groupby in.nc --by {keys} --agg v=max:v then select --where '{kept} or v>2'", ranks).v
    rows = data.to_dataframe().reset_index().eval("minus=-x").query(kept)
    xr.testing.assert_equal(got, rows.set_index(list(got.dims)).v.sort_index().to_xarray())


@pytest.mark.parametrize("ranks", [None, 3])
@pytest.mark.parametrize("keys", [np.arange(-3000, 3000), np.arange(-3000, 3000) * 2**50,
                                  np.array([-2**63, -1, 2**63 - 1]), np.array([0, 2**63, 2**64 - 1], "u8"),
                                  np.r_[np.nan, -np.inf, np.linspace(-7, 7, 3000), np.inf],
                                  np.array([-1e300, -2, 0.5, 3, 1e17])])
def test_a_lone_key_of_numbers_is_sorted(run, tmp_path, ranks, keys):
    order = np.random.default_rng(5).permutation(len(keys))
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file.update({"k": keys[order], "v": order})
    run("groupby in.h5 --by k --agg a=sum:v --agg b=mean:v/3 then select --columns a,k,b -o out.nc", ranks)
    with h5py.File(tmp_path / "out.nc") as file:
        np.testing.assert_array_equal(file["k"], keys)
        np.testing.assert_array_equal([file["a"], file["b"]], np.arange(len(keys)) / [[1], [3]])


@pytest.mark.parametrize("name", ["out.nc", "out.h5"])
@pytest.mark.parametrize("keys", ["time", "time,lat"])
def test_fanin_reads_the_dates_in_its_own_results(run, tas, name, keys):
    run(f"groupby tas.nc --by {keys} --agg tas=max:tas -o {name}", 3)
    rows = run(f"groupby {name} --by date(time) --agg max:tas --sort")[1:]
    assert [day for day, _ in rows] == [time.strftime("%Y-%m-%d") for time in tas.time.values]
    assert [float(value) for _, value in rows] == tas.max(["lat", "lon"]).values.tolist()


def test_times_keep_their_calendar_in_xarray(saved, tas):
    xr.testing.assert_equal(saved("groupby tas.nc --by time,lon --agg tas=max:tas").tas, tas.max("lat"))
    years = saved("groupby tas.nc --by t=bin(time,360) --agg count:tas").t.values
    assert [(time.calendar, time.year, time.dayofyr) for time in years] == [
        ("360_day", 2001 + i, 1) for i in range(3)]


def test_stats_passes_over_bounds(run, tas):
    header, *rows = run("stats tas.nc")
    means = {row[0]: float(row[header.index("mean")]) for row in rows}
    assert set(means) == {"tas", "time", "lat", "lon"}
    assert means["tas"] == pytest.approx(float(tas.astype("f8").mean()))


@pytest.mark.parametrize("others", ["", ",g"])
@pytest.mark.parametrize("cells, coordinates", [
    (["-3", "9", "10"], [-3, 9, 10]),
    (["0.50", "2", "1e3"], [0.5, 2, 1000]),
    (["", "1", "2"], [np.nan, 1, 2]),
    (["1", "2", "NA"], [1, 2, np.nan]),
    (["007", "8", "9"], None),
    (["1", "1.0", "2"], None),
    (["", "1", "NA"], None),
    (["", "DE", "NA", "Zürich, on the lake"], None)])
def test_keys_of_text_tables_are_numbers_if_nothing_is_lost(saved, run, tmp_path, others, cells, coordinates):
    table = pd.DataFrame({"k": cells, "g": "a", "v": range(len(cells))})
    table[::-1].to_csv(tmp_path / "in.csv", index=False)
    got = saved(f"groupby in.csv --by k{others} --agg v=sum:v", 3 if "1.0" in cells else None)
    np.testing.assert_equal(got.k.values.tolist(), coordinates or cells)
    assert got.v.values.ravel().tolist() == list(range(len(cells)))
    if coordinates is None:
        assert run("select out.nc --columns k,v")[1:] == [[cell, str(i)] for i, cell in enumerate(cells)]


def test_missing_and_infinite_bins_lie_at_the_ends(saved, tmp_path):
    (tmp_path / "in.csv").write_text("x,name\n-inf,a\n-7,b\nNA,c\n12,dd\ninf,e\n")
    got = saved("groupby in.csv --by x=bin(x,10) --agg count --agg name=max:name", 3)
    np.testing.assert_array_equal(got.x, [np.nan, -np.inf, -10, 0, 10, np.inf])
    assert got["count"].values.tolist() == [1, 1, 1, 0, 1, 1]
    assert got["name"].values.tolist() == ["c", "a", "b", "", "dd", "e"]


@pytest.fixture
def pairs(tmp_path):
    (tmp_path / "in.csv").write_text("a,b,v\n1,1,5\n1,1,6\n1,2,7\n2,1,8\n2,1,9\n")
    (tmp_path / "names.csv").write_text("a,name\n1,one\n2,two\n")


@pytest.mark.parametrize("later, sizes", [
    ("--order-by count:desc --limit 2", {"a": 2, "b": 1}),
    ("then select --let twice=2*count --columns y=b,x=a,copy=a,twice", {"y": 2, "x": 2}),
    ("then select --join names.csv --on a", {"a": 2, "b": 2}),
    ("then select --where count>9", {"a": 0, "b": 0}),
    ("then groupby --by b --agg sum:count", {"b": 2}),
    ("then groupby --agg sum:count", {"row": 1}),
    ("then select --columns a,count", {"row": 3}),
    ("then select --columns a", {"row": 3}),
    ("then select --columns a,b", {"row": 3}),
    ("then select --let a=0", {"row": 3}),
    ("then select --join in.csv --on a,b --how inner", {"row": 5})])
def test_later_steps_keep_the_grid_while_its_keys_tell_the_rows_apart(saved, pairs, later, sizes):
    got = saved("groupby in.csv --by a,b --agg count " + later)
    assert all(variable.sizes == sizes for variable in got.data_vars.values())
    assert got.sizes == sizes


def test_a_dropped_group_has_no_count_of_zero(saved, pairs):
    got = saved("groupby in.csv --by a,b --agg count then select --where a+b==3")
    np.testing.assert_array_equal(got["count"], [[np.nan, 1], [2, np.nan]])


def test_other_tables_lie_along_rows_under_names_that_netcdf_allows(saved, run, tmp_path):
    (tmp_path / "in.csv").write_text("row,km/h,%,word,id\n1,2.5,3,x,-9223372036854775806\n2,NA,4,yy,5\n")
    got = saved("select in.csv", 3)
    assert list(got.data_vars) == ["row", "km_h", "_%", "word", "id"] and got.sizes == {"row_2": 2}
    assert got.km_h.long_name == "km/h"
    with netCDF4.Dataset(tmp_path / "out.nc") as file:
        assert file["id"][:].tolist() == [-9223372036854775806, 5]
    assert run("select out.nc --columns row,km_h,word")[1:] == [["1", "2.5", "x"], ["2", "", "yy"]]


@pytest.mark.parametrize("keys, cause", [("bin(x,1)", "nearly empty"), ("id,x", "nearly empty"),
                                         ("bin(x,1e-9)", "too far out")])
def test_a_huge_and_nearly_empty_grid_is_refused(fanin, tmp_path, keys, cause):
    ids = np.arange(20_000)
    pd.DataFrame({"id": ids, "x": ids * 10**7}).to_csv(tmp_path / "in.csv", index=False)
    result = fanin("groupby", "in.csv", "--by", keys, "--agg", "count", "-o", "out.nc", ranks=3)
    assert result.status == 1 and cause in result.stderr and "write .h5" in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]


def test_only_a_lone_key_may_have_more_values_than_memory_holds(fanin, saved, tmp_path):
    ids = np.random.default_rng(3).permutation(150_000) * 3
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file["id"] = ids
    got = saved("groupby in.h5 --by id --agg v=sum:id --memory 4M", 3)
    np.testing.assert_array_equal(got.id, np.sort(ids))
    np.testing.assert_array_equal(got.v, got.id)
    refused = fanin("groupby", "in.h5", "--by", "id,id%2", "--agg", "count", "--memory", "4M", "-o", "two.nc")
    assert refused.status == 1
    assert "too many values for a grid (write .h5, or raise --memory)" in refused.stderr


def test_float32_is_handed_on_but_groups_are_doubles(run, tmp_path):
    for name, values in {"in.h5": np.array([25.3, np.nan], "f4"), "wide.h5": np.array([0.1])}.items():
        with h5py.File(tmp_path / name, "w") as file:
            file["t"] = values
    wide = repr(float(np.float32(25.3)))
    assert run("select in.h5 --columns t,u=t+0 --order-by t:desc")[1:] == [["25.3", wide], ["", ""]]
    assert run("groupby in.h5 --where t>0 --by t --agg max:t")[1:] == [[wide, wide]]
    for command, kind, last in [("select in.h5", "f4", np.nan), ("select in.h5 wide.h5", "f8", 0.1),
                                ("groupby in.h5 --by t --sort", "f8", float(wide))]:
        run(command + " -o out.h5 --overwrite")
        with h5py.File(tmp_path / "out.h5") as file:
            assert file["t"].dtype == kind
            np.testing.assert_equal(file["t"][-1], last)


def test_codes_are_stored_in_their_real_width(run, tmp_path):
    (tmp_path / "in.csv").write_text("code,other\n007,01\n8,2.25\n9,3\n")
    run("select in.csv -o out.h5", 3)
    with h5py.File(tmp_path / "out.h5") as file:
        assert (file["code"].dtype.itemsize, file["code"][:].tolist()) == (3, [b"007", b"8", b"9"])
        assert (file["other"].dtype.itemsize, file["other"][:].tolist()) == (4, [b"01", b"2.25", b"3"])


@pytest.mark.parametrize("ranks", [None, 3])
@pytest.mark.parametrize("last", ["V10", "-07"])
def test_cells_keep_their_spelling_if_a_late_one_is_no_number(run, tmp_path, ranks, last):
    codes = ["250.00", "NA", "1.10"] * 30_000 + [last]
    (tmp_path / "t.csv").write_text("code,x\n" + "".join(f"{code},1.50\n" for code in codes))
    run("select t.csv -o out.h5", ranks)
    with h5py.File(tmp_path / "out.h5") as file:
        assert list(file["code"].asstr()) == codes and set(file["x"]) == {1.5}
    rows = run("select t.csv --missing -999", ranks)
    assert rows[1:4] == [["250.00", "1.50"], ["", "1.50"], ["1.10", "1.50"]]
