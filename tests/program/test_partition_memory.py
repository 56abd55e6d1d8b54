"""Many partitions keep to the limit in resident memory, or are refused with the budget that they need."""
import resource
import subprocess

import pytest

from resident_memory import needs_true_memory, within_limit, within_needed_limit

pytestmark = needs_true_memory

MIB = 1 << 20


@pytest.mark.parametrize("kind, count, expected", [
    ("appended", 20_000, 200_000),
    ("prepended", 20_000, 200_000),
    ("inputs", 150_000, 300_000),
    ("outputs", 6000, 3_000_000),
    ("cached", 100_000, 300_000),
])
def test_the_library_keeps_to_the_limit(built, kind, count, expected):
    result = within_limit(built("tests/many_partitions"), kind, count, budget=16)
    assert (result.status, result.stdout) == (0, f"{expected}\n"), result.stderr


@pytest.mark.parametrize("name, arguments", [
    ("tests/many_partitions", ["outputs", 100_000]),
    ("tests/many_partitions", ["cached", 1_000_000]),
    ("fanin", ["groupby", "t.csv", "--by", "k", "--partitions", 400_000]),
    ("fanin", ["wordcount", "t.csv", "--partitions", 400_000]),
])
def test_a_refusal_names_a_budget_that_does(built, tmp_path, name, arguments):
    (tmp_path / "t.csv").write_text("k\n" + "a\n" * 10)
    needed, _ = within_needed_limit(built(name), *arguments, budget=16)
    assert needed > 16


@pytest.mark.parametrize("limit, mebibytes", [(resource.RLIMIT_AS, 300), (resource.RLIMIT_DATA, 120)])
def test_the_default_budget_fits_ulimit(built, limit, mebibytes):
    keys = 12_000_000  # They take 183 MiB.
    result = subprocess.run(built("tests/many_partitions").command("keys", keys), capture_output=True,
                            text=True, preexec_fn=lambda: resource.setrlimit(limit, (mebibytes * MIB,) * 2))
    assert result.stdout == f"{keys}\n", result.stderr
