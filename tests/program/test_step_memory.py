"""Steps on tables of ten times the budget keep to the budget plus 64 MiB of real memory."""
import h5py
import numpy as np
import pytest

from conftest import BUILD, Program
from resident_memory import needs_true_memory, within_limit

pytestmark = needs_true_memory

BUDGET = 12
ROWS = 500_000
TEXT_BYTES = 240


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Three tables of 128 MB. In one, all rows have the same key."""
    assert ROWS * (16 + TEXT_BYTES) > 10 * BUDGET << 20
    path = tmp_path_factory.mktemp("tables")
    rng = np.random.default_rng(1)
    for name, keys in {"a": np.arange(ROWS), "b": rng.permutation(ROWS), "giant": np.full(ROWS, 7)}.items():
        with h5py.File(path / f"{name}.h5", "w") as file:
            file["k"], file["v"] = keys, np.ones(ROWS, int)
            file["text"] = np.full(ROWS, b"x" * TEXT_BYTES)
    yield path
    for file in path.iterdir():
        file.unlink()


@pytest.mark.parametrize("step, rows, partners", [
    ("select a.h5 --join b.h5 --on k --as r --how inner", ROWS, ROWS),
    ("select a.h5 --join b.h5 --on k --as r --limit 400000", 400_000, 400_000),
    ("select a.h5 --join giant.h5 --on k --as r --how full", 2 * ROWS - 1, ROWS),
    ("select giant.h5 --join a.h5 --on k --as r --how left", ROWS, ROWS),
    ("transform a.h5 --by k --agg r.text=max:text --order-by k:desc", ROWS, ROWS),
])
def test_within_the_limit(folder, step, rows, partners):
    job = f"{step} then groupby --agg count:text --agg count:r.text".split()
    result = within_limit(Program(BUILD / "fanin", folder), *job, budget=BUDGET)
    assert result.rows()[1:] == [[str(rows), str(partners)]]
