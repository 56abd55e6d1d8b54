"""Quantiles: of groups that no rank should receive whole, of small ones, and of a grid's cells."""
import json
import signal

import h5py
import numpy as np
import pytest

from interruptions import RESUMABLE, interrupt

ROWS = 200_000
QUANTILES = [0, 0.1, 0.5, 0.999, 1]
AGGREGATES = [f"--agg={form}" for q in QUANTILES for form in (f"quantile:x:{q}", f"w{q}=quantile:x:{q}@w")]
KEYS = {
    "one": lambda random: np.zeros(ROWS, int),
    "few": lambda random: random.integers(0, 5, ROWS),
    # Keys so far apart are hashed.
    "one_among_many": lambda random: np.where(random.random(ROWS) < 0.97, 7,
                                              random.integers(0, 1 << 60, ROWS)),
}


def write(path, **columns):
    with h5py.File(path, "w") as file:
        file.update(columns)


def most_received(path):
    """The most bytes that a rank got in shuffles and trees, with those that it sent to itself."""
    ranks = json.loads(path.read_text())["ranks"]
    return max(rank["totals"]["bytes_received"] + rank["totals"]["bytes_kept"] for rank in ranks)


@pytest.mark.parametrize("keys, steps", [
    ("one", "groupby in.h5 --agg m=median:x"), ("one", "groupby in.h5 --agg m=median:x@w"),
    ("few", "groupby in.h5 --by k --agg m=median:x"),
    ("one_among_many", "groupby in.h5 --by k --agg m=median:x"),
    ("one", "transform in.h5 --agg m=median:x then groupby --agg m=max:m")])
def test_no_rank_receives_a_quarter_of_a_large_group(fanin, tmp_path, keys, steps):
    random = np.random.default_rng(1)
    k, x = KEYS[keys](random), random.normal(size=ROWS)
    x[k == k[0]] += 10
    write(tmp_path / "in.h5", k=k, x=x, w=np.ones(ROWS))
    rows = fanin(*steps.split(), "--metrics", "m.json", ranks=4).rows()[1:]
    group = x[k == np.median(k)]
    found = next(float(row[-1]) for row in rows if len(row) == 1 or int(row[0]) == np.median(k))
    assert found == (np.sort(group)[(len(group) - 1) // 2] if "@" in steps else np.median(group))
    assert most_received(tmp_path / "m.json") < group.nbytes / 4


VALUES = {
    "doubles": lambda random: random.normal(size=ROWS) * 10.0 ** random.integers(-200, 200, ROWS),
    "float32": lambda random: np.float32(random.normal(size=ROWS) * random.choice([1, 1, np.nan], ROWS)),
    "repeats": lambda random: random.choice([-np.inf, -1, -0.0, 0, 0, 5e-324, 2.5, np.inf], ROWS),
    "integers": lambda random: random.integers(-50, 5000, ROWS) + (random.random(ROWS) < 0.7) * (1 << 62),
}


@pytest.mark.parametrize("keys, values", [("one", "doubles"), ("few", "float32"), ("few", "repeats"),
                                          ("one_among_many", "integers")])
def test_histograms_give_the_bits_of_a_selection_in_memory(fanin, tmp_path, keys, values):
    random = np.random.default_rng(2)
    weights = random.integers(0, 4, ROWS) * 10.0 ** random.integers(-20, 1, ROWS)
    write(tmp_path / "in.h5", k=KEYS[keys](random), x=VALUES[values](random), w=weights)
    job = ["groupby", "in.h5", "--by", "k", *AGGREGATES, "--agg", "count", "--agg", "max:x", "--sort"]
    in_memory = fanin(*job, "--memory", "1G").rows()
    for ranks in None, 3:
        assert fanin(*job, "--memory", "4M", ranks=ranks).rows() == in_memory


def test_a_large_group_among_bypassed_rows_keeps_its_other_aggregates(fanin, tmp_path):
    random = np.random.default_rng(3)
    k = np.where(random.random(ROWS) < 0.6, "the key of the large group", random.integers(0, 1 << 40, ROWS))
    x = random.integers(0, 10_000, ROWS)
    (tmp_path / "in.csv").write_text("k,x,s\n" + "".join(f"{a},{b},w{b}\n" for a, b in zip(k, x)))
    job = "groupby in.csv --by k --agg median:x --agg count --agg min:s --agg count_distinct:x --sort".split()
    rows = fanin(*job, "--memory", "4M", "--metrics", "m.json", ranks=3).rows()
    ranks = json.loads((tmp_path / "m.json").read_text())["ranks"]
    assert any(rank["totals"]["records_bypassed"] for rank in ranks)
    assert not any(rank["totals"]["oversized_groups"] for rank in ranks)
    assert rows == fanin(*job).rows()
    large = x[k == "the key of the large group"]
    assert [float(cell) for cell in rows[-1][1:3]] == [np.median(large), len(large)]


def test_a_large_group_is_resumed_on_other_ranks(fanin, tmp_path):
    x = np.random.default_rng(4).normal(size=5 * ROWS).astype("f4")
    write(tmp_path / "in.h5", x=x)
    (tmp_path / "scratch").mkdir()
    job = ["groupby", "in.h5", "--agg", "median:x", "--partitions", 200]
    assert interrupt(fanin, signal.SIGUSR1, *job, ranks=2)[0] == 75
    rows = fanin(*job, *RESUMABLE, "--metrics", "m.json", ranks=3).rows()
    assert float(rows[1][0]) == np.median(x.astype("f8"))
    assert most_received(tmp_path / "m.json") < x.nbytes / 20


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_quantiles_of_every_size_of_small_group(fanin, tmp_path, dtype):
    random = np.random.default_rng(5)
    k = random.permutation(np.repeat(np.arange(300), np.arange(300) + 1))
    x = (random.integers(0, np.where(k % 2 == 0, 9, 10**6)) - 5).astype(dtype)
    write(tmp_path / "in.h5", k=k, x=x)
    eighths = np.arange(9) / 8
    aggregates = [f"--agg=quantile:x:{q}" for q in eighths]
    rows = fanin("groupby", "in.h5", "--by", "k", *aggregates, "--sort").rows()
    expected = [[key, *np.quantile(x[k == key].astype("f8"), eighths)] for key in range(300)]
    assert [list(map(float, row)) for row in rows[1:]] == expected


@pytest.mark.parametrize("condition", ["time>=0", "lon>2 and lat!=7"])
def test_medians_of_the_cells_of_maps_with_gaps_and_two_widths(fanin, tmp_path, condition):
    random = np.random.default_rng(6)
    maps = random.integers(0, 1000, (42, 11, 70)) * random.choice([1, 1, 1, np.nan], (42, 11, 70))
    for name, part in {"a.nc": maps[:21].astype("f4"), "b.nc": maps[21:]}.items():
        with h5py.File(tmp_path / name, "w") as file:
            file["x"] = part
            for axis, dimension in enumerate(["time", "lat", "lon"]):
                file[dimension] = np.arange(part.shape[axis])
                file[dimension].make_scale()
                file["x"].dims[axis].attach_scale(file[dimension])
    job = ["groupby", "a.nc", "b.nc", "--where", condition, "--by", "lat,lon", "--agg", "median:x", "--sort"]
    expected = [[lat, lon, median] for (lat, lon), median in np.ndenumerate(np.nanmedian(maps, axis=0))
                if condition == "time>=0" or (lon > 2 and lat != 7)]
    assert [list(map(float, row)) for row in fanin(*job, "--partitions", 2).rows()[1:]] == expected
