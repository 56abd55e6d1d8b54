"""The conventions of netCDF and CF, with netCDF4-python as the oracle wherever it has the answer."""
import h5py
import netCDF4
import numpy as np
import pytest

pytest_plugins = ["hdf5_fixtures"]

TYPES = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"]


@pytest.fixture(params=["NETCDF4", "NETCDF3_64BIT_DATA"])
def file(tmp_path, request):
    """in.nc, with the dimension n of 4 and the coordinate row on it. The test closes it."""
    opened = netCDF4.Dataset(tmp_path / "in.nc", "w", format=request.param)
    opened.createDimension("n", 4)
    opened.createVariable("row", "i4", "n")[:] = range(4)
    return opened


@pytest.fixture
def cells(query):
    """Each column's values by row, with None for missing."""
    def read(*names, by="row"):
        lines = query(f"in.nc --by {by} " + " ".join(f"--agg sum:{name}" for name in names))
        return [[float(value) if value else None for value in column]
                for column in list(zip(*(line.split(",") for line in lines)))[-len(names):]]
    return read


def oracle(tmp_path, *names):
    with netCDF4.Dataset(tmp_path / "in.nc") as file:
        return [np.ma.masked_array(file[name][:], dtype="f8").ravel().tolist() for name in names]


def add_stored(file, name, dtype, values, fill_value=None, **attributes):
    variable = file.createVariable(name, dtype, "n", fill_value=fill_value)
    variable.set_auto_maskandscale(False)
    variable[:] = np.array(values).astype(dtype)
    variable.setncatts(attributes)


@pytest.mark.parametrize("fill_value", [None, False])
def test_default_fill_values_of_every_type(tmp_path, file, cells, fill_value):
    for dtype in TYPES:
        variable = file.createVariable(dtype, dtype, "n", fill_value=fill_value)
        variable[:] = np.ma.masked_array([1, 2, 3, 4], [0, 1, 0, 0], dtype)
    file.close()
    assert cells(*TYPES) == oracle(tmp_path, *TYPES)


def test_default_fill_values_in_coordinates_and_scalars(file, query):
    file.createVariable("n", "i2", "n")[:3] = [5, 6, 7]
    file.createVariable("height", "f8")
    file.createVariable("member", "i4")
    file.close()
    assert query("in.nc --by n --agg count:row --agg count:height --agg count:member") == [
        ",1,0,0", "5,1,0,0", "6,1,0,0", "7,1,0,0"]


def test_values_that_only_look_like_default_fills(tmp_path, save, file, cells, query):
    add_stored(file, "ranged", "u1", [0, 1, 254, 255], valid_range=np.array([0, 255], "u1"))
    add_stored(file, "flags", "u1", [0, 1, 254, 255], flag_values=np.array([0, 255], "u1"))
    add_stored(file, "chosen", "u1", [0, 1, 254, 255], fill_value=9)
    file.close()
    assert cells("ranged", "flags", "chosen") == [[0, 1, 254, 255]] * 3
    save({"pixel": np.array([65535, 1], "u2"), "x": [0, 1]})
    with h5py.File(tmp_path / "in.h5", "a") as plain:
        plain["x"].make_scale()
        plain["pixel"].dims[0].attach_scale(plain["x"])
    assert query("in.h5 --agg sum:pixel") == ["65536"]


def test_signs_and_ranges(file, cells, refusal):
    high = [0, 100, 200, 251]
    add_stored(file, "upper", "i1", high, _Unsigned="TRUE")
    add_stored(file, "wide", "i1", high, valid_range=np.array([0, 250], "i2"))
    add_stored(file, "maximum", "i1", high, valid_max=np.int16(250), missing_value=np.int8(-56))
    add_stored(file, "wrapped", "i1", high, valid_range=np.array([0, -6], "i1"))
    add_stored(file, "signed", "u1", high, _Unsigned="false")
    add_stored(file, "short", "i2", [1, 40000, 65530, 65533], _Unsigned="True",
               valid_range=np.array([2, -6], "i2"))
    add_stored(file, "backwards", "i2", high, valid_range=np.array([0, -6], "i2"))
    file.close()
    assert cells("upper", "wide", "maximum", "wrapped", "signed", "short") == [
        high, [0, 100, 200, None], [0, 100, None, None], [0, 100, 200, None], [0, 100, -56, -5],
        [None, 40000, 65530, None]]
    assert "runs backwards" in refusal("in.nc --agg sum:backwards")


def test_unpacking_has_the_type_of_its_attributes(tmp_path, file, cells):
    packings = {"a": ("i2", np.float32), "b": ("u1", np.float32), "c": ("i2", np.float64),
                "d": ("i4", np.float32), "e": ("f4", np.float32)}
    for name, (dtype, real) in packings.items():
        add_stored(file, name, dtype, [10, 30, 70, 100], scale_factor=real(0.01), add_offset=real(273.15))
    file.close()
    assert cells(*packings) == oracle(tmp_path, *packings)


