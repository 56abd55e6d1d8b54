"""Runs the folders of tests/data/cases: small invented inputs, each of a kind that is easy to get wrong.

A case has a `note` that says what it is about, a `command`, and one of two files:
  expected.csv    The result. A number that starts with ~ may differ in its last digits.
  expected-error  The words that the message must hold, one on each line.
"""
import csv
import re
import shlex

import pytest

from conftest import BUILD, ROOT, Program

CASES = sorted((ROOT / "tests/data/cases").iterdir())


def assert_result(rows, path, ordered):
    with open(path, newline="", encoding="utf-8") as file:
        expected = list(csv.reader(file))
    if not ordered:
        rows, expected = ([table[0], *sorted(table[1:])] for table in (rows, expected))
    assert len(rows) == len(expected)
    for row, cells in zip(rows, expected):
        pairs = list(zip(row, cells, strict=True))
        assert [float(got) if cell.startswith("~") else got for got, cell in pairs] == [
            pytest.approx(float(cell[1:]), rel=1e-9) if cell.startswith("~") else cell for cell in cells]


def assert_refusal(result, path):
    assert result.status in (1, 2) and result.stdout == ""
    [message] = re.findall(r"^fanin: .*", result.stderr, re.MULTILINE)
    for word in path.read_text().split():
        assert re.search(rf"(?<!\d){re.escape(word)}(?!\d)", message), word


@pytest.mark.parametrize("ranks", [None, 3])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_case(case, ranks):
    command = shlex.split((case / "command").read_text())
    result = Program(BUILD / "fanin", case)(*command, ranks=ranks)
    if (case / "expected-error").exists():
        assert_refusal(result, case / "expected-error")
    else:
        assert_result(result.rows(), case / "expected.csv", ordered=bool({"--sort", "select"} & set(command)))
