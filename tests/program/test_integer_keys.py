"""A group-by takes a text table's integer keys as integers, which no result may show."""
import collections
import json

import h5py
import numpy as np
import pytest

ODD_KEYS = ["0", "-0", "00", "+1000", "01000", "1000.0", "1e3", "", "NA", "x", "-", "-1000", str(2 ** 63 - 1),
            str(2 ** 63), str(-2 ** 63), str(2 ** 64 + 1000), "1" * 30]


def write_keys(path, keys):
    path.write_text("key,v\n" + "".join(f"{key},1\n" for key in keys))


def counted(result):
    rows = result.rows()[1:]
    assert len(rows) == len(dict(rows))
    return {key: int(count) for key, count in rows}


@pytest.mark.parametrize("step, ranks", [(1, None), (1, 3), (2 ** 53 + 1, 3)])
def test_other_spellings_after_the_first_rows_stay_apart(fanin, tmp_path, step, ranks):
    ids = [str(1000 + i % 700 * step) for i in range(60_000)]
    keys = ids + ODD_KEYS * 2 + ids
    write_keys(tmp_path / "in.csv", keys)
    result = fanin("groupby", "in.csv", "--by", "key", "--agg", "count", ranks=ranks)
    assert counted(result) == collections.Counter(keys)


def test_later_steps_and_other_tables_see_the_keys_as_written(fanin, tmp_path):
    write_keys(tmp_path / "in.csv", [1000, 2000, 1000, -300])
    result = fanin("transform", "in.csv", "--by", "key", "--agg", "n=count",
                   "then", "groupby", "--by", "key,n", "--agg", "count",
                   "then", "select", "--let", 'name=concat(key,"x")', "--columns", "name,n")
    assert counted(result) == {"1000x": 2, "2000x": 1, "-300x": 1}

    result = fanin("groupby", "in.csv", "--let", "id=key", "--where", "id>0", "--by", "id", "--agg", "sum:id")
    assert counted(result) == {"1000": 2000, "2000": 2000}

    with h5py.File(tmp_path / "other.h5", "w") as file:
        file.update({"key": np.array([2000, 5000]), "w": np.ones(2)})
    result = fanin("groupby", "in.csv", "--join", "other.h5", "--on", "key", "--how", "full", "--by", "key",
                   "--agg", "count")
    assert counted(result) == {"1000": 2, "2000": 1, "-300": 1, "5000": 1}

    result = fanin("groupby", "in.csv", "--by", "v", "--agg", "m=argmax:key:key",
                   "then", "groupby", "--by", "m", "--agg", "count")
    assert counted(result) == {"2000": 1}


def test_many_rarely_repeated_ids_are_shuffled_uncombined_on_one_host(fanin, tmp_path):
    random = np.random.default_rng(5)
    ids = random.choice(random.integers(-2**62, 2**62, 200_000), 400_000)
    values = random.integers(0, 1000, len(ids))
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file["id"], file["x"] = ids, values
    fanin(*"groupby in.h5 --by id --agg sum:x --agg var:x --sort -o out.h5".split(),
          "--memory", "1G", "--metrics", "m.json")
    assert json.loads((tmp_path / "m.json").read_text())["ranks"][0]["totals"]["records_bypassed"] > 0
    keys, groups = np.unique(ids, return_inverse=True)
    with h5py.File(tmp_path / "out.h5") as result:
        assert np.array_equal(result["id"], keys)
        assert np.array_equal(result["sum_x"], np.bincount(groups, values))
