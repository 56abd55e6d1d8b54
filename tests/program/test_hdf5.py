"""HDF5 files from h5py and netCDF4 going in, and h5py reading what comes out."""
import collections

import h5py
import netCDF4
import numpy as np
import pytest

pytest_plugins = ["hdf5_fixtures"]

VLEN = h5py.string_dtype()


def test_numbers_of_every_width_and_order(save, query):
    types = [order + kind + size for order in "<>" for kind in "iu" for size in "1248"]
    extremes = {f"c{i}": np.array([np.iinfo(t).min, np.iinfo(t).max, np.iinfo(t).max], t)
                for i, t in enumerate(types)}
    floats = {f"f{i}": np.array([-1.5, np.nan, 2.0 ** -24], t)
              for i, t in enumerate(["<f2", ">f2", "<f4", ">f4", "<f8", ">f8", np.longdouble])}
    save(extremes | floats)
    sums = query("in.h5 " + " ".join(f"--agg sum:{name}" for name in extremes | floats))[0].split(",")
    assert sums == [str(sum(map(int, v))) for v in extremes.values()] + [repr(2.0 ** -24 - 1.5)] * len(floats)


@pytest.mark.parametrize("size, value", [(3, -2 ** 23), (16, -2 ** 100)])
def test_integers_of_odd_widths(tmp_path, query, size, value):
    odd = h5py.h5t.STD_I64LE.copy()
    odd.set_size(size)
    odd.set_precision(8 * size)
    with h5py.File(tmp_path / "in.h5", "w") as file:
        stored = b"".join(v.to_bytes(size, "little", signed=True) for v in (value, 5))
        dataset = h5py.h5d.create(file.id, b"x", odd, h5py.h5s.create_simple((2,)))
        dataset.write(h5py.h5s.ALL, h5py.h5s.ALL, np.frombuffer(stored, f"V{size}"), odd)
    assert query("in.h5 --agg min:x --agg max:x") == [f"{value},5"]


@pytest.mark.parametrize("values, attributes, expected", [
    (np.array([1, -999, 3], "i2"), {"_FillValue": np.int16(-999)}, "2,4"),
    (np.array([1, -99.9, 3], "f4"), {"missing_value": -99.9}, "2,4"),
    (np.array([1, 8, 9], "u1"), {"missing_value": [8, 9, 257, 1.5]}, "1,1"),
    (np.array([1, -9, 3], "i4"), {"missing_value": "-9"}, "2,4"),
    (np.array([-1, 0, 10, 11], "i8"), {"valid_range": [0, 10]}, "2,10"),
    (np.array([0.1, 0.25, 0.5], "f4"), {"valid_min": 0.2, "valid_max": np.float32(0.25)}, "1,0.25"),
    (np.array([2, 4, 12], "i2"), {"scale_factor": 0.5, "add_offset": 10.0, "_FillValue": 12}, "2,23"),
    (np.array([-1, -2, 1], "i1"), {"_Unsigned": "true", "_FillValue": np.int8(-1)}, "2,255"),
    (np.array([2 ** 64 - 1, 2 ** 64 - 2], "u8"), {"_FillValue": np.uint64(2 ** 64 - 1)}, f"1,{2 ** 64 - 2}"),
    (np.array([np.inf, 1], "f2"), {"_FillValue": np.nan}, "2,inf"),
    (np.array([True, False, True]), {}, "3,2"),
])
def test_missing_and_packed_values(save, query, values, attributes, expected):
    save({"x": (values, attributes)})
    assert query("in.h5 --agg count:x --agg sum:x") == [expected]


@pytest.mark.parametrize("padding, filler", [
    (h5py.h5t.STR_NULLPAD, b"\0" * 40), (h5py.h5t.STR_SPACEPAD, b" " * 40),
    (h5py.h5t.STR_NULLTERM, b"\0junk" * 8)])
def test_fixed_strings_of_every_length(tmp_path, query, padding, filler):
    widths = [1, 8, 16, 17, 32, 40]
    texts = ["x" * min(n, 1) + " " * (n - 2) + "y" * (n > 1) for n in range(41)]
    with h5py.File(tmp_path / "in.h5", "w") as file:
        for width in widths:
            string = h5py.h5t.C_S1.copy()
            string.set_size(width)
            string.set_strpad(padding)
            stored = b"".join((texts[min(n, width)].encode() + filler)[:width] for n in range(41))
            dataset = h5py.h5d.create(file.id, b"s%d" % width, string, h5py.h5s.create_simple((41,)))
            dataset.write(h5py.h5s.ALL, h5py.h5s.ALL, np.frombuffer(stored, f"V{width}"), string)
    rows = query("in.h5 --by " + ",".join(f"s{width}" for width in widths) + " --agg count")
    expected = [",".join(texts[min(n, width)] for width in widths) + ",1" for n in range(41)]
    assert sorted(rows) == sorted(expected)


