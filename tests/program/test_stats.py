import math
import re
import statistics
from fractions import Fraction

import h5py
import numpy as np
import pytest
from numeric_tables import named, numbers, refusal, write_csv, write_hdf5


def by_column(result):
    header, *rows = result.rows()
    assert header == ["column", "count", "missing", "mean", "std", "min", "max"]
    return {name: cells for name, *cells in rows}


@pytest.fixture
def holed(tmp_path):
    random = np.random.default_rng(1)
    matrix = random.normal(size=(5003, 4)) @ random.normal(size=(4, 4)) + [0, 5, -1e3, 0]
    matrix[random.random(5003) < 0.2, 1] = np.nan
    matrix[:2000, 3] = np.nan
    write_csv(tmp_path / "t.csv", named(matrix))
    write_hdf5(tmp_path / "t.h5", {"x": matrix})
    return matrix


@pytest.mark.parametrize("file", ["t.csv", "t.h5"])
def test_agrees_with_exact_arithmetic(fanin, holed, file):
    for row, column in zip(numbers(fanin("stats", file, "--partitions", 5), 1), holed.T, strict=True):
        values = column[~np.isnan(column)].tolist()
        assert [*row[:3]] == [len(values), len(column) - len(values), math.fsum(values) / len(values)]
        assert row[3] == pytest.approx(statistics.stdev(values), rel=1e-14)
        assert [*row[4:]] == [min(values), max(values)]


def test_correlations_use_the_rows_that_have_both(fanin, holed):
    def correlation(a, b):
        both = ~np.isnan(a + b)
        return np.corrcoef(a[both], b[both])[0, 1]
    result = fanin("stats", "t.h5", "--corr", "--partitions", 3)
    assert result.rows()[0] == ["column", "x[0]", "x[1]", "x[2]", "x[3]"]
    expected = [[correlation(a, b) for b in holed.T] for a in holed.T]
    np.testing.assert_allclose(numbers(result, 1), expected, rtol=0, atol=1e-13)


@pytest.mark.parametrize("options", [[], ["--corr", "--depth", 3]])
def test_ranks_do_not_change_a_byte(fanin, holed, options):
    job = ["stats", "t.csv", "--partitions", 13, *options]
    assert [fanin(*job, ranks=ranks).rows() for ranks in (2, 7)] == [fanin(*job).rows()] * 2


def test_survives_a_large_mean_and_huge_integers(fanin, tmp_path):
    random = np.random.default_rng(2)
    steps = random.integers(0, 9, 3000).tolist()
    columns = {"float": (1e12 + random.normal(size=3000) / 100).tolist(),
               "nanoseconds": [1_700_000_000_000_000_001 + step for step in steps],
               "unsigned": [2 ** 64 - 1 - step for step in steps]}
    write_csv(tmp_path / "t.csv", columns)
    found = by_column(fanin("stats", "t.csv", "--partitions", 7, ranks=3))
    for name, values in columns.items():
        mean, deviation, least, greatest = found[name][2:]
        assert float(mean) == float(sum(map(Fraction, values))) / len(values)
        assert float(deviation) == pytest.approx(statistics.stdev(values), rel=1e-13)
        assert [type(values[0])(cell) for cell in (least, greatest)] == [min(values), max(values)]


def test_spreads_near_the_ends_of_the_range_of_doubles(fanin, tmp_path):
    steps = np.random.default_rng(3).normal(size=1500)
    write_csv(tmp_path / "t.csv", {"huge": (steps * 1e200).tolist(), "tiny": (steps * -1e-200).tolist()})
    deviations = numbers(fanin("stats", "t.csv", "--partitions", 4, ranks=3), 1)[:, 3]
    np.testing.assert_allclose(deviations, np.std(steps, ddof=1) * np.array([1e200, 1e-200]), rtol=1e-13)
    correlations = numbers(fanin("stats", "t.csv", "--corr", "--partitions", 4, ranks=3), 1)
    np.testing.assert_allclose(correlations, [[1, -1], [-1, 1]], rtol=1e-13)


def test_integers_and_floats_are_compared_exactly(fanin):
    found = by_column(fanin("stats", "-", stdin=f"x\n{2 ** 100 - 1}\n{2.0 ** 100}\n"))["x"]
    assert (found[4], float(found[5])) == (str(2 ** 100 - 1), 2.0 ** 100) and "e" in found[5]


def test_a_far_value_without_a_partner_costs_no_precision(fanin, tmp_path):
    write_csv(tmp_path / "t.csv", {"a": [1e17, 1, 2, 3], "b": [None, 2, 4, 6]})
    assert float(fanin("stats", "t.csv", "--corr").rows()[1][2]) == pytest.approx(1, abs=1e-15)


@pytest.mark.parametrize("job", [["stats"], ["stats", "--corr"], ["kmeans", "-k", 2]])
def test_a_wide_table_is_refused_with_the_budget_that_it_needs(fanin, tmp_path, job):
    write_hdf5(tmp_path / "t.h5", {"x": np.random.default_rng(4).normal(size=(20, 500))})
    message = refusal(fanin(*job, "t.h5", "--memory", "4M"), 2)
    [budget] = re.findall(r"at least --memory (\d+)M", message)
    assert fanin(*job, "t.h5", "--memory", f"{budget}M", "-o", "out.csv").status == 0


