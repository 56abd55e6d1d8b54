"""Encoded columns: what filters leave unread, and answers at the limits of the dense paths."""
import json
import math
from fractions import Fraction

import h5py
import numpy as np
import pytest

LAT = np.linspace(-85, 85, 18)
LON = np.arange(0.0, 360, 10)
MAP = LAT.size * LON.size


def write_grid(path, year, values, **layout):
    with h5py.File(path, "w") as file:
        file.attrs["year"] = year
        for name, coordinate in {"time": np.arange(len(values)) + 0.5, "lat": LAT, "lon": LON}.items():
            file[name] = coordinate
            file[name].make_scale()
        file["time"].attrs.update(units=f"days since {year}-01-01", calendar="360_day")
        file.create_dataset("tas", data=values, **layout)
        for axis, name in enumerate(("time", "lat", "lon")):
            file["tas"].dims[axis].attach_scale(file[name])


def write_table(path, **columns):
    with h5py.File(path, "w") as file:
        file.update(columns)


@pytest.fixture
def counted(fanin, tmp_path):
    """A job's rows without the header, and how many it has read."""
    def run(*arguments, ranks=None):
        (tmp_path / "m.json").unlink(missing_ok=True)
        rows = fanin(*arguments, "--metrics", "m.json", ranks=ranks).rows()[1:]
        ranks = json.loads((tmp_path / "m.json").read_text())["ranks"]
        return rows, sum(rank["totals"]["input_records"] for rank in ranks)
    return run


@pytest.fixture
def years(tmp_path):
    """Three years whose values are their days, in chunks of a month and a third of the map."""
    (tmp_path / "tas").mkdir()
    days = np.arange(360, dtype="f4")[:, None, None] + np.zeros((LAT.size, LON.size), "f4")
    for year in (2000, 2001, 2002):
        write_grid(tmp_path / f"tas/{year}.nc", year, days, chunks=(30, 6, LON.size), compression="gzip")


@pytest.mark.parametrize("condition, passing, read", [
    ("year(time)==2001", 360 * MAP, 360 * MAP),
    ('split(file(),"/",2)=="2002.nc"', 360 * MAP, 360 * MAP),
    ('attr("year")>2001', 360 * MAP, 360 * MAP),
    ('date(time)>="2002-12-01"', 30 * MAP, 30 * MAP),
    ("year(time)==2000 and lat>80", 360 * LON.size, 360 * LON.size),
    ("not (year(time)>2000 or month(time)>1) and tas<10", 10 * MAP, 30 * MAP),
    ("year(time)==1999", 0, 0),
    ("year(time)==2000 or lat>80", 360 * MAP + 720 * LON.size, 1080 * MAP),
    ("year(time)==2000 or tas==7", 362 * MAP, 1080 * MAP),
])
def test_conditions_skip_what_they_rule_out(counted, years, condition, passing, read):
    rows, records = counted("groupby", "tas", "--where", condition, "--agg", "count:tas", ranks=3)
    assert rows == [[str(passing)]]
    assert passing <= records <= read


def test_a_job_with_a_checkpoint_skips_too(counted, years):
    rows, records = counted("groupby", "tas", "--where", "year(time)==2001", "--agg", "mean:tas",
                            "--checkpoint", "saved")
    assert (rows, records) == ([["179.5"]], 360 * MAP)


def test_a_file_that_its_name_rules_out_is_not_read(counted, years, tmp_path):
    (tmp_path / "tas/2003.nc").write_bytes(b"\x89HDF\r\n\x1a\n and nothing more")
    others = 'split(file(),"/",2)<"2001"'
    assert counted("groupby", "tas", "--where", others, "--agg", "max:tas")[0] == [["359"]]
    for name in "abc":
        (tmp_path / f"{name}.csv").write_text("x\n" + f"{ord(name)}\n" * 5)
    assert counted("groupby", "a.csv", "b.csv", "c.csv", "--where", 'file()=="b.csv"', "--agg", "sum:x",
                   ranks=3) == ([["490"]], 5)
    assert counted("groupby", "a.csv", "--where", 'file()=="b.csv"', "--agg", "count") == ([["0"]], 0)


def test_a_fault_in_a_coordinate_is_still_reported(fanin, years):
    result = fanin("groupby", "tas", "--where", "weekday(time)==1", "--agg", "count:tas")
    assert result.status != 0
    assert "2000.nc, /, cell [0, 0, 0]" in result.stderr


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("expression, width", [("x", 0.1), ("x", 3), ("log10(x)", 0.05), ("ln(x)", 1)])
def test_coded_bins_are_those_of_single_rows(fanin, tmp_path, dtype, expression, width):
    """After a sort, the same values come in plain batches."""
    random = np.random.default_rng(1)
    edges = np.arange(-200, 200) * float(width)
    if expression != "x":
        edges = (10 if expression == "log10(x)" else np.e) ** edges.clip(-30, 30)
    near = [edges.astype(dtype)]
    for direction in (np.inf, np.inf, -np.inf):
        near.append(np.nextafter(near[-1] if direction > 0 else near[0], np.array(direction, dtype)))
    unusual = np.array([0, -0.0, np.nan, np.inf, -np.inf, 1e-44, -1e-44], dtype)
    x = np.concatenate([*near, unusual, random.normal(0, 9, 40_000).astype(dtype)])
    write_table(tmp_path / "t.h5", x=x)
    fanin("select", "t.h5", "--columns", f"coded=bin({expression},{width})", "-o", "coded.csv").rows()
    fanin("select", "t.h5", "--columns", "x", "--order-by", "row()", "then", "select", "--columns",
          f"coded=bin({expression},{width})", "-o", "plain.csv").rows()
    assert (tmp_path / "coded.csv").read_text() == (tmp_path / "plain.csv").read_text()


