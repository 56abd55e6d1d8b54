"""Random grids and particles against an exact oracle. FANIN_SEEDS, as FIRST-LAST, chooses other seeds.

Their columns reach the group-by as constants, runs, cycles, dictionaries and narrow numbers, and change from
one to another part-way. Each query runs on one rank and on several, with other budgets and partitions.
"""
import math
import os
import random
import re
import shlex
import shutil

import h5py
import numpy as np
import pandas as pd
import pytest

from conftest import SANITIZED
from differential.array_aggregates import OPEN
from differential.array_queries import make_query
from differential.grids import make_grids
from differential.particles import make_particles

FIRST, LAST = map(int, os.environ.get("FANIN_SEEDS", "1-4" if SANITIZED else "1-12").split("-"))
SIZES = [1, 60, 3000, 3000, 20_000, 20_000, 20_000, 70_000, 70_000, 200_000]
QUERIES = 3  # On each input.
MOST_GRID_CELLS = 1e6


def read_csv(path, query):
    """The columns as numbers, with text as its label's index."""
    labels = {f"k{i}": key.labels for i, key in enumerate(query.keys) if key.labels}
    frame = pd.read_csv(path, float_precision="round_trip", skip_blank_lines=False,
                        dtype={name: str if name in labels else float for name in column_names(query)})
    assert list(frame) == column_names(query)
    for name, texts in labels.items():
        assert frame[name].dropna().isin(texts).all()
        frame[name] = frame[name].map({text: index for index, text in enumerate(texts)})
    return {name: frame[name].to_numpy(float) for name in frame}


def read_grid(path, query):
    """The cells of the groups, in the order of their keys. All others must be empty."""
    def numbers(variable):
        stored = variable[...]
        return np.where(stored == variable.attrs.get("_FillValue", np.nan), np.nan, stored.astype(float))
    with h5py.File(path) as file:
        columns, places = {}, []
        for i, key in enumerate(query.keys):
            places.append(pd.Index(numbers(file[f"k{i}"])).get_indexer(key.values))
            columns[f"k{i}"] = numbers(file[f"k{i}"])[places[-1]]
        for name in query.values:
            cells = numbers(file[name])
            columns[name] = cells[tuple(places)]
            cells[tuple(places)] = 0 if name.startswith("count") else np.nan
            assert (cells == 0 if name.startswith("count") else np.isnan(cells)).all(), name
    return columns


def column_names(query):
    return [*(f"k{i}" for i in range(len(query.keys))), *query.values]


def makes_small_grid(query):
    def length(values, is_bin):
        distinct = np.unique(values[np.isfinite(values)])
        return 3 + (np.ptp(distinct) / 0.05 if is_bin and len(distinct) else len(distinct))
    lengths = [length(key.values, any(word.startswith(f"--by=k{i}=bin(") for word in query.arguments))
               for i, key in enumerate(query.keys)]
    return (query.keys and not query.in_order and not any(key.labels for key in query.keys)
            and max(lengths) < 5000 and math.prod(lengths) < MOST_GRID_CELLS)


def in_key_order(columns, query):
    if query.in_order or not query.keys:
        return columns
    order = np.lexsort([columns[f"k{i}"] for i in reversed(range(len(query.keys)))])
    return {name: values[order] for name, values in columns.items()}


def assert_answer(columns, query):
    expected = {f"k{i}": (key.values, 0) for i, key in enumerate(query.keys)} | query.values
    for i, (name, (values, tolerance)) in enumerate(expected.items()):
        found = columns[name]
        assert len(found) == len(values), f"{len(found)} rows, and not {len(values)}"
        if query.in_order and i < len(query.keys):  # A float32 that is handed on has its own shortest digits.
            found = np.where(query.keys[i].float32, found.astype("f4"), found)
        right = (found == values) | (np.isnan(found) & np.isnan(values)) | (abs(found - values) <= tolerance)
        wrong = np.flatnonzero(~(right | (tolerance == OPEN)))
        assert not len(wrong), (f"{name} is wrong in {len(wrong)} of {len(right)} rows, such as "
                                f"{[key.values[wrong[0]] for key in query.keys]}: "
                                f"{found[wrong[0]]!r}, and not {values[wrong[0]]!r}")


def check(fanin, folder, rng, query):
    runs = []
    for ranks in [None, rng.choice([2, 3, 3])]:
        output = "out.nc" if makes_small_grid(query) and rng.random() < 0.4 else "out.csv"
        job = [*query.arguments, "--memory", rng.choice(["4M", "16M", "1G", "1G", "1G"]),
               *rng.choice([[], ["--partitions", rng.choice([1, 2, 7, 64])]]), "-o", output, "--overwrite"]
        job += rng.choice([[], ["--shuffle", "2"]])
        print(f"cd {folder};", shlex.join(fanin.command(*job, ranks=ranks)))
        result = fanin(*job, ranks=ranks)
        assert result.status == 0, result.stderr
        columns = (read_grid if output == "out.nc" else read_csv)(folder / output, query)
        runs.append(in_key_order(columns, query))
        assert_answer(runs[-1], query)
    for name in query.values:
        if not re.match("p?(var|std)", name):
            bits = [np.where(np.isnan(run[name]), np.nan, run[name]).view("i8") for run in runs]
            assert np.array_equal(*bits), f"{name} differs between the runs"


@pytest.mark.parametrize("make_input", [make_grids, make_particles])
@pytest.mark.parametrize("seed", range(FIRST, LAST + 1))
def test_seed(fanin, tmp_path, make_input, seed):
    rng = random.Random(seed)
    (tmp_path / "in").mkdir()
    with np.errstate(all="ignore"):
        source = make_input(rng, tmp_path, rng.choice(SIZES))
        for _ in range(QUERIES):
            check(fanin, tmp_path, rng, make_query(rng, source))
    shutil.rmtree(tmp_path)
