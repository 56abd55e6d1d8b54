"""Pipelines of HDF5 tables and grids: times, attributes, float32 keys, and the order of cells."""
import json

import h5py
import numpy as np
import pytest

DAYS = "days since 2000-01-01"


@pytest.fixture
def run(fanin):
    """The result's lines without the header, with blanks between them."""
    def lines(command, ranks=None):
        return " ".join(map(",".join, fanin(*command.split(), ranks=ranks).rows()[1:]))
    return lines


@pytest.fixture
def grid(tmp_path):
    """Writes variables along time and lat. The times have bounds."""
    def write(name, times, units=DAYS, calendar="360_day", **variables):
        with h5py.File(tmp_path / name, "w") as file:
            for dimension, values in {"time": times, "lat": [10, 20], "bnds": [0, 1]}.items():
                file[dimension] = values
                file[dimension].make_scale()
            file["time"].attrs.update(units=units, calendar=calendar, bounds="edges")
            for variable, values in {"edges": np.zeros((len(times), 2)), **variables}.items():
                file[variable] = values
                file[variable].dims[0].attach_scale(file["time"])
                file[variable].dims[1].attach_scale(file["bnds" if variable == "edges" else "lat"])
    return write


@pytest.fixture
def years(grid):
    """Two files whose times have different units."""
    grid("a.nc", [0, 59], tas=[[1, 2], [3, 4]])
    grid("b.nc", [0, 48], "hours since 2001-01-01", tas=[[5, 6], [7, 8]])


def test_all_columns_of_a_grid_leave_out_the_bounds(fanin, years):
    assert fanin("select", "a.nc", "--limit", 1).rows() == [["lat", "tas", "time"], ["10", "1", "0"]]
    assert fanin("groupby", "a.nc", "--agg", "count:edges").rows()[1] == ["4"]


def test_times_in_different_units_through_steps(run, grid, years):
    grid("pr.nc", [0, 59, 360, 362], pr=np.arange(8).reshape(4, 2))
    dates = "2000-01-01,{} 2000-02-30,{} 2001-01-01,{} 2001-01-03,{}".format
    for both in ["a.nc b.nc --join pr.nc", "pr.nc --join [ab].nc"]:
        assert run(f"groupby {both} --by date(time) --agg sum:tas*pr --sort", 3) == dates(2, 18, 50, 98)
    assert run("transform a.nc b.nc --by year(time) --agg s=sum:tas "
               "then select --where lat==10 --columns date(time),s") == dates(10, 10, 26, 26)
    assert run("select a.nc b.nc --columns time,tas --order-by time:desc --limit 3 "
               "then select --columns tas") == "7 8 5"
    assert run("select a.nc b.nc --order-by tas:desc --limit 1 "
               "then select --columns date(time)") == "2001-01-03"


def test_the_end_of_a_models_february_is_in_order(run, grid):
    days = [417, 418, 418.5, 419, 419.75, 420, 777]
    grid("in.nc", days, tas=np.repeat(days, 2).reshape(-1, 2))
    assert run("select in.nc --where lat==10 --let t=from_epoch(epoch(time)) --order-by t:desc "
               "then select --columns tas") == " ".join(map(str, reversed(days)))


@pytest.mark.parametrize("step", ["groupby", "transform"])
def test_an_aggregate_of_times_is_a_time(run, years, step):
    assert run(f"{step} a.nc --by t=time --agg last=max:time --agg sum:tas "
               "then select --columns d=date(t),date(last) --order-by d:desc --limit 1") == \
        "2000-02-30,2000-02-30"


@pytest.mark.parametrize("step", ["select --order-by e", "groupby --by e", "groupby --agg e=max:e",
                                  "transform --agg e=max:e", "select --let e=e+0"])
def test_seconds_keep_their_calendar_through_steps(run, years, step):
    assert run(f"select a.nc --let e=epoch(time) --where tas==4 then {step} "
               "then select --let later=e+86400 --columns from_epoch(e),date(from_epoch(later))") == \
        "2000-02-30T00:00:00,2000-03-01"


def test_seconds_of_different_calendars_are_not_mixed(fanin, run, grid, years):
    grid("c.nc", [0, 59], calendar="noleap", tas=[[1, 2], [3, 4]])
    result = fanin(*"groupby a.nc c.nc --by e=epoch(time) then select --columns from_epoch(e)".split())
    assert result.status == 1 and 'the calendar is "noleap"' in result.stderr
    assert run("groupby a.nc c.nc --where tas==4 --by date(from_epoch(epoch(time)+86400)) --sort") == \
        "2000-03-01,1 2000-03-02,1"


