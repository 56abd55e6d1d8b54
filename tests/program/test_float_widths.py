"""A column that is float32 in one file and float64 in another: each value is compared in its own width."""
from collections import Counter

import h5py
import numpy as np
import pytest

ROWS = 30000
# The float32 nearest 0.7 is below it. As a float32 it is in the bin 0.7, and as a double in the bin 0.6.
BELOW = float(np.float32(0.7))
BINS = {"narrow.h5": {0.7: "0.7", BELOW: "0.7", 0.25: "0.2"},
        "wide.h5": {0.7: "0.7", BELOW: "0.6", 0.25: "0.2"}}


@pytest.fixture
def expected(tmp_path):
    """Writes the two files and a table of all their ids. Returns the count for each bin and `x>=0.7`."""
    random = np.random.default_rng(5)
    ids = random.permutation(2 * ROWS).reshape(2, ROWS)
    counts = Counter()
    for (name, bins), dtype, own_ids in zip(BINS.items(), ["f4", "f8"], ids):
        values = random.choice(list(bins), ROWS)
        with h5py.File(tmp_path / name, "w") as file:
            file.update({"id": own_ids, "x": values.astype(dtype)})
        counts.update(bins[value] for value in values)
    with h5py.File(tmp_path / "ids.h5", "w") as file:
        file.update({"id": np.arange(2 * ROWS), "y": random.random(2 * ROWS)})
    return [[edge, str(int(edge == "0.7")), str(count)] for edge, count in sorted(counts.items())]


@pytest.mark.parametrize("files", ["narrow.h5 wide.h5", "wide.h5 narrow.h5"])
def test_joins_and_sorts_keep_each_value_in_its_width(fanin, expected, tmp_path, files):
    (tmp_path / "both").mkdir()
    for number, name in enumerate(files.split()):
        (tmp_path / name).rename(tmp_path / "both" / f"{number}.h5")
    for steps, memory, ranks in [
            ("groupby both", "1G", None),
            ("groupby both --join ids.h5 --on id", "1G", None),
            ("groupby both --join ids.h5 --on id", "4M", 3),
            ("groupby ids.h5 --join both --on id", "1G", None),
            ("groupby ids.h5 --join both --on id --how full", "4M", None),
            ("select both --order-by id --limit 60000 then groupby", "4M", 3),
            ("transform both --by id --agg n=count then groupby --where n>0", "4M", None)]:
        result = fanin(*steps.split(), "--by", "bin(x,0.1),x>=0.7", "--sort", "--memory", memory, ranks=ranks)
        assert result.rows()[1:] == expected, (steps, memory)


@pytest.mark.parametrize("memory", ["4M", "1G"])
def test_a_result_of_a_float32_column_is_float32_if_that_can_hold_it(fanin, expected, tmp_path, memory):
    (tmp_path / "narrow.h5").rename(tmp_path / "a.h5")
    result = fanin(*"groupby a.h5 wide.h5 --by id --agg x=max:x then groupby --by bin(x,0.1) --sort".split(),
                   "--memory", memory)
    small = int(expected[0][2])
    assert result.rows()[1:] == [["0.2", str(small)], ["0.7", str(2 * ROWS - small)]]


@pytest.mark.parametrize("width, digits", [("0.1", 1), ("0.001", 3)])
def test_bin_edges_are_rounded_to_float16(fanin, tmp_path, width, digits):
    edges = np.round(np.arange(-300, 300) * float(width), digits)
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file["x"] = np.repeat(edges, 5).astype("f2")
    rows = fanin("groupby", "in.h5", "--by", f"bin(x,{width})", "--sort").rows()[1:]
    assert [(float(edge), count) for edge, count in rows] == [(edge, "5") for edge in edges]
