"""Each job keeps to the limit in resident memory, on data that would take far more."""
import filecmp
import shutil

import h5py
import numpy as np
import pytest

from conftest import BUILD, Program
from resident_memory import ALLOWANCE, measured, needs_true_memory, within_limit, within_needed_limit

pytestmark = needs_true_memory

BUDGET = 16
KEYS = "id1,id2,id3,id4,id5,id6"


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """A folder with a text table of 100 MB whose lines all differ, and 130 MB of points."""
    folder = tmp_path_factory.mktemp("large")
    assert Program(BUILD / "fanin", folder)("generate", "table", "--rows", 2e6, "-o", "t.csv").status == 0
    with h5py.File(folder / "points.h5", "w") as file:
        file["x"] = np.random.default_rng(1).normal(size=(2_000_000, 8))
    yield folder
    shutil.rmtree(folder)


@pytest.mark.parametrize("job, ranks", [
    (f"groupby t.csv --by {KEYS} --agg sum:v3 --agg count --sort", None),
    (f"groupby t.csv --by {KEYS} --agg median:v3 --agg count_distinct:v1 --sort", 3),
    ("wordcount t.csv --sort", None),
    ("kmeans points.h5 -k 3 --max-iterations 2", None),
    ("logreg points.h5 --let y=x[0]>0 --label y --max-iterations 2", None),
])
def test_a_job_that_spills_gives_the_bytes_of_one_that_does_not(large, job, ranks):
    fanin = Program(BUILD / "fanin", large)
    arguments = [*job.split(), "--overwrite", "-o"]
    ample, peak = measured(fanin, *arguments, "ample.csv", budget=4096)
    assert ample.status == 0 and peak > BUDGET + ALLOWANCE, ample.stderr
    limited = within_limit(fanin, *arguments, "limited.csv", budget=BUDGET, ranks=ranks)
    assert limited.status == 0, limited.stderr
    assert filecmp.cmp(large / "ample.csv", large / "limited.csv", shallow=False)


def test_stats_of_a_long_table(large):
    result = within_limit(Program(BUILD / "fanin", large), "stats", "points.h5", budget=BUDGET)
    assert [row[1] for row in result.rows()[1:]] == ["2000000"] * 8


@pytest.mark.parametrize("budget, ranks", [(16, None), (16, 3), (64, None)])
def test_keys_of_a_megabyte_are_sorted(fanin, tmp_path, budget, ranks):
    prefix = "x" * 1_000_000
    with open(tmp_path / "keys.csv", "w") as file:
        file.write("k,v\n")
        file.writelines(f"{prefix}{i},1\n" for i in range(150))
    job = "groupby keys.csv --by k --sort -o out.csv".split()
    result = within_limit(fanin, *job, budget=budget, ranks=ranks)
    assert result.status == 0, result.stderr
    with open(tmp_path / "out.csv") as file:
        assert [line.removeprefix(prefix) for line in file] == [
            "k,count\n", *(f"{i},1\n" for i in sorted(range(150), key=str))]
    shutil.rmtree(tmp_path)


@pytest.mark.parametrize("job, rows, columns, result_rows", [
    ("stats wide.csv", 300, 10_000, 10_000),
    ("stats wide.h5", 3000, 2000, 2000),
    ("kmeans wide.csv -k 5 --max-iterations 2", 3000, 2000, 5),
])
def test_wide_tables(fanin, tmp_path, job, rows, columns, result_rows):
    cells = np.random.default_rng(1).integers(0, 1000, (rows, columns))
    names = [f"c{i}" for i in range(columns)]
    if "wide.csv" in job:
        np.savetxt(tmp_path / "wide.csv", cells, "%d", ",", header=",".join(names), comments="")
    else:
        with h5py.File(tmp_path / "wide.h5", "w") as file:
            file.update(zip(names, cells.T.astype(float)))
    _, result = within_needed_limit(fanin, *job.split(), budget=BUDGET)
    assert len(result.rows()) == 1 + result_rows