def test_a_tie_is_not_broken_by_a_column_with_more_rows(run, tmp_path, years):
    with h5py.File(tmp_path / "a.nc", "r+") as file:
        file["height"] = np.zeros((2, 2, 3))
        file["level"] = [1, 2, 3]
        file["level"].make_scale()
        for axis, name in enumerate(["time", "lat", "level"]):
            file["height"].dims[axis].attach_scale(file[name])
    assert run("select a.nc --order-by tas:desc then select --columns lat,tas") == "20,4 10,3 20,2 10,1"


def test_a_long_chain_of_grid_joins(run, grid):
    for i in range(25):
        grid(f"{i}.nc", [0], **{f"v{i}": [[i, i]]})
    joins = " ".join(f"--join {i}.nc" for i in range(1, 25))
    assert run(f"groupby 0.nc {joins} --agg sum:v0+v12+v24") == "72"


@pytest.mark.parametrize("options, ranks",
                         [("", None), ("--partitions 7", 3), ("--memory 4M --partitions 2", 2)])
def test_cells_come_in_one_order_however_they_are_chunked(run, tmp_path, options, ranks):
    cells = np.arange(6 * 20 * 30).reshape(6, 20, 30)
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file.create_dataset("a", data=cells, chunks=(4, 7, 8), compression="gzip")
        file.create_dataset("b", data=np.tile(cells, (1, 1, 40)), chunks=(1, 19, 1100))
    assert run(f"select in.h5 --columns a {options}", ranks) == " ".join(map(str, cells.flat))
    assert run(f"groupby in.h5 --where a!=row() {options}", ranks) == "0"
    assert run(f"select in.h5 --columns b --limit 22900 {options} then groupby --agg sum:b", ranks) == \
        str(np.tile(cells, (1, 1, 40)).flat[:22900].sum())


def test_large_chunks_are_read_in_order(run, tmp_path):
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file.create_dataset("a", data=np.arange(700_000).reshape(10, 100, 700), chunks=(10, 50, 100))
    assert run("groupby in.h5 --where a==row() --memory 4M", 2) == "700000"


def test_files_and_attributes_after_a_shuffled_join(fanin, run, tmp_path):
    for part in range(2):
        with h5py.File(tmp_path / f"snap.{part}.h5", "w") as file:
            file["id"] = np.arange(part, 30_000, 2)
            file["V"] = np.full((15_000, 2), [1, 2])
            file.attrs["mass"] = [part + 1, 10]
    with h5py.File(tmp_path / "halos.h5", "w") as file:
        file["Group/V"] = np.full((30_000, 2), [3, 4])
    joined = "groupby snap.0.h5 snap.1.h5 --join halos.h5 --join-table /Group --as h --on id=row()"
    work = '--by file(),v=h.V --agg sum:attr("/mass")[0] --agg sum:V --sort'
    assert run(f"{joined} {work} --memory 4M --metrics m.json", 3) == \
        "snap.0.h5,3,4,15000,15000,30000 snap.1.h5,3,4,30000,15000,30000"
    stages = json.loads((tmp_path / "m.json").read_text())["ranks"][0]["stages"]
    assert "join" in [stage["name"] for stage in stages]
    assert "computed index" in fanin(*f'{joined} --agg sum:attr("/mass")[id%2]'.split()).stderr


@pytest.mark.parametrize("other", ["doubles.h5", "text.csv"])
def test_float32_keys_meet_doubles_and_text(run, tmp_path, other):
    with h5py.File(tmp_path / "floats.h5", "w") as file:
        file["lat"], file["a"] = np.float32([0.1, 25.3, 7]), [1, 2, 3]
    with h5py.File(tmp_path / "doubles.h5", "w") as file:
        file["lat"], file["b"] = [7, 0.1, 25.3], [30, 10, 20]
    (tmp_path / "text.csv").write_text("lat,b\n7,30\n0.10,10\n25.3,20\n")
    assert run(f"select floats.h5 --join {other} --on lat --columns a,b") == "1,10 2,20 3,30"
    assert run(f"select {other} --join floats.h5 --on lat --columns a,b") == "3,30 1,10 2,20"


@pytest.mark.parametrize("condition, rows", [
    ("x>=0.1", "1 2 3"), ("0.1==x", "1"), ("x in (0.1,0.3)", "1 2"), ("-x==-3/10", "2"), ("x<0.3", "0 1"),
    ("abs(x)==max(x,0.1) and x<=0.1", "1"), ("x==1e-7", "0"), ("x>1e-9", "0 1 2 3"), ("x<1e5", "0 1 2 3"),
    ("x+0>=0.1", "2 3")])
def test_a_literal_beside_a_float16_is_rounded_to_it(fanin, tmp_path, condition, rows):
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file.update({"x": np.float16([1e-7, 0.1, 0.3, 65504]), "i": np.arange(4)})
    for steps in [[], ["--order-by", "x", "then", "select"]]:
        found = fanin("select", "in.h5", *steps, "--where", condition, "--columns", "i").rows()
        assert " ".join(row[0] for row in found[1:]) == rows
