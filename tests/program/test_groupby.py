"""groupby against exact arithmetic in Python."""
import csv
import math
import random
import statistics
from collections import defaultdict
from fractions import Fraction

import h5py
import numpy
import pytest

EXACT = ["count", "count:x", "sum:x", "mean:x", "min:x", "max:x", "sum:n", "max:n", "median:n",
         "count_distinct:n", "count_distinct:b", "min:b", "top:x:2"]


def aggregates(names):
    return [part for name in names for part in ("--agg", name)]


def write_table(path, header, rows):
    with open(path, "w", newline="") as file:
        csv.writer(file).writerows([header, *rows])


def random_rows(count, keys, seed=1):
    rng = random.Random(seed)

    def key(number):
        return "" if number == 0 else f"key,{number}" + "\n\"long\" " * (number % 4)

    def number():
        return rng.choice([None, rng.randrange(-9, 9), rng.gauss(0, 1) * 10.0 ** rng.randrange(-40, 40)])

    return [(key(int(rng.random() ** 3 * keys)), f"b{rng.randrange(3)}", number(),
             rng.randrange(-5, 5) * 2 ** 61 + 2 * rng.randrange(3)) for _ in range(count)]


def expected_row(rows):
    xs = [row[2] for row in rows if row[2] is not None]
    ns = sorted(row[3] for row in rows)
    total = sum(map(Fraction, xs))
    total = int(total) if all(isinstance(x, int) for x in xs) else float(total)
    of_x = [total, float(total) / len(xs), min(xs), max(xs)] if xs else [None] * 4
    median = (ns[len(ns) // 2] + ns[(len(ns) - 1) // 2]) // 2
    return [len(rows), len(xs), *of_x, sum(ns), max(ns), median, len(set(ns)), len({row[1] for row in rows}),
            min(row[1] for row in rows), *(sorted(xs, reverse=True) + [None] * 2)[:2]]


def same(text, value):
    if value is None or isinstance(value, str):
        return text == (value or "")
    return float(text) == value if isinstance(value, float) else Fraction(text) == value


def check(result, rows, keys):
    groups = defaultdict(list)
    for row in rows:
        groups[row[:keys]].append(row)
    found = result.rows()[1:]
    assert sorted(tuple(row[:keys]) for row in found) == sorted(groups)
    for row in found:
        expected = expected_row(groups[tuple(row[:keys])])
        assert all(map(same, row[keys:], expected)) and len(row) == keys + len(expected), (row, expected)


@pytest.mark.parametrize("ranks", [None, 2, 3, 7])
@pytest.mark.parametrize("keys", [0, 1, 2])
def test_exact_aggregates(fanin, tmp_path, ranks, keys):
    rows = random_rows(5000, 400)
    write_table(tmp_path / "t.csv", "abxn", rows)
    by = ["--by", ",".join("ab"[:keys])] if keys else []
    check(fanin("groupby", "t.csv", *by, *aggregates(EXACT), "--partitions", 11, ranks=ranks), rows, keys)


@pytest.mark.parametrize("wanted", [EXACT, [name for name in EXACT if name != "median:n"]])
def test_the_smallest_budget_gives_the_same_bytes(fanin, tmp_path, wanted):
    write_table(tmp_path / "t.csv", "abxn", random_rows(200_000, 100_000) + random_rows(100_000, 1))
    query = ["groupby", "t.csv", "--by", "a", *aggregates(wanted), "--sort"]
    ample = fanin(*query, ranks=3)
    assert len(ample.rows()) > 50_000
    assert fanin(*query, "--memory", "4M", ranks=2).stdout == ample.stdout


def test_quantiles_of_a_group_larger_than_memory(fanin, tmp_path):
    values = numpy.random.default_rng(1).lognormal(0, 3, 500_001) * numpy.tile([1, -1, 0], 166_667)
    with h5py.File(tmp_path / "t.h5", "w") as file:
        file["x"] = values
    quantiles = [0, 0.1234567, 0.5, 0.9, 1]
    wanted = aggregates(f"quantile:x:{q}" for q in quantiles)
    result = fanin("groupby", "t.h5", *wanted, "--memory", "4M", ranks=3)
    assert list(map(float, result.rows()[1])) == pytest.approx(numpy.quantile(values, quantiles), rel=1e-12)


@pytest.mark.parametrize("ranks", [None, 3])
def test_moments_survive_a_large_mean(fanin, tmp_path, ranks):
    rng = random.Random(2)
    rows = [(rng.randrange(100), rng.random(), rng.randrange(4) / 8) for _ in range(3000)]
    write_table(tmp_path / "t.csv", "tyw", [(17 * 10 ** 17 + t, y + t / 100, w) for t, y, w in rows])
    t, y, w = map(numpy.array, zip(*rows))
    y += t / 100
    query = ["groupby", "t.csv", "--partitions", 5]
    plain = fanin(*query, *aggregates(["var:t", "std:y", "corr:t:y"]), ranks=ranks)
    expected = [statistics.variance(t.tolist()), numpy.std(y, ddof=1), numpy.corrcoef(t, y)[0, 1]]
    assert list(map(float, plain.rows()[1])) == pytest.approx(expected, rel=1e-12)

    weighted = fanin(*query, *aggregates(["var:t", "sum:y", "mean:y"]), "--weight", "w", ranks=ranks)
    total = math.fsum(w * y)
    expected = [float(numpy.cov(t, aweights=w)), total, total / w.sum()]
    assert list(map(float, weighted.rows()[1])) == pytest.approx(expected, rel=1e-12)


def test_approx_distinct_is_close_and_does_not_depend_on_ranks(fanin, tmp_path):
    sizes = [1, 50, 1000, 1100, 5000, 100_000]
    rows = [(size, f"v{i % size}") for size in sizes for i in range(size + 500)]
    write_table(tmp_path / "t.csv", "kv", rows)
    query = ["groupby", "t.csv", "--by", "k", "--agg", "approx_distinct:v", "--sort", "--partitions", 6]
    found = fanin(*query).rows()[1:]
    assert [int(row[1]) for row in found] == pytest.approx(sizes, rel=0.05)
    assert fanin(*query, ranks=3).rows()[1:] == found


def test_integer_keys_of_any_range(fanin, tmp_path):
    rng = numpy.random.default_rng(3)
    keys = numpy.concatenate([rng.integers(0, 9, 3000), numpy.arange(0, -9000, -1),
                              rng.integers(-2**63, 2**63, 3000), rng.integers(0, 9, 3000)])
    with h5py.File(tmp_path / "t.h5", "w") as file:
        file["k"] = keys
        file["edge"] = numpy.resize([2**63 - 1, 2**63 - 2], len(keys))
    found = fanin("groupby", "t.h5", "--by", "k", "--agg", "count", "--agg", "min:edge", "--sort").rows()[1:]
    assert [(int(row[0]), int(row[1])) for row in found] == list(zip(*numpy.unique(keys, return_counts=True)))
    assert {row[2] for row in found} == {str(2**63 - 1), str(2**63 - 2)}
    assert len(fanin("groupby", "t.h5", "--by", "edge").rows()) == 3


def test_sort_order(fanin):
    keys = ["", "-inf", "-5", "0.5", "007", "7", "10", "9007199254740992", "9007199254740993", "1e30",
            "NA", "a", "a\x01", "ab", "é"]
    table = "k,v\n" + "".join(f"{key},1\n" for key in reversed(keys))
    assert [row[0] for row in fanin("groupby", "-", "--by", "k", "--sort", stdin=table).rows()[1:]] == keys


def test_an_earlier_result_is_never_taken_for_input(fanin, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/t.csv").write_text("k\n2\n10\n")
    query = ["groupby", "data", "--by", "k", "--overwrite", "-o"]
    assert fanin(*query, "keys.h5").status == 0 and fanin(*query, "data/out.csv").status == 0
    again = fanin(*query, "data/out.csv", ranks=2)
    assert again.status == 2 and "both the result and an input" in again.stderr
    assert "stored as text" in fanin("groupby", "keys.h5", "--agg", "max:k").stderr


def test_results_at_the_edge_of_doubles(fanin):
    table = "n,x,y\n9007199254740993,1e200,1\n9007199254740994,3e200,2\n"
    result = fanin("groupby", "-", *aggregates(["median:n", "corr:x:y"]), stdin=table)
    assert result.rows()[1] == ["9007199254740994", "1"]


def test_no_rows_and_no_keys_give_one_row(fanin):
    result = fanin("groupby", "-", *aggregates(["count", "sum:v", "median:v"]), stdin="k,v\n")
    assert result.rows() == [["count", "sum_v", "median_v"], ["0", "", ""]]


def test_a_name_with_a_comma_is_not_split(fanin):
    result = fanin("groupby", "-", "--by", "a,b", stdin='a,b,"a,b"\n1,2,3\n')
    assert result.rows() == [["a,b", "count"], ["3", "1"]]


@pytest.mark.parametrize("ranks", [None, 3])
@pytest.mark.parametrize("arguments, status, words", [
    ("absent.csv --by k", 1, ["absent.csv"]),
    ("t.csv --by colour", 1, ['"colour"', "weight"]),
    ("t.csv --agg sum:weight", 1, ["t.csv", "line 3002", '"weight"', "12kg"]),
    ("t.csv --agg max:weight", 1, ["t.csv", "line 3002", '"weight"', "12kg"]),
    ("t.csv --agg min:first", 1, ["t.csv", "line 2,", '"first"', "none"]),
    ("t.csv --agg var:k --weight sign", 1, ["line 3002", "negative"]),
    ("t.csv --agg sum:k,max:k", 2, ["repeat --agg"]),
    ("t.csv --agg top:k:1000 --memory 16M", 2, ["1000 columns", "--memory"]),
    ("t.csv --let w=1/0 --agg sum:k --weight w", 1, ["not finite"]),
    ("t.csv --bye k", 2, ["--bye"]),
    ("t.csv --agg total:k", 2, ["total", "count_distinct"]),
    ("t.csv --agg quantile:k:50", 2, ["from 0 to 1"]),
    ("t.csv --agg count --agg count", 2, ["two columns"]),
    ("t.csv --agg count --weight k", 2, ["--weight"]),
    ("t.csv --memory 1M", 2, ["minimum is 4M"]),
    ("t.csv --partitions 0", 2, ["--partitions"]),
])
def test_a_mistake_gives_one_message_and_no_output(fanin, tmp_path, ranks, arguments, status, words):
    rows = [(1, 5, "none", 1)] + [(1, 5, 5, 1)] * 2999 + [(1, "12kg", 5, -1)]
    write_table(tmp_path / "t.csv", ["k", "weight", "first", "sign"], rows)
    result = fanin("groupby", *arguments.split(), "-o", "out.csv", ranks=ranks)
    messages = [line for line in result.stderr.splitlines() if line.startswith("fanin: ")]
    assert (result.status, len(messages), result.stdout) == (status, 1, ""), result.stderr
    assert all(word in messages[0] for word in words), messages
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv"]
