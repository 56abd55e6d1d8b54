"""The layout of classic netCDF files. test_netcdf.py has the conventions that they share with netCDF-4."""
import gzip

import netCDF4
import numpy as np
import pytest

pytest_plugins = ["hdf5_fixtures"]

CLASSIC = ["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA"]


def write_year(path, format, year=2001, shape=(5, 3, 7)):
    """Variables of all widths, with and without records, so that most need padding."""
    random = np.random.default_rng(year)
    with netCDF4.Dataset(path, "w", format=format) as file:
        file.setncatts({"title": "test", "history": "x" * 70000, "levels": [1.5, 2.5], "empty": ""})
        for name, length in {"time": None, "lat": shape[1], "lon": shape[2], "two": 2, "letters": 3}.items():
            file.createDimension(name, length)
        file.createVariable("lat", "f4", "lat")[:] = np.arange(shape[1]) / 4
        time = file.createVariable("time", "f8", "time")
        time.setncatts({"units": f"days since {year}-01-01", "calendar": "noleap", "bounds": "edges"})
        time[:] = np.arange(shape[0]) * 20
        file.createVariable("edges", "f8", ("time", "two"))[:] = time[:][:, None] + [0, 20]
        file.createVariable("run", "S1", ("time", "letters"))[:] = np.array(
            ["a", "bcd"] * shape[0], "S3")[:shape[0], None].view("S1")
        file.createVariable("area", "i2", ("lat", "lon"))[:] = random.integers(1, 9, shape[1:])
        file.createVariable("height", "f8")[...] = 2
        for dtype in ["i1", "i2", "i4", "f4", "f8"]:
            file.createVariable(dtype, dtype, ("time", "lat", "lon"))[:] = np.ma.masked_less(
                random.integers(0, 100, shape).astype(dtype), 5)
        file["i2"].setncatts({"scale_factor": np.float32(0.5), "units": "K"})


@pytest.mark.parametrize("format, shape", zip(CLASSIC, [(5, 3, 7), (3, 301, 211), (9001, 1, 3)]))
def test_all_cells_equal_those_of_netcdf_4(tmp_path, fanin, format, shape):
    write_year(tmp_path / "old.nc", format, shape=shape)
    write_year(tmp_path / "new.nc", "NETCDF4", shape=shape)
    columns = 'date(edges[1]),run,lat,lon,area,height,i1,i2,i4,f4,f8,attr("/levels")[1]'
    expected = fanin("select", "new.nc", "--columns", columns).rows()
    assert len(expected) == np.prod(shape) + 1
    assert fanin("select", "old.nc", "--columns", columns, "--partitions", 7, ranks=3).rows() == expected
    with netCDF4.Dataset(tmp_path / "old.nc") as file:
        assert fanin("groupby", "old.nc", "--agg", "sum:i4[0][2]", "--agg", "sum:f4[0][1]").rows()[1] == [
            str(file["i4"][:, 0, 2].sum()), str(int(file["f4"][:, 0, 1].sum(dtype="f8")))]


def test_a_folder_of_all_formats(tmp_path, fanin):
    (tmp_path / "run: 1").mkdir()
    expected = []
    for year, format in enumerate([*CLASSIC, "NETCDF4", "NETCDF3_CLASSIC"], 2001):
        write_year(tmp_path / "run: 1" / f"{year}.nc", format, year)
        with netCDF4.Dataset(tmp_path / "run: 1" / f"{year}.nc") as file:
            expected.append([str(year), str((file["i4"][:] * file["area"][:]).sum())])
    changed = (tmp_path / "run: 1").stat().st_mtime_ns
    result = fanin("groupby", "run: 1", "--by", "year(time)", "--agg", "sum:i4*area", "--sort", ranks=3)
    assert result.rows()[1:] == expected
    assert (tmp_path / "run: 1").stat().st_mtime_ns == changed
    schema = fanin("schema", "run: 1")
    assert "5 x 3 x 7 (time, lat, lon), in records" in schema.stdout and '@units = "K"' in schema.stdout
    assert "_fanin" not in schema.stdout and not schema.stderr


@pytest.mark.parametrize("records", [0, 1, 5])
def test_a_single_record_variable_has_no_padding(tmp_path, query, records):
    with netCDF4.Dataset(tmp_path / "in.nc", "w", format=CLASSIC[0]) as file:
        file.createDimension("step", None)
        file.createDimension("x", 3)
        file.createVariable("v", "i1", ("step", "x"))[:] = np.arange(3 * records).reshape(-1, 3)
    assert query("in.nc --by step --agg sum:v") == [f"{step},{9 * step + 3}" for step in range(records)]


def write_steps(path, format):
    """Leaves the file open. Its last 1,200 bytes will be 100 records."""
    file = netCDF4.Dataset(path, "w", format=format)
    file.createDimension("step", None)
    file.createDimension("x", 2)
    file.createVariable("x", "i4", "x")[:] = [1, 2]
    file.createVariable("step", "i4", "step")[:] = range(100)
    file.createVariable("v", "i4", ("step", "x"))[:] = np.ones((100, 2))
    return file


@pytest.mark.parametrize("format", [CLASSIC[0], CLASSIC[2]])
def test_a_cut_off_file_is_refused(tmp_path, refusal, format):
    write_steps(tmp_path / "in.nc", format).close()
    whole = (tmp_path / "in.nc").read_bytes()
    for size in [4, 8, 16, 30, 48, 90, len(whole) - 1210, len(whole) - 1202, len(whole) - 12, len(whole) - 1]:
        (tmp_path / "cut.nc").write_bytes(whole[:size])
        message = refusal("in.nc cut.nc --agg sum:x")
        assert "cut.nc" in message and "cut off" in message
    assert f'"v", with 100 records, ends at byte {len(whole)}' in refusal("cut.nc --agg count", ranks=3)
    (tmp_path / "in.nc.gz").write_bytes(gzip.compress(whole))
    assert "is netCDF" in refusal("in.nc.gz --agg count")


@pytest.mark.parametrize("format, count_bytes", [(CLASSIC[0], 4), (CLASSIC[2], 8)])
def test_the_count_of_records(tmp_path, query, refusal, format, count_bytes):
    write_steps(tmp_path / "in.nc", format).close()
    whole = (tmp_path / "in.nc").read_bytes()

    def counting(records):
        return whole[:4] + records.to_bytes(count_bytes, "big", signed=True) + whole[4 + count_bytes:]
    for content in [whole + bytes(4096), counting(-1)]:  # Padded, and written as a stream.
        (tmp_path / "in.nc").write_bytes(content)
        assert query("in.nc --agg sum:v") == ["200"]
    for content, cause in [(counting(-1)[:-4], "cut off"), (counting(2 ** 31 - 1), "cut off"),
                           (counting(0), "holds 100 records, but its header counts 0")]:
        (tmp_path / "in.nc").write_bytes(content)
        assert cause in refusal("in.nc --agg sum:v")


def test_a_file_is_read_only_after_its_writer_has_closed_it(tmp_path, query, refusal):
    with write_steps(tmp_path / "in.nc", CLASSIC[0]) as file:
        file.sync()
        file["v"][0] = 11
        assert "is open for writing" in refusal("in.nc --agg sum:v")
    assert query("in.nc --agg sum:v") == ["220"]