def test_a_range_in_floats_is_unpacked_unless_it_cannot_be(file, cells):
    stored = [-3000, 0, 10000, 10001]
    add_stored(file, "kelvin", "i2", stored, scale_factor=0.01, add_offset=200.0, valid_range=[180.0, 300.0])
    add_stored(file, "falling", "i2", stored, scale_factor=-0.5, valid_min=-5000.25, valid_max=10.0)
    add_stored(file, "stored", "i2", stored, scale_factor=2.0 ** -14, valid_range=[0.0, 10000.0])
    file.close()
    assert cells("kelvin", "falling", "stored") == [
        [None, 200, 300, None], [None, 0, -5000, -5000.5], [None, 0, 10000 / 2 ** 14, None]]


def test_bounds_have_the_units_and_calendar_of_their_coordinate(file, query):
    file.createDimension("two", 2)
    add_stored(file, "n", "f8", [30, 60, 90, 120], units="days since 2001-01-01", calendar="360_day",
               climatology="edges")
    file.createVariable("edges", "f8", ("n", "two"))[:] = [[0, 30], [30, 60], [60, 90], [90, 120]]
    file.close()
    assert query("in.nc --let d=date(edges[0]) --by d --agg sum:row") == [
        f"2001-0{month + 1}-01,{month}" for month in range(4)]


def test_the_least_int64_is_a_missing_time(file, cells):
    for name, units in {"t": "seconds since 2020-01-01", "span": "seconds", "other": "m"}.items():
        add_stored(file, name, "i8", [0, -2 ** 63, 2, 3], units=units)
    file.close()
    assert cells("t", "span", "other") == [[0, None, 2, 3], [0, None, 2, 3], [0, -2 ** 63, 2, 3]]


def test_variables_that_are_named_like_dimensions(file, query, fanin):
    file.createDimension("depth", 2)
    file.createDimension("layer", 3)
    file.createVariable("depth", "i4", ("n", "depth"))[:] = np.arange(8).reshape(4, 2)
    file.createVariable("layer", "i4", ("layer", "n"))[:] = np.arange(12).reshape(3, 4)
    file.createVariable("salt", "i4", ("n", "layer"))[:] = np.ones((4, 3))
    file.close()
    assert query("in.nc --by depth_index --agg sum:depth") == ["0,12", "1,16"]
    assert query("in.nc --by row --agg sum:layer --agg sum:salt") == ["0,12,3", "1,15,3", "2,18,3", "3,21,3"]
    assert query("in.nc --by layer_index --agg sum:layer") == ["0,6", "1,22", "2,38"]
    assert "_nc4" not in fanin("schema", "in.nc").stdout


@pytest.mark.parametrize("file", ["NETCDF4"], indirect=True)
@pytest.mark.parametrize("options", [{}, {"zlib": True}, {"fill_value": False}])
def test_variables_that_are_shorter_than_an_unlimited_dimension(tmp_path, file, query, cells, options):
    file.createDimension("step", None)
    file.createDimension("more", None)
    file.createGroup("deep").createVariable("longest", "i4", "step")[:5] = range(5)
    file.createVariable("step", "f8", "step")[:2] = [10, 20]
    for dtype in TYPES:
        file.createVariable(dtype, dtype, ("step", "n"), **options)[:3] = np.ones((3, 4))
    file.createVariable("never", "i2", "step", fill_value=-1)
    file.createVariable("name", str, "step")[0] = "first"
    file.createVariable("wide", "i4", ("n", "more"), **options)[:, :3] = np.ones((4, 3))
    file.createVariable("narrow", "i4", ("n", "more"), **options)[:, :1] = [[1], [2], [3], [4]]
    file.close()
    assert cells(*TYPES) == [[3] * 4] * len(TYPES)
    assert query("in.nc --by step,name --agg count --agg count:f4 --agg count:never", ranks=3) == [
        ",,12,4,0", "10,first,4,4,0", "20,,4,4,0"]
    assert query("in.nc --by more --agg sum:wide --agg sum:narrow") == ["0,4,10", "1,4,", "2,4,"]


def test_characters_are_flags_on_a_grid_and_letters_elsewhere(file, query):
    file.createDimension("level", 2)
    file.createDimension("letters", 2)
    file.createVariable("t", "i4", ("n", "level"))[:] = np.arange(8).reshape(4, 2)
    flags = np.array(list("1411 114"), "S1").reshape(4, 2)
    file.createVariable("flag", "S1", ("n", "level"), fill_value=b" ")[:] = flags
    file.createVariable("word", "S1", ("n", "letters"))[:] = np.array(list("ababcdcd"), "S1").reshape(4, 2)
    file.close()
    assert query("in.nc --by word,flag --agg sum:t") == ["ab,1,5", "ab,4,1", "cd,,4", "cd,1,11", "cd,4,7"]
    assert query("in.nc --by flag --agg count") == [",1", "1,5", "4,2"]


def test_a_bad_attribute_stops_only_the_jobs_that_use_its_variable(file, query, refusal):
    add_stored(file, "odd", "i2", range(4), scale_factor="tenths")
    file.close()
    assert query("in.nc --let r=ROW*2 --agg sum:r") == ["12"]
    assert 'its scale_factor, "tenths", is not a number' in refusal("in.nc --agg sum:odd")