@pytest.mark.parametrize("options, file_options", [
    ({}, {}), ({}, {"userblock_size": 1024}), ({"chunks": (700,)}, {"libver": "latest"}),
    ({"compression": "gzip"}, {}), ({"compression": "gzip", "shuffle": True}, {})])
def test_variable_strings(tmp_path, save, query, options, file_options):
    random = np.random.default_rng(1)
    words = ["", "µ", *("w" * n for n in (7, 8, 9, 33, 5000))]
    choices = random.choice(7, 30000, p=[0.1, 0.2, 0.2, 0.2, 0.2, 0.09, 0.01])
    texts = np.array([words[i] for i in choices], VLEN)
    save({"k": texts, "row": np.arange(len(texts))}, options=options, **file_options)
    with h5py.File(tmp_path / "in.h5", "r+") as file:
        for row in random.integers(0, len(texts), 50):  # These leave holes in the heap, and lie out of order.
            file["k"][row] = texts[row] = "later"
    sums = collections.Counter()
    for row, text in enumerate(texts):
        sums[text] += row
    assert query("in.h5 --by k --agg sum:row", ranks=2) == [f"{k},{sums[k]}" for k in sorted(sums)]


def test_enums(save, query, refusal):
    phase = h5py.enum_dtype({"gas": 300, "ice": -2, "liquid": -1}, basetype=">i2")
    codes = np.array([300, -2, -1, 300, 7], phase)
    save({"filled": (codes, {"_FillValue": np.array(7, phase)}), "raw": codes})
    assert query("in.h5 --by filled --agg count") == [",1", "gas,2", "ice,1", "liquid,1"]
    assert "no name for the value 7" in refusal("in.h5 --by raw --agg count")


@pytest.mark.parametrize("name_type", ["S3", VLEN])
def test_compound_tables(save, query, name_type):
    record = [("flag", "u1"), ("name", name_type), ("v", ">f4", (3,)), ("at", [("x", "i2"), ("y.z", "f8")])]
    rows = np.array([(1, "ab", (1, 2, 3), (4, 0.5)), (0, "c", (5, 6, 7), (8, 1)),
                     (1, "ab", (9, 9, 9), (1, 2))], record)
    save({"run/hits": rows, "run/weight": [1, 2, 3]})
    assert query("in.h5 --table /run/hits --by name --agg sum:v[2] --agg sum:at.x --agg sum:at.y.z") == [
        "ab,12,5,2.5", "c,7,8,1"]
    assert query("in.h5 --table run --by hits.flag --agg sum:weight") == ["0,2", "1,4"]


def test_names_and_shapes(save, query, refusal):
    save({"k": [1, 1, 2], "xyz": np.arange(9).reshape(3, 3), "Narrow": [[1], [2], [3]], "a[0]": [5, 5, 5],
          "t": np.arange(12).reshape(3, 2, 2), "sub/x": [1, 1, 1], "mass": 0.5, "other": np.arange(7)})
    assert query("in.h5 --by k --agg sum:xyz[2] --agg sum:narrow --agg sum:a[0] --agg sum:t[1][0] "
                 "--agg sum:sub/x --agg sum:mass") == ["1,7,3,10,8,2,1", "2,8,3,5,10,1,0.5"]
    assert query("in.h5 --table /xyz --agg count:xyz") == ["3,3,3"]
    assert query("in.h5 --table /xyz --let cell=xyz --agg count:cell") == ["9"]
    assert query("in.h5 --by k --agg sum:xyz") == ["1,3,5,7", "2,6,7,8"]
    assert "write xyz[0]" in refusal("in.h5 --by k --agg sum:xyz*2")
    assert "xyz[2]" in refusal("in.h5 --by k --agg sum:xyz[3]")
    assert '"k" (3) and "other" (7)' in refusal("in.h5 --by k --agg sum:other")
    assert "--agg count:" in refusal("in.h5 --agg count")
    assert "/sub" in refusal("in.h5 --table /nope --agg count", ranks=2)