@pytest.mark.parametrize("job", [["stats"], ["stats", "--corr"], ["kmeans", "-k", 2],
                                 ["select", "--let", "y=1", "--partitions", 1]])
def test_a_table_too_wide_for_the_reader_is_refused_only_once(fanin, tmp_path, job):
    write_hdf5(tmp_path / "t.h5", {f"c{i}": np.arange(3.0) for i in range(1100)})
    [budget] = re.findall(r"at least --memory (\d+)M", refusal(fanin(*job, "t.h5", "--memory", "4M"), 2))
    assert fanin(*job, "t.h5", "--memory", f"{budget}M", "-o", "out.csv").status == 0


@pytest.mark.parametrize("ranks", [None, 3])
@pytest.mark.parametrize("word", ["$1.5", "True", "00:00:00", "1T", "n.d."])
def test_only_a_word_without_a_value_is_called_missing(fanin, tmp_path, word, ranks):
    (tmp_path / "t.csv").write_text(f"v\n1\n2\nn.d.\n3\n4\n5\n{word}\n")
    warning = fanin("stats", "t.csv", ranks=ranks).stderr
    assert f'"{word}" is not a number' in warning
    assert ("--missing" in warning) == (word == "n.d.")


def test_text_is_counted_and_what_is_undefined_stays_empty(fanin, tmp_path):
    (tmp_path / "t.csv").write_text("name,none,one,same,wild\nann,,,2,1\n,NA,7,2,inf\nbo,,,2,-0.5\n")
    found = by_column(fanin("stats", "t.csv"))
    assert found["name"] == ["2", "1", "", "", "", ""]
    assert found["none"] == ["0", "3", "", "", "", ""]
    assert [cell and float(cell) for cell in found["one"]] == [1, 2, 7, "", 7, 7]
    assert [cell and float(cell) for cell in found["same"]] == [3, 0, 2, 0, 2, 2]
    assert [cell and float(cell) for cell in found["wild"]] == [3, 0, math.inf, "", -0.5, math.inf]
    correlations = fanin("stats", "t.csv", "--corr")
    assert 'left out, as not numeric: "name"' in correlations.stderr
    assert np.isnan(numbers(correlations, 1)).all()


def test_a_column_that_is_constant_on_the_shared_rows_has_no_correlation(fanin, tmp_path):
    write_csv(tmp_path / "t.csv", {"a": [0] + [0.1] * 3, "b": [None, 1, 2, 4]})
    assert fanin("stats", "t.csv", "--corr").rows()[1][2] == ""


def test_chooses_derives_and_filters(fanin, tmp_path):
    write_csv(tmp_path / "t.csv", {"id": range(10), "v": range(10, 20)})
    fanin("stats", "t.csv", "--ignore", "ID", "--let", "w=2*v", "--where", "id<3", "-o", "s.h5")
    with h5py.File(tmp_path / "s.h5") as file:
        assert (list(file["column"]), list(file["mean"])) == ([b"v", b"w"], [11, 22])
    nothing = fanin("stats", "t.csv", "--columns", "v", "--where", "id<0")
    assert by_column(nothing) == {"v": ["0", "0", "", "", "", ""]}


def test_a_word_among_numbers_is_never_passed_over(fanin, tmp_path):
    write_csv(tmp_path / "late.csv", {"id": range(200_001), "v": [1] * 200_000 + ["12kg"]})
    assert 'line 200002, column "v"' in refusal(fanin("stats", "late.csv"))
    write_csv(tmp_path / "early.csv", {"id": range(3), "v": [1, "12kg", 2]})
    assert "1 word among 2 numbers" in fanin("stats", "early.csv").stderr


@pytest.mark.parametrize("options, status, message", [
    (["--depth", 0], 2, "--depth"),
    (["--columns", "x0,nope"], 1, "nope"),
    (["--columns", "x0,x0"], 2, "named twice"),
    (["--ignore", "nope"], 1, 'no column "nope"'),
    (["--ignore", "x0,x1,x2,x3"], 1, "no columns"),
])
def test_refuses(fanin, holed, options, status, message):
    assert message in refusal(fanin("stats", "t.csv", *options), status)


def test_refuses_too_many_correlations(fanin, tmp_path):
    write_hdf5(tmp_path / "t.h5", {"x": np.zeros((2, 2001))})
    assert "at most 2000 columns" in refusal(fanin("stats", "t.h5", "--corr"), 2)


def test_a_spreadsheets_commas_and_empty_columns(fanin):
    table = "n;x;;\n1;1,5;;\n2;2,5;;\n"
    assert "--decimal-comma" in fanin("stats", "-", stdin=table).stderr
    rows = fanin("stats", "-", "--decimal-comma", stdin=table).rows()
    assert [row[:4] for row in rows[1:]] == [["n", "2", "0", "1.5"], ["x", "2", "0", "2"]]