def test_hypot_is_within_a_last_place(fanin, tmp_path):
    random = np.random.default_rng(2)
    exponents = random.choice([-320, -200, -9, 0, 0, 0, 1, 200, 307], (2, 3000))
    x, y = random.normal(size=(2, 3000)) * 10.0 ** exponents
    x[:3], y[:3] = (0, 3, np.inf), (0, 4, 1)
    write_table(tmp_path / "t.h5", x=x, y=y)
    rows = fanin("select", "t.h5", "--columns", "hypot(x,y)").rows()[1:]
    lengths = np.array([float(row[0]) for row in rows])
    assert list(lengths[:3]) == [0, 5, np.inf]
    np.testing.assert_array_max_ulp(lengths[3:], np.hypot(x, y)[3:], 1)


@pytest.mark.parametrize("dtype, spread", [("f4", 0), ("f4", 12), ("f4", 35), ("f8", 3), ("f8", 100)])
def test_sums_of_maps_stay_exact_when_magnitudes_change(fanin, tmp_path, dtype, spread):
    """Each file has other magnitudes, so the plain sums must be planned anew."""
    random = np.random.default_rng(3)
    files = []
    for year in range(2000, 2004):
        scale = 10.0 ** random.uniform(-spread, spread, (40, 1, 1) if year % 2 else ())
        files.append((random.uniform(1, 2, (40, LAT.size, LON.size)) * scale).astype(dtype))
        write_grid(tmp_path / f"{year}.nc", year, files[-1])
    values = np.concatenate(files).astype("f8")
    by_cell = fanin("groupby", "*.nc", "--by", "lat,lon", "--agg", "sum:tas", "--sort").rows()[1:]
    assert [float(row[2]) for row in by_cell] == [math.fsum(cell) for cell in values.reshape(-1, MAP).T]
    weighted = fanin("groupby", "*.nc", "--by", "lat", "--agg", "sum:tas@lat+90", "--sort", ranks=3)
    expected = [math.fsum((values[:, i] * (lat + 90)).ravel()) for i, lat in enumerate(LAT)]
    assert [float(row[1]) for row in weighted.rows()[1:]] == expected


def test_variances_of_cells_lose_nothing_to_a_large_mean_or_a_first_outlier(fanin, tmp_path):
    values = 1e9 + np.random.default_rng(4).normal(size=(100, LAT.size, LON.size))
    values[0, ::2] = 0
    write_grid(tmp_path / "a.nc", 2000, values)
    rows = fanin("groupby", "a.nc", "--by", "lat,lon", "--agg", "var:tas", "--sort").rows()[1:]
    for row, cell in list(zip(rows, values.reshape(-1, MAP).T))[::17]:
        exact = [Fraction(value) for value in cell]
        mean = sum(exact) / len(exact)
        assert float(row[2]) == pytest.approx(float(sum((v - mean) ** 2 for v in exact) / 99), rel=1e-13)


@pytest.mark.parametrize("memory", ["4M", "1G"])
@pytest.mark.parametrize("keys", ["falling", "widening", "outlier", "sparse runs"])
def test_integer_keys_outgrow_their_array(fanin, tmp_path, keys, memory):
    random = np.random.default_rng(5)
    rows = np.arange(120_000)
    key = {"falling": -rows // 3, "widening": (random.uniform(-1, 1, rows.size) * rows / 9).astype(int),
           "outlier": np.where(rows == 90_000, -2 ** 63, rows % 700),
           "sparse runs": rows // 50 * 10 ** 14}[keys]
    mass = random.integers(1, 1000, rows.size).astype("f4")
    write_table(tmp_path / "t.h5", key=key, mass=mass)
    result = fanin("groupby", "t.h5", "--by", "key", "--agg", "count", "--agg", "sum:mass", "--sort",
                   "--memory", memory, ranks=3).rows()[1:]
    distinct, group, counts = np.unique(key, return_inverse=True, return_counts=True)
    expected = list(zip(distinct, counts, np.bincount(group, mass)))
    assert [(int(k), int(n), float(m)) for k, n, m in result] == expected


@pytest.mark.parametrize("width, names", [(1, 20), (5, 100), (8, 6000), (9, 300), (16, 4500)])
def test_short_strings_are_the_same_as_a_dictionary_and_after_it_is_full(fanin, tmp_path, width, names):
    random = np.random.default_rng(width)
    letters = random.integers(ord("a"), ord("z"), (names, width), dtype="u1")
    letters[random.random(letters.shape) < 0.05] = 0  # What follows a zero byte is no part of the string.
    if width == 16:
        letters[:2] = 255  # The look-up table's own dummy entries have these bytes.
        letters[1, :8] = 0
    rows = 60_000
    chosen = (random.random(rows) * np.linspace(1, names, rows)).astype(int)
    write_table(tmp_path / "t.h5", name=letters.view(f"S{width}")[chosen, 0], row=np.arange(rows))
    expected = {}
    for row, index in enumerate(chosen):
        name = letters[index].tobytes().split(b"\0")[0]
        expected[name] = expected.get(name, 0) + row
    assert fanin("groupby", "t.h5", "--by", "name", "--agg", "sum:row", "-o", "out.csv").status == 0
    lines = (tmp_path / "out.csv").read_bytes().splitlines()[1:]
    assert sorted(lines) == sorted(b"%s,%d" % group for group in expected.items())
