"""Runs programs under GNU time, which measures what the kernel counts, not what fanin does."""
import re
import shutil

import pytest

from conftest import SANITIZED, Program

ALLOWANCE = 64  # MiB that a rank may take beyond its budget.

needs_true_memory = pytest.mark.skipif(SANITIZED, reason="AddressSanitizer takes memory of its own")


def measured(program, *arguments, budget, ranks=None):
    """The result under `budget` MiB, and the highest peak of any rank's resident memory, in MiB."""
    peaks = program.folder / "peaks"
    # A child's peak starts as that of the process that forks it, so the small GNU time does the forking.
    timed = Program(program.path, program.folder, [shutil.which("time"), "-q", "-a", "-o", peaks, "-f", "%M"])
    result = timed(*arguments, ranks=ranks, env={"FANIN_MEMORY": f"{budget}M"}, timeout=300)
    peak = max(map(int, peaks.read_text().split())) / 1024
    peaks.unlink()
    return result, peak


def within_limit(program, *arguments, budget, ranks=None):
    """The result of a run that keeps to the limit, whether it succeeds or not."""
    result, peak = measured(program, *arguments, budget=budget, ranks=ranks)
    assert peak <= budget + ALLOWANCE, f"{peak:.0f} MiB at the peak. {result.stderr}"
    return result


def within_needed_limit(program, *arguments, budget):
    """Succeeds with `budget`, or with the one that its refusal names. Gives that budget and the result."""
    result = within_limit(program, *arguments, budget=budget)
    if result.status == 2:
        [budget] = map(int, re.findall(r"at least \D*(\d+)M", result.stderr))
        result = within_limit(program, *arguments, budget=budget)
    assert result.status == 0, result.stderr
    return budget, result
