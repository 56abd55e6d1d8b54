"""Many partitions keep to the limit in resident memory, or are refused with the budget that they need."""
import os
import re
import resource
import subprocess

import pytest

from conftest import BUILD

MIB = 1 << 20
pytestmark = pytest.mark.skipif(b"libasan" in (BUILD / "fanin").read_bytes(),
                                reason="AddressSanitizer takes memory and addresses of its own")


def measured(program, *arguments, budget):
    """The exit status, what was printed, and whether the peak stayed within `budget` MiB plus 64."""
    # A child's peak starts as that of the process that forks it, so the small GNU time does the forking.
    command = ["/usr/bin/time", "-o", "peak", "-f", "%M", *program.command(*arguments)]
    result = subprocess.run(command, cwd=program.folder, env={**os.environ, "FANIN_MEMORY": f"{budget}M"},
                            capture_output=True, text=True, timeout=300)
    peak = int((program.folder / "peak").read_text().split()[-1]) * 1024
    return result.returncode, result.stdout + result.stderr, peak <= (budget + 64) * MIB


@pytest.mark.parametrize("kind, count, expected", [
    ("appended", 20_000, 200_000),
    ("prepended", 20_000, 200_000),
    ("inputs", 150_000, 300_000),
    ("outputs", 6000, 3_000_000),
    ("cached", 100_000, 300_000),
])
def test_the_library_keeps_to_the_limit(built, kind, count, expected):
    assert measured(built("tests/many_partitions"), kind, count, budget=16) == (0, f"{expected}\n", True)


@pytest.mark.parametrize("name, arguments", [
    ("tests/many_partitions", ["outputs", 100_000]),
    ("tests/many_partitions", ["cached", 1_000_000]),
    ("fanin", ["groupby", "t.csv", "--by", "k", "--partitions", 400_000]),
    ("fanin", ["wordcount", "t.csv", "--partitions", 400_000]),
])
def test_a_refusal_names_a_budget_that_does(built, tmp_path, name, arguments):
    (tmp_path / "t.csv").write_text("k\n" + "a\n" * 10)
    status, printed, kept = measured(built(name), *arguments, budget=16)
    assert status == 2 and kept
    [needed] = re.findall(r"a budget of at least (\d+)M", printed)
    status, printed, kept = measured(built(name), *arguments, budget=int(needed))
    assert status == 0 and kept, printed


@pytest.mark.parametrize("limit, mebibytes", [(resource.RLIMIT_AS, 300), (resource.RLIMIT_DATA, 120)])
def test_the_default_budget_fits_ulimit(built, limit, mebibytes):
    keys = 12_000_000  # They take 183 MiB.
    result = subprocess.run(built("tests/many_partitions").command("keys", keys), capture_output=True,
                            text=True, preexec_fn=lambda: resource.setrlimit(limit, (mebibytes * MIB,) * 2))
    assert result.stdout == f"{keys}\n", result.stderr
