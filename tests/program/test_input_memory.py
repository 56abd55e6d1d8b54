"""Reading keeps to the budget plus 64 MiB of real memory, or is refused with a budget that does."""
import h5py
import numpy as np
import pytest

from resident_memory import needs_true_memory, within_needed_limit

pytestmark = needs_true_memory

VLEN = h5py.string_dtype()


@pytest.fixture
def within_limit(fanin):
    """Runs a group-by with 4M, or with the budget that it asks for. Gives that budget and the last line."""
    def run(arguments):
        budget, result = within_needed_limit(fanin, "groupby", *arguments.split(), budget=4)
        return budget, result.stdout.split()[-1]
    return run


@pytest.mark.parametrize("options", [{}, {"chunks": (9000,), "compression": "gzip", "shuffle": True}])
@pytest.mark.parametrize("column", ["s", "records.s"])
def test_long_strings_among_short_ones(tmp_path, within_limit, options, column):
    lengths = np.array([3] * 2000 + [25000] * 4000 + [2000000] * 2 + [1] * 2998)
    records = np.zeros(len(lengths), [("s", VLEN)])
    records["s"] = [b"x" * length for length in lengths]
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file.create_dataset(column.split(".")[0], data=records if "." in column else records["s"], **options)
        file["row"] = rows = np.arange(len(lengths))
    assert within_limit(f'in.h5 --where {column}!="x" --agg sum:row') == (4, str(rows[lengths > 1].sum()))


def test_a_giant_string(tmp_path, within_limit):
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file["s"] = np.array([b"a", b"x" * 20_000_000], VLEN)
    assert within_limit("in.h5 --agg count:s") == (306, "2")


def test_thousands_of_datasets_of_which_one_is_used(tmp_path, within_limit):
    with h5py.File(tmp_path / "in.h5", "w") as file:
        for i in range(3000):
            file[f"c{i}"] = [i, 1]
    assert within_limit("in.h5 --let y=c2999*2 --agg sum:y") == (4, "6000")


def test_very_many_files(tmp_path, within_limit):
    (tmp_path / "in").mkdir()
    for i in range(22000):
        (tmp_path / f"in/{i}").write_text("x\n1\n" * (i < 9))
    budget, total = within_limit("in --agg sum:x")
    assert budget > 4 and total == "9"
