"""Random tables and group-bys against an exact oracle. FANIN_SEEDS, as FIRST-LAST, chooses other seeds.

Each query runs with several rank counts, budgets and partitions. Every run must match the oracle, and the
other runs byte for byte.
"""
import csv
import os
import random
import re
import shlex
import shutil

import pytest

from conftest import SANITIZED
from differential.aggregates import ANY
from differential.queries import make_query
from differential.tables import make_table

FIRST, LAST = map(int, os.environ.get("FANIN_SEEDS", "1-10" if SANITIZED else "1-30").split("-"))


def number(text):
    return int(text) if re.fullmatch(r"-?\d+", text) else float(text)


def matches(text, expected):
    if expected is ANY or expected is None or not text:
        return expected is ANY or (expected is None and not text)
    if isinstance(expected, str):
        return text == expected
    if isinstance(expected, tuple):
        return float(text) == expected[0] or abs(float(text) - expected[0]) <= expected[1]
    return expected in (number(text), float(text) if float(expected) == expected else None)


def sort_order(cell):
    if isinstance(cell, str):
        return (1, int(cell), cell.encode()) if re.fullmatch(r"-?\d+", cell) else (2, 0, cell.encode())
    return (0, 0, b"") if cell is None else (1, cell, b"")


def assert_answer(rows, query):
    found = []
    for row in rows:
        cells = zip(row, query.key_is_text)
        key = tuple(None if not cell else cell if is_text else number(cell) for cell, is_text in cells)
        if key not in query.expected:  # A large float may be printed as digits that are not its exact value.
            key = tuple(float(cell) if isinstance(cell, int) else cell for cell in key)
        expected = query.expected[key]
        assert len(row) == len(key) + len(expected) and all(map(matches, row[len(key):], expected)), (
            f"got {row}, expected {expected}")
        found.append(key)
    assert len(found) == len(set(found)) == len(query.expected)
    if "--sort" in query.arguments:
        assert found == sorted(found, key=lambda key: [sort_order(cell) for cell in key])


@pytest.mark.parametrize("seed", range(FIRST, LAST + 1))
def test_seed(fanin, tmp_path, seed):
    rng = random.Random(seed)
    (tmp_path / "in").mkdir()
    table = make_table(rng, tmp_path / "in", rng.choice([1, 30, 1025, 5000, 5000, 20_000, 20_000, 60_000]))
    query = make_query(rng, table)
    runs = []
    for ranks in [None, rng.choice([2, 3, 5])]:
        job = ["groupby", "in", *query.arguments, "--memory", rng.choice(["4M", "4M", "6M", "16M", "1G"])]
        job += rng.choice([[], ["--partitions", rng.choice([1, 2, 7, 64, 1000])]])
        job += ["--shuffle", "2"] if seed % 2 == 1 else []
        print(shlex.join(fanin.command(*job, ranks=ranks)), "# in", tmp_path)
        result = fanin(*job, "-o", "out.csv", "--overwrite", ranks=ranks)
        assert result.status == 0, result.stderr
        with open(tmp_path / "out.csv", newline="", encoding="utf-8") as file:
            header, *rows = csv.reader(file)
        assert_answer(rows, query)
        repeatable = [i for i, name in enumerate(header) if not re.match("(p?var|p?std|corr)_", name)]
        runs.append(sorted([row[i] for i in repeatable] for row in rows))
    assert runs[0] == runs[1]
    shutil.rmtree(tmp_path)
