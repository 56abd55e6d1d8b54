"""Users' functions on batches."""
import gc
import operator
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import fanin
from conftest import WORLD, table_of

ROWS = 3000
LAST = WORLD.size - 1


@pytest.fixture
def numbers(text_table):
    return text_table("k,x\n" + "".join(f"{'abc'[i % 3]},{i}\n" for i in range(ROWS)), partitions=11)


@pytest.mark.parametrize("depth", [1, 2, 3])
def test_accumulators_merge_in_the_order_of_the_rows(numbers, depth):
    def extend(seen, batch):
        assert 0 < len(batch["x"]) <= 100
        seen.extend(batch["x"].tolist())
        return seen

    zero = []
    got = numbers.tree_aggregate(zero, extend, operator.iadd, depth=depth, batch_rows=100)
    assert got == list(range(ROWS)) and zero == []


def test_large_accumulators_and_objects(numbers):
    histogram = numbers.tree_aggregate(np.zeros(100_000, int),
                                       lambda h, batch: h + np.bincount(batch["x"], minlength=len(h)), np.add)
    assert histogram[:ROWS].all() and histogram.sum() == ROWS
    counts = numbers.tree_aggregate(Counter(), lambda c, batch: c + Counter(batch["k"]),
                                    operator.add, neutral_zero=True)
    assert counts == dict.fromkeys("abc", ROWS // 3)
    assert numbers.where("x<0").tree_aggregate(0, None, max) == 0


def test_batches_may_be_kept(numbers):
    kept = []
    numbers.tree_aggregate(0, lambda total, batch: kept.append(batch["x"]) or 0, max, batch_rows=7)
    gc.collect()
    assert WORLD.allreduce(sum(int(values.sum()) for values in kept)) == sum(range(ROWS))


def test_map_batches_feeds_later_operations(numbers):
    def odd_rows(batch):
        odd = batch["x"] % 2 == 1
        return {"name": batch["k"][odd], "pos": np.stack([batch["x"][odd], -batch["x"][odd]], 1)}

    got = numbers.map_batches(odd_rows).group_by("name", "p=sum:pos", sort=True).to_numpy()
    assert got["name"].tolist() == ["a", "b", "c"]
    assert got["p"].tolist() == [[s, -s] for s in (sum(range(first, ROWS, 6)) for first in (3, 1, 5))]
    assert numbers.map_batches(pd.DataFrame).to_numpy()["x"].tolist() == list(range(ROWS))
    assert numbers.where("x<0").map_batches(odd_rows).count() == 0


def test_map_batches_with_a_schema_is_lazy(numbers):
    calls = []

    def last_row(batch):
        calls.append(1)
        return {"t": np.array([5], "M8[s]"), "y": [0.5]} if batch["x"][-1] == ROWS - 1 else None

    table = numbers.map_batches(last_row, schema={"y": int, "t": "M8[s]"})
    assert [column.name for column in table.schema()] == ["y", "t"] and not calls
    assert table.select(["y", "e=epoch(t)"]).to_pandas().values.tolist() == [[0.5, 5]]
    with pytest.raises(fanin.Error, match="schema="):
        numbers.map_batches(last_row)


def test_an_operation_that_reads_twice_sees_the_same_rows(numbers):
    random = np.random.default_rng(WORLD.rank)
    drawn = numbers.map_batches(lambda batch: {"r": random.integers(1000, size=len(batch["x"]))})
    got = drawn.transform([], "total=sum:r").to_numpy()
    assert set(got["total"]) == {got["r"].sum()}


@pytest.mark.parametrize("result, message", [({"z": [1]}, "the columns z"), ({"y": ["a"]}, 'text in "y"'),
                                             (3, "dict of arrays")])
def test_a_result_must_keep_to_the_schema(numbers, result, message):
    with pytest.raises(fanin.Error, match=message):
        numbers.map_batches(lambda batch: result, schema={"y": float}).count()


def test_a_column_of_cells_has_one_type_in_all_batches(text_table):
    table = text_table("zip,x\n" + "10001,1\n" * 20_000 + "00501,1\n")
    with pytest.raises(fanin.Error, match='"00501".*text()'):
        table.tree_aggregate(0, lambda total, batch: 0, max)
    texts = table.select("z=text(zip)")
    assert texts.tree_aggregate("9", lambda least, batch: min(least, *batch["z"]), min) == "00501"


def failing_on_one_rank(value):
    if WORLD.rank == LAST:
        raise ValueError("no good")
    return value


@pytest.mark.parametrize("run", [
    lambda table: table.tree_aggregate(0, lambda total, batch: failing_on_one_rank(0), max),
    lambda table: table.tree_aggregate(0, lambda total, batch: 0, lambda a, b: failing_on_one_rank(a)),
    lambda table: table.map_batches(failing_on_one_rank, schema={"k": str, "x": int}).group_by("k").count()])
def test_an_exception_reaches_all_ranks_with_its_traceback(numbers, run):
    with pytest.raises(fanin.Error, match=r"(?s)in failing_on_one_rank.*ValueError: no good") as raised:
        run(numbers)
    assert raised.value.rank == LAST
    assert isinstance(raised.value.__cause__, ValueError) == (WORLD.rank == LAST)
    assert numbers.count() == ROWS


@pytest.mark.parametrize("seq, message", [(lambda total, batch: None, "must return the accumulator"),
                                          (lambda total, batch: table_of(x=[1]).count(), "collective")])
def test_misused_functions(numbers, seq, message):
    with pytest.raises(fanin.Error, match=message):
        numbers.tree_aggregate(0, seq, max)
