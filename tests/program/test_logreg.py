import numpy as np
import pytest
from conftest import prints_quietly
from numeric_tables import named, numbers, refusal, write_csv, write_hdf5


def newton(x, y, l2):
    """The optimum by another method: the coefficients, then the intercept."""
    means = x.mean(axis=0)
    design = np.column_stack([x - means, np.ones(len(x))])
    penalty = np.diag([l2] * x.shape[1] + [0])
    weights = np.zeros(design.shape[1])
    for _ in range(30):
        chances = 1 / (1 + np.exp(-design @ weights))
        curvature = (design.T * chances * (1 - chances)) @ design + penalty
        weights -= np.linalg.solve(curvature, design.T @ (chances - y) + penalty @ weights)
    return [*weights[:-1], weights[-1] - weights[:-1] @ means]


def trial(rows, features=5):
    random = np.random.default_rng(1)
    x = random.normal(size=(rows, features))
    return x, (x @ random.normal(size=features) + random.logistic(size=rows) > 0.5).astype(int)


def coefficients(result, ranks=None):
    assert prints_quietly(ranks) or "converged after" in result.stderr
    assert "not converged" not in result.stderr
    return numbers(result, 1)[:, 0]


@pytest.mark.parametrize("l2", [0, 1, 500])
def test_finds_the_optimum_whatever_the_units(fanin, tmp_path, l2):
    x, y = trial(3001)
    x = x * [1, 1e4, 1e-3, 1, 20] + [0, 0, 0, 1e6, -50]
    write_csv(tmp_path / "t.csv", {"y": y, **named(x)})
    result = fanin("logreg", "t.csv", "--label", "Y", "--l2", l2, "--partitions", 4, ranks=2)
    assert [row[0] for row in result.rows()] == ["term", *named(x), "(intercept)"]
    np.testing.assert_allclose(coefficients(result, ranks=2), newton(x, y, l2), rtol=1e-4, atol=1e-6)


def test_ranks_and_memory_do_not_change_a_byte(fanin, tmp_path):
    x, y = trial(60_000, 9)
    write_hdf5(tmp_path / "t.h5", {"x": x, "y": y, "id": np.arange(len(y))})
    job = ["logreg", "t.h5", "--label", "y", "--features", "x", "--partitions", 11, "--depth", 3]
    alone = fanin(*job)
    np.testing.assert_allclose(coefficients(alone), newton(x, y, 1), atol=1e-5)
    assert fanin(*job, "--memory", "4M").rows() == alone.rows()  # The features alone take 4.8 MB.
    assert [fanin(*job, ranks=ranks).rows() for ranks in (2, 3, 7)] == [alone.rows()] * 3


def test_takes_any_label_as_positive_and_drops_missing_rows_on_request(fanin, tmp_path):
    x, y = trial(2000, 2)
    x[::7, 1] = np.nan
    kinds = [None if row == 3 else "ill" if label else "well" for row, label in enumerate(y)]
    write_csv(tmp_path / "t.csv", {"who": ["a"] * len(y), **named(x), "kind": kinds, "sign": 2 * y - 1})
    job = ["logreg", "t.csv", "--label", "kind", "--positive", "ill", "--ignore", "sign"]
    assert 'line 2, column "x1": the value is missing (--drop-missing' in refusal(fanin(*job))

    result = fanin(*job, "--drop-missing")
    kept = ~np.isnan(x[:, 1]) & (np.arange(len(y)) != 3)
    np.testing.assert_allclose(coefficients(result), newton(x[kept], y[kept], 1), atol=1e-5)
    assert f"({np.sum(~kept)} rows with missing values left out)" in result.stderr
    assert 'not numeric: "who"' in result.stderr
    assert fanin("logreg", "t.csv", "--label", "sign", "--positive", "1.0", "--where", 'kind!=""',
                 "--drop-missing").rows() == result.rows()


def test_says_when_there_is_no_optimum_or_it_was_not_reached(fanin, tmp_path):
    write_csv(tmp_path / "t.csv", {"x": [1, 2, 3, 4], "same": [0.1] * 4, "y": [0, 0, 1, 1]})
    assert "separate the labels" in fanin("logreg", "t.csv", "--label", "y", "--l2", 0, "-q").stderr
    stopped = fanin("logreg", "t.csv", "--label", "y", "--max-iterations", 1)
    assert "raise --max-iterations" in stopped.stderr and "stopped after 1 iteration " in stopped.stderr
    assert coefficients(fanin("logreg", "t.csv", "--label", "y"))[1] == 0


@pytest.mark.parametrize("rows, options, status, message", [
    ("1,0\n2,2\n", [], 1, 'line 3, column "y": the label 2 is not 0 or 1'),
    ("1,1\n2,1\n", [], 1, "each of the 2 rows has the label 1"),
    ("1,0\n2,1\n", ["--positive", "yes"], 1, 'none of the 2 rows has the label "yes"'),
    ("1,0\ninf,1\n", ["--drop-missing"], 1, 'line 3, column "x": the value is infinite'),
    ("1,0\n2kg,1\n", ["--features", "x"], 1, '"2kg" is not a number'),
    ("1,0\n1e200,1\n", [], 1, "spreads too widely"),
    ("1,0\n2,1\n", ["--where", "x>5"], 1, "no rows"),
    ("1,0\n2,1\n", ["--l2", -1], 2, "--l2 must not be negative"),
])
def test_refuses(fanin, tmp_path, rows, options, status, message):
    (tmp_path / "t.csv").write_text("x,y\n" + rows)
    assert message in refusal(fanin("logreg", "t.csv", "--label", "y", *options), status)