def test_unwritten_cells_have_the_fill_value(tmp_path, query):
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file.create_dataset("chunked", (100,), "i4", chunks=(10,), compression="gzip", fillvalue=2)[20:30] = 5
        file.create_dataset("plain", (100,), "i4", fillvalue=3)
    assert query("in.h5 --agg sum:chunked --agg sum:plain") == ["230,300"]


def test_snapshots_in_many_files(tmp_path, save, query, refusal):
    save({"Header/n": 0}, "s.0.h5")
    save({"gas/k": [1, 2], "gas/m": [0.5, 1]}, "s.1.h5")
    save({"gas/k": np.array([], "f8")}, "s.2.h5")
    save({"gas/k": np.array([2], "u1"), "gas/m": np.array([3], "f4")}, "s.3.h5")
    assert query("s.*.h5 --table /gas --by k --agg sum:m", ranks=3) == ["1,0.5", "2,4"]
    save({"gas/k": [1]}, "s.4.h5")
    message = refusal("s.*.h5 --table /gas --by k --agg sum:m", ranks=3)
    assert 's.4.h5, /gas: there is no column "m"' in message


def test_netcdf_grids(tmp_path, query, refusal):
    tas = np.random.default_rng(1).integers(1, 99, (5, 3, 3)).astype("f4")
    area = np.arange(9).reshape(3, 3)
    with netCDF4.Dataset(tmp_path / "in.nc", "w") as file:
        for name, length in {"time": None, "lat": 3, "lon": 3, "bnds": 2, "letters": 4}.items():
            file.createDimension(name, length)
        file.createVariable("lat", "f8", ("lat",))[:] = [-10, 0, 10]
        file.createVariable("time", "i4", ("time",))[:] = range(6)
        file["time"].bounds = "time_bnds"
        file.createVariable("time_bnds", "i4", ("time", "bnds"))[:] = np.zeros((6, 2))
        grid = file.createVariable("tas", "f4", ("time", "lat", "lon"), zlib=True, chunksizes=(2, 2, 3))
        grid[0], grid[2:] = tas[0], tas[1:]  # The second step is never written.
        file.createVariable("area", "i4", ("lon", "lat"))[:] = area
        zones = np.array([["s"], ["trop"], ["n"]], "S4").view("S1")
        file.createVariable("zone", "S1", ("lat", "letters"))[:] = zones
        file.createVariable("width", "i4", ("lon",))[:] = [1, 2, 3]
        file.createGroup("deep").createVariable("depth", "i4", ("lat",))[:] = [7, 8, 9]

    assert query("in.nc --by lat,zone,lon --agg sum:tas --agg count:tas --agg max:area", ranks=3) == [
        f"{lat},{zone},{j},{tas[:, i, j].sum():.0f},5,{area[j, i]}"
        for i, (lat, zone) in enumerate([(-10, "s"), (0, "trop"), (10, "n")]) for j in range(3)]
    assert query("in.nc --by time --agg count") == [f"{step},9" for step in range(6)]
    assert query("in.nc --table /deep --by lat --agg sum:depth") == ["-10,7", "0,8", "10,9"]
    assert "different dimensions" in refusal("in.nc --by lat --agg sum:width")


def test_files_must_agree_on_units_unless_times_are_decoded(save, query, refusal):
    save({"t": ([0], {"units": "days since 2000-01-01"}), "x": ([1], {"units": "K"}), "k": [1]}, "a.h5")
    save({"t": ([0], {"units": "days since 2001-01-01"}), "x": ([1], {"units": "C"}), "k": [b"1"]}, "b.h5")
    message = refusal("a.h5 b.h5 --agg sum:x", ranks=2)
    assert 'units "K" in a.h5, but numbers in the units "C" in b.h5' in message
    assert "but text in b.h5" in refusal("a.h5 b.h5 --by k --agg count")
    assert "days since 2001" in refusal("a.h5 b.h5 --by t --agg count")
    assert query("a.h5 b.h5 --let y=year(t) --by y --agg count") == ["2000,1", "2001,1"]


