"""Few groups merge along a tree, in place of a shuffle."""
import json
import signal

import pytest

from interruptions import RESUMABLE, interrupt
from test_groupby import EXACT, aggregates, check, random_rows, write_table

BOUNDED = aggregates(name for name in EXACT if name != "median:n")


def grouping(tmp_path):
    """Each rank's metrics of the stage that grouped."""
    ranks = json.loads((tmp_path / "m.json").read_text())["ranks"]
    return [next(stage for stage in rank["stages"] if stage["name"] == "groupby") for rank in ranks]


@pytest.mark.parametrize("by, depth, hops", [
    ([], [], 1),
    (["--by", "a"], ["--depth", 1], 1),
    (["--by", "a,b", "--agg", "approx_distinct:x"], ["--depth", 2], 2)])
def test_few_groups_take_the_tree_and_keep_their_bits(fanin, tmp_path, by, depth, hops):
    write_table(tmp_path / "t.csv", "abxn", random_rows(5000, 10))
    query = ["groupby", "t.csv", *by, *BOUNDED, "--partitions", 11, "--sort"]
    assert fanin(*query, *depth, "--metrics", "m.json", ranks=7).rows() == fanin(*query).rows()
    route = grouping(tmp_path)[0]["tree_route"]
    assert (route["kind"], route["leaves"], route["hops"]) == ("levels" if depth else "automatic", 7, hops)


def test_quantiles_are_right_with_a_depth(fanin, tmp_path):
    rows = random_rows(2000, 3)
    write_table(tmp_path / "t.csv", "abxn", rows)
    check(fanin("groupby", "t.csv", "--by", "a", *aggregates(EXACT), "--depth", 2, ranks=3), rows, 1)


def test_groups_that_are_few_on_each_rank_but_many_in_all_are_shuffled(fanin, tmp_path):
    keys = [f"key{number:06}" for number in range(3000)]
    write_table(tmp_path / "t.csv", "k", zip(keys))
    result = fanin("groupby", "t.csv", "--by", "k", "--sort", "--depth", 2, "--partitions", 3,
                   "--memory", "4M", "--metrics", "m.json", ranks=3)
    assert result.rows()[1:] == [[key, "1"] for key in keys]
    assert all("tree_route" in stage and stage["rounds"] > 0 for stage in grouping(tmp_path))


def test_a_checkpoint_serves_another_depth(fanin, tmp_path):
    assert fanin("generate", "table", "--rows", 300_000, "-o", "t.csv").status == 0
    (tmp_path / "scratch").mkdir()
    query = ["groupby", "t.csv", "--by", "v1", "--agg", "sum:v3", "--partitions", 24, "--sort", "--quiet"]
    assert interrupt(fanin, signal.SIGUSR1, *query, "--depth", 1, ranks=3)[0] == 75
    resumed = fanin(*query, *RESUMABLE, "--depth", 2, "--metrics", "m.json", ranks=2)
    assert resumed.rows() == fanin(*query).rows()
    stages = grouping(tmp_path)
    assert sum(stage["input_records"] for stage in stages) < 300_000
    assert all(stage["rounds"] == 0 for stage in stages)


def test_a_depth_below_one_is_refused(fanin, tmp_path):
    write_table(tmp_path / "t.csv", "k", ["a"])
    result = fanin("transform", "t.csv", "--depth", 0)
    assert result.status == 2 and "--depth" in result.stderr
