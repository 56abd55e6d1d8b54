"""Weights, the rows of extremes, texts that stand for quantities, and numbers at the edge of doubles."""
import csv
import itertools
import math
import random
from collections import defaultdict
from decimal import Decimal
from fractions import Fraction

import h5py
import numpy
import pytest


def run(fanin, tmp_path, header, rows, wanted, *options, ranks=None):
    with open(tmp_path / "t.csv", "w", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows([header, *rows])
    return fanin("groupby", "t.csv", *(f"--agg={name}" for name in wanted), *options, ranks=ranks)


def by_key(rows):
    groups = defaultdict(list)
    for key, *values in rows:
        groups[str(key)].append(values)
    return groups


def weighted_quantile(pairs, share):
    pairs = sorted((x, Fraction(w)) for x, w in pairs if x is not None and w)
    total = sum(w for _, w in pairs)
    sums = itertools.accumulate(w for _, w in pairs)
    reached = (x for (x, _), up_to in zip(pairs, sums) if float(up_to / total) >= share and
               (share < 1 or up_to == total))
    return next(reached, None)


def comoment(xs, ys, ws):
    """The sum of the weighted products of the deviations, exactly."""
    xs, ys, ws = ([Fraction(value) for value in values] for values in (xs, ys, ws))
    return (sum(w * x * y for x, y, w in zip(xs, ys, ws)) -
            sum(w * x for x, w in zip(xs, ws)) * sum(w * y for y, w in zip(ys, ws)) / sum(ws))


def root(fraction):
    return float((Decimal(fraction.numerator) / Decimal(fraction.denominator)).sqrt())


def spreads(xs, ys, ws):
    """std, pstd and corr."""
    total = sum(map(Fraction, ws))
    squares, products = comoment(xs, xs, ws), comoment(xs, ys, ws)
    correlation = root(products ** 2 / squares / comoment(ys, ys, ws))
    return [root(squares / (total - sum(Fraction(w) ** 2 for w in ws) / total)), root(squares / total),
            correlation if products > 0 else -correlation]


def test_names_and_weights_of_single_aggregates(fanin, tmp_path):
    wanted = ["M=sum:m", "mean:x@m", "plain = mean:x", "n=count", "sum:a@b", "`a=b`=sum:x:y@a@b", "t=top:x:2",
              "corr:x:x:y", "quantile:x:y:0.50@m", "pvar:x@m"]
    result = run(fanin, tmp_path, ["m", "x", "a@b", "x:y"], [(1, 10, 5, 1), (3, 20, 6, 2)], wanted)
    header, row = result.rows()
    assert header == ["M", "mean_x", "plain", "n", "sum_a@b", "a=b", "t_1", "t_2", "corr_x_x:y",
                      "quantile_x:y_0.50", "pvar_x"]
    assert list(map(float, row)) == pytest.approx([4, 17.5, 15, 2, 11, 17, 20, 10, 1, 2, 18.75])


def test_the_querys_weight_reaches_every_aggregate_that_takes_one(fanin, tmp_path):
    rng = random.Random(1)
    rows = [(rng.random(), rng.random(), rng.random() ** 4, 1) for _ in range(50)]
    names = ["sum:x", "mean:x", "var:x", "std:x", "pvar:x", "pstd:x", "corr:x:y", "median:x",
             "quantile:x:0.3"]
    header = ["x", "y", "w", "one"]
    weighted = run(fanin, tmp_path, header, rows, names + ["own=sum:x@one"], "--weight", "w").rows()[1]
    plain = run(fanin, tmp_path, header, rows, names).rows()[1]
    one_by_one = run(fanin, tmp_path, header, rows, [name + "@w" for name in names]).rows()[1]
    assert weighted == one_by_one + plain[:1]
    assert all(a != b for a, b in zip(weighted, plain))


@pytest.mark.parametrize("wanted, options, status, words", [
    (["sum:w", "mean:x"], ["--weight", "w"], 2, ["sum of squares", "mean:X@w"]),
    (["sum:W"], ["--weight", "w"], 2, ["sum of squares"]),
    (["mean:x@w"], ["--weight", "w"], 2, ["--weight applies to"]),
    (["count@w"], [], 2, ["sum:w"]),
    (["max:x@w"], [], 2, ["max takes no weight"]),
    (["mean:x@"], [], 2, ["after the @"]),
    (["argmin:x"], [], 2, ["argmin:COLUMN:VALUE"]),
    (["=count"], [], 2, ["a name is needed"]),
    (["mean:x", "mean:x@w"], [], 2, ["two columns", "NAME="]),
    (["sum:w@x", "median:x@w"], [], 1, ["line 3", '"w"', "negative", "median_x"]),
    (["corr:x:x@w"], [], 1, ["line 3", "negative"]),
])
def test_refuses(fanin, tmp_path, wanted, options, status, words):
    result = run(fanin, tmp_path, "xw", [(1, 2), (-3, -1)], wanted, *options)
    assert result.status == status and all(word in result.stderr for word in words), result.stderr


@pytest.mark.parametrize("ranks, memory", [(None, "1G"), (3, "4M")])
def test_weighted_quantiles_of_small_groups_and_of_groups_beyond_memory(fanin, tmp_path, ranks, memory):
    rng = random.Random(2)
    values = [lambda: rng.gauss(0, 1), lambda: rng.randrange(9), lambda: 2 ** 62 + rng.randrange(99)]
    weights = [lambda: rng.randrange(3), lambda: 0.1, lambda: 10.0 ** rng.randrange(-20, 20), lambda: 1e308]
    keys = [0, 2] * 20_000 + [rng.randrange(12, 600) for _ in range(6000)]
    rows = [(key, values[key % 3]() if rng.random() < 0.98 else None, weights[key % 4]()) for key in keys]
    shares = [0, 0.1, 0.5, 1]
    result = run(fanin, tmp_path, "kxw", rows, [f"quantile:x:{share}@w" for share in shares], "--by", "k",
                 "--memory", memory, "--partitions", 5, ranks=ranks)
    found = {key: [cell and (int(cell) if cell.isdigit() else float(cell)) for cell in cells]
             for key, *cells in result.rows()[1:]}
    expected = {key: [weighted_quantile(pairs, share) for share in shares]
                for key, pairs in by_key(rows).items()}
    assert found == {key: ["" if x is None else x for x in xs] for key, xs in expected.items()}


@pytest.mark.parametrize("ranks", [None, 3])
def test_spreads_for_extreme_values_and_weights_in_any_order(fanin, tmp_path, ranks):
    rng = random.Random(3)
    cases = [[(1e17, 1e-40), (1, 1), (2, 1), (3, 1)],
             [(1e17, 1e-300), (1, 1e200), (2, 3e200), (3, 1e200)],
             [(1e9 / 2 ** (i / 3) + rng.random(), 1.5 ** i) for i in range(300)],
             [(1e200, 1), (3e200, 1), (5, 1)],
             [(1e-200, 2), (3e-200, 1), (0, 1)],
             [(1e308, 1e308), (-1e308, 1e308), (0, 5e-324)],
             [(1, 5e-324), (2, 5e-324), (4, 1e-323)]]
    orders = [order for case in cases for order in (case, case[::-1], rng.sample(case, len(case)))]
    rows = [(key, x, x * rng.random(), w) for key, order in enumerate(orders) for x, w in order]
    wanted = ["std:x@w", "pstd:x@w", "corr:x:y@w", "s=std:x", "p=pstd:x", "c=corr:x:y"]
    result = run(fanin, tmp_path, "kxyw", rows, wanted, "--by", "k", "--partitions", 7, ranks=ranks)
    groups = by_key(rows)
    assert len(result.rows()) == len(groups) + 1
    for key, *cells in result.rows()[1:]:
        xs, ys, ws = zip(*groups[key])
        expected = spreads(xs, ys, ws) + spreads(xs, ys, [1] * len(xs))
        assert list(map(float, cells)) == pytest.approx(expected, rel=1e-11, abs=0), key


@pytest.mark.parametrize("ranks", [None, 3])
def test_weighted_means_whose_products_leave_the_range_of_doubles(fanin, tmp_path, ranks):
    cases = [[(0.25, 1e308)] * 2, [(1e200, 1e200), (3e200, 1e200), (1.5, 1e-9)],
             [(1e-200, 1e-200), (3e-200, 1e-200)], [(1e200, 1e200), (-1e200, 1e200), (3, 1e200)],
             [(0.3, 5e-324), (0.4, 5e-324)]]
    rows = [(key, x, w) for key, case in enumerate(cases) for x, w in case]
    result = run(fanin, tmp_path, "kxw", rows, ["mean:x@w"], "--by", "k", "--sort", "--partitions", 4,
                 ranks=ranks)
    expected = [float(sum(Fraction(x) * Fraction(w) for x, w in case) / sum(Fraction(w) for _, w in case))
                for case in cases]
    assert [float(row[1]) for row in result.rows()[1:]] == pytest.approx(expected, rel=1e-15, abs=0)


@pytest.mark.parametrize("ranks, memory", [(None, "1G"), (3, "4M")])
def test_the_value_in_the_row_of_an_extreme(fanin, tmp_path, ranks, memory):
    rng = random.Random(4)
    order = ["007", "7", "10.10", "a", "a long text, of more than fifteen bytes", ""]
    rows = [(int(rng.random() ** 3 * 9000), rng.choice([None, 2, 2.0, 0.5, 2 ** 62, 2 ** 62 + 1]),
             rng.choice(["", "b", "c"]), rng.choice(order)) for _ in range(20_000)]
    wanted = ["argmin:x:v", "argmax:x:v", "argmin:t:v", "argmax:t:v"]
    result = run(fanin, tmp_path, "kxtv", rows, wanted, "--by", "k", "--memory", memory, ranks=ranks)

    def value(group, column, extreme):
        present = [row for row in group if row[column]]
        best = extreme((row[column] for row in present), default=None)
        return min((row[2] for row in present if row[column] == best), key=order.index, default="")

    assert {key: cells for key, *cells in result.rows()[1:]} == {
        key: [value(group, column, extreme) for column in (0, 1) for extreme in (min, max)]
        for key, group in by_key(rows).items()}


RISING = {
    "size": ["512B", "912K", "6044K", "1.5G", "39503310K", "1T"],
    "duration": ["00:09.500", "59:59", "02:00:00", "1-00:00:00", "100:00:00", "10-00:00:00", "UNLIMITED"],
    "zoned": ["2026-02-01T01:00:00+02:00", "2026-01-31T23:30:00Z", "2026-01-31T23:30:00.5Z",
              "2026-01-31T23:30:00-05:00"],
    "time": ["2026-01-05T09:00:00", "2026-01-05 10:00:00", "2026-01-05T11:00:00", "6 Jan 2026", "2026-02-30"],
    "clock": ["2026-01-05 12:30:00 AM", "2026-01-05 01:30:00 AM", "2026-01-05 12:30:00 PM"],
    "day": ["2026-02-28", "2026-02-29", "2026-02-30", "2026-03-01"],
    "zone": ["2026-01-05 09:00:00 IST", "2026-01-05 10:00:00 IST"],
    "file": ["2026-01-05T10:00:00.csv", "2026-01-30T10:00:00.csv", "2026-01-31T10:00:00.csv"],
    "word": ["3M", "Apple", "IBM", "None", "Unknown", "Zeiss"],
}


@pytest.mark.parametrize("ranks, partitions", [(None, 1), (3, 9)])
@pytest.mark.parametrize("sort_rows", [False, True])
def test_texts_are_compared_by_what_they_mean(fanin, tmp_path, ranks, partitions, sort_rows):
    rng = random.Random(5)
    gaps = {"time": ["Unknown", "None"], "duration": ["Partition_Limit"]}
    rows = [[rng.randrange(200), str(i),
             *(rng.choice(texts + gaps.get(name, [])) for name, texts in RISING.items())]
            for i in range(600)]
    if sort_rows:  # The times are then written alike for a while.
        rows.sort(key=lambda row: ("T" not in row[5], row[4]))
    wanted = [form.format(name) for name in RISING for form in ("min:{}", "max:{}", "argmax:{}:id")]
    result = run(fanin, tmp_path, ["k", "id", *RISING], rows, wanted, "--by", "k", "--partitions", partitions,
                 ranks=ranks)

    def extremes(group, column, texts):
        present = sorted((row for row in group if row[column] in texts),
                         key=lambda row: (texts.index(row[column]), -int(row[0])))
        return [present[0][column], present[-1][column], present[-1][0]] if present else [""] * 3

    assert {key: cells for key, *cells in result.rows()[1:]} == {
        key: [cell for column, texts in enumerate(RISING.values(), 1)
              for cell in extremes(group, column, texts)]
        for key, group in by_key(rows).items()}


@pytest.mark.parametrize("texts, words", [
    (["6044K", "912K", "oops"], ["a size", "--missing oops"]),
    (["2026-01-05", "pending"], ["a time", "--missing pending"]),
    (["6044K", "01:00:00"], ["a size", "01:00:00"]),
    (["01/02/2026", "03/01/2026"], ["dmy(x)"]),
    (["2026-01-05 09:00:00 IST", "2026-01-05 08:00:00 UTC"], ["zone", "IST"]),
    (["6044K", "0", "512"], ["bytes(x)"]),
    (["01:00:00", "0"], ["seconds(x)"]),
    (["oops", "0"], ["has numbers"]),
])
def test_texts_without_a_sure_order_stop_the_job(fanin, tmp_path, texts, words):
    for order, ranks in [(texts, None), (texts[::-1], 3)]:
        rows = [(i, text) for text in order for i in range(50)]
        result = run(fanin, tmp_path, "kx", rows, ["max:x"], "--partitions", 6, ranks=ranks)
        assert result.status == 1 and all(word in result.stderr for word in words), result.stderr


@pytest.mark.parametrize("ranks", [None, 3])
def test_a_wide_integer_and_the_float_of_its_value_are_one_key(fanin, tmp_path, ranks):
    for name, keys in [("a.h5", numpy.array([2 ** 63, 2 ** 63 + 1, 2 ** 63 + 2048], "u8")),
                       ("b.h5", numpy.array([2.0 ** 63, 0.5]))]:
        with h5py.File(tmp_path / name, "w") as file:
            file["k"] = numpy.tile(keys, 700)
    for files in [("a.h5", "b.h5"), ("b.h5", "a.h5")]:
        found = fanin("groupby", *files, "--by", "k", "--sort", ranks=ranks).rows()[1:]
        assert [(float(key), count) for key, count in found[:2]] == [(0.5, "700"), (2.0 ** 63, "1400")]
        assert found[2:] == [[str(2 ** 63 + 1), "700"], [str(2 ** 63 + 2048), "700"]]


def test_a_population_of_one_does_not_vary(fanin, tmp_path):
    rows = [("a", 5), ("b", math.inf), ("c", None)]
    result = run(fanin, tmp_path, "kx", rows, ["pvar:x", "var:x"], "--by", "k", "--sort")
    assert result.rows()[1:] == [["a", "0", ""], ["b", "", ""], ["c", "", ""]]


def test_a_checkpoint_keeps_the_states_and_the_order_of_text(fanin, tmp_path):
    rng = random.Random(6)
    rows = [(i % 5, rng.choice(RISING["size"]), rng.choice([1e200, 0.5, 3]), rng.choice([1e200, 2]), i)
            for i in range(300)]
    job = (fanin, tmp_path, "ksxwi", rows, ["max:s", "min:s", "argmax:s:i", "median:x@w", "mean:x@w"],
           "--by", "k", "--sort", "--partitions", 4)
    expected = run(*job).rows()
    command = ["groupby", "t.csv", *(f"--agg={name}" for name in job[4]), *job[5:], "--checkpoint", "saved"]
    assert fanin(*command, "--checkpoint-every", 0, "-o", "/dev/full").status == 1
    assert list((tmp_path / "saved").iterdir())
    assert "another query" in fanin(*(part.replace("x@w", "x") for part in map(str, command))).stderr
    assert fanin(*command, ranks=3).rows() == expected


def test_days_of_a_model_calendar_sort_in_their_place(fanin):
    days = ["2001-02-28", "2001-02-29", "2001-02-30", "2001-03-01"]
    result = fanin("groupby", "-", "--by", "d", "--sort", stdin="\n".join(["d", *days[::-1]]))
    assert [row[0] for row in result.rows()[1:]] == days


def test_a_value_of_another_kind_is_not_called_missing(fanin):
    result = fanin("groupby", "-", "--agg", "max:v", stdin="v\n1G\n912K\n00:00:00\n")
    assert result.status == 1 and "--where" in result.stderr and "--missing" not in result.stderr


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_bare_zero_is_the_least_size(fanin, tmp_path, ranks):
    (tmp_path / "jobs.csv").write_text(
        "user,job,rss\na,1,0\na,2,912K\nb,3,0\nc,4,1G\nd,5,Unknown\na,6,6044K\nd,7,0\n")
    aggregates = [f"--agg={name}" for name in ("min:rss", "max:rss", "argmin:rss:job", "argmax:rss:job")]
    result = fanin("groupby", "jobs.csv", "--by", "user", *aggregates, "--sort", "--partitions", 7,
                   ranks=ranks)
    assert list(map(" ".join, result.rows()[1:])) == [
        "a 0 6044K 1 6", "b 0 0 3 3", "c 1G 1G 4 4", "d 0 0 7 7"]