def test_unreadable_files_name_the_cure(tmp_path, save, refusal):
    with h5py.File(tmp_path / "odd.h5", "w") as file:
        file.create_dataset("zipped", (9,), "i4", compression=32999, allow_unknown_filter=True)
        file.create_dataset("ragged", (9,), h5py.vlen_dtype("i4"))
        file["words"] = [b"a"]
        file.create_group("frame").attrs["pandas_type"] = "frame"
    (tmp_path / "old.hdf").write_bytes(b"\16\3\23\1" + bytes(100))
    save({"x": np.arange(50000)}, options={"compression": "gzip"})
    whole = (tmp_path / "in.h5").read_bytes()
    (tmp_path / "cut.h5").write_bytes(whole[:-100])
    (tmp_path / "damaged.h5").write_bytes(whole[:-100] + bytes(100))
    for arguments, cure in {"odd.h5 --agg sum:zipped": "HDF5_PLUGIN_PATH", "odd.h5 --agg sum:ragged": "lists",
                            "odd.h5 --agg sum:words": "holds text",
                            "odd.h5 --table frame --agg count": "to_hdf",
                            "old.hdf --agg count": "h4toh5", "cut.h5 --agg sum:x": "truncated",
                            "damaged.h5 --agg sum:x": "damaged.h5, /x cannot be read"}.items():
        assert cure in refusal(arguments)


@pytest.mark.parametrize("version", ["earliest", "latest"])
def test_a_file_is_read_only_after_its_writer_has_closed_it(tmp_path, query, refusal, version):
    with h5py.File(tmp_path / "in.h5", "w", libver=version) as file:
        dataset = file.create_dataset("x", (4,), "i4", chunks=(2,))
        file.flush()
        dataset[:] = 1  # This stays in the writer's cache.
        assert "in.h5 is open for writing" in refusal("in.h5 --agg sum:x", ranks=2)
    with h5py.File(tmp_path / "in.h5"):
        assert query("in.h5 --agg sum:x") == ["4"]


@pytest.mark.parametrize("ranks", [1, 3])
def test_h5py_reads_the_output(tmp_path, fanin, query, ranks):
    (tmp_path / "in.csv").write_text("k,m/s,x\nµ,1,0.5\nµ,2,1\nlonger,,\n")  # Two groups leave a rank empty.
    arguments = "groupby in.csv --by k --agg count --agg sum:m/s --agg mean:x --sort".split()
    assert fanin(*arguments, "-o", "out.h5", ranks=ranks).status == 0
    with h5py.File(tmp_path / "out.h5") as file:
        assert list(file["/"]) == ["k", "count", "sum_m_s", "mean_x"]
        assert [dataset.dtype.str for dataset in file["/"].values()] == ["|S6", "<i8", "<i8", "<f8"]
        assert list(file["k"].asstr()) == ["longer", "µ"]
        assert list(file["count"]) == [1, 2]
        assert list(file["sum_m_s"]) == [file["sum_m_s"].attrs["_FillValue"], 3]
        assert file["sum_m_s"].attrs["long_name"] == b"sum_m/s"
        np.testing.assert_array_equal(file["mean_x"], [np.nan, 0.75])
        assert b"--agg mean:x" in file.attrs["command"]
        assert file.attrs["fanin_version"].decode() in fanin("--version").stdout
    assert query("out.h5 --by k --agg max:sum_m_s") == ["longer,", "µ,3"]

    assert fanin(*arguments, "--where", "x>9", "-o", "empty.h5", ranks=ranks).status == 0
    with h5py.File(tmp_path / "empty.h5") as file:
        assert [dataset.shape for dataset in file.values()] == [(0,)] * 4
    assert query("empty.h5 --by k --agg sum:count") == []
    assert sorted(path.name for path in tmp_path.iterdir()) == ["empty.h5", "in.csv", "out.h5"]


def test_schema(tmp_path, save, fanin):
    save({"gas/xyz": (np.zeros((5, 3), "f4"), {"units": "cm\x1b"}), "hits": np.zeros(2, [("id", ">u2")])},
         options={"compression": "gzip"})
    assert fanin("schema", "in.h5", ranks=2).stdout.splitlines() == [
        "/gas: 5 rows", "  xyz  float32  5 x 3, chunks of 5 x 3, deflate", '    @units = "cm\\x1b"',
        "/hits: 2 rows, chunks of 2, deflate", "  id  uint16 big-endian"]
    (tmp_path / "in.csv").write_text("name;price\nx;1.5\n")
    assert fanin("schema", "in.csv").stdout.splitlines() == [
        'header: line 1, "name;price"', "separator: semicolons", "columns, typed by their first rows:",
        "  text    name", "  number  price"]
    assert fanin("schema", "in.csv", "--no-header").stdout.split()[-4:] == ["text", "c1", "text", "c2"]
