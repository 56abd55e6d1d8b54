"""Checkpoints of formats 1 and 2 must stay usable. Never write them anew."""
import json
import os
import shutil

import pytest

from conftest import ROOT

STORED = ROOT / "tests/data/checkpoints"
AGGREGATES = ["count", "sum:v", "min:v", "max:k", "var:w", "top:w:2", "approx_distinct:w", "count_distinct:w"]
JOBS = {
    "groupby": ["groupby", "--by", "k", "--sort", *(f"--agg={name}" for name in AGGREGATES)],
    "median": ["groupby", "--by", "k", "--sort", "--agg", "median:w", "--agg", "sum:v"],
    "quantiles": ["groupby", "--by", "k", "--sort", "--agg=median:v", "--agg=quantile:w:0.2", "--agg=std:w"],
    "expressions": ["groupby", "--let", "x=w*2", "--let", "y=x+1", "--where", "x>0", "--where", 'k=="a"',
                    "--by", "bin(y,2),k", "--sort", "--agg", "sum:y", "--agg", "mean:x", "--weight", "w"],
    "wordcount": ["wordcount", "--sort"],
    "kmeans": ["kmeans", "--features", "w", "-k", 2, "--max-iterations", 5],
    "logreg": ["logreg", "--features", "w", "--label", "k", "--positive", "a", "--drop-missing"],
}
# Its part has three saves, one for each partition.
JOBS["format-2/groupby"] = [*JOBS["groupby"], "--partitions", 3]
JOBS["format-2/kmeans"] = JOBS["kmeans"]


def write_input(folder):
    rows = ["k,v,w", "a,1,2", "a,1e-300,4.5", "a,1e300,4.5",
            "a key of more than 15 bytes,99999999999999999999,1", ",,3", "a,0.5,0"]
    (folder / "t.csv").write_text("\n".join(rows))
    os.utime(folder / "t.csv", (10 ** 9, 10 ** 9))


@pytest.mark.parametrize("name", JOBS)
def test_a_stored_checkpoint_is_resumed(fanin, tmp_path, name):
    write_input(tmp_path)
    shutil.copytree(STORED / name, tmp_path / "saved")
    results, work = [], []
    for options in [[], ["--checkpoint", "saved"]]:
        results.append(fanin(*JOBS[name], "t.csv", *options, "--metrics", "m.json", "--overwrite").rows())
        [rank] = json.loads((tmp_path / "m.json").read_text())["ranks"]
        work.append(len(rank["stages"]) + rank["totals"]["input_bytes"])
    assert results[1] == results[0] and work[1] < work[0]


@pytest.mark.parametrize("name", ["groupby", "kmeans"])
def test_work_on_files_that_now_come_in_another_order_is_done_again(fanin, tmp_path, name):
    write_input(tmp_path)
    for number in (1, 2, 10):
        shutil.copy(tmp_path / "t.csv", tmp_path / f"t.{number}.csv")
    shutil.copytree(STORED / name, tmp_path / "saved")
    assert "other inputs" in fanin(*JOBS[name], "t.?.csv", "--checkpoint", "saved").stderr
    again = fanin(*JOBS[name], "t.*.csv", "--checkpoint", "saved")
    assert "done again" in again.stderr and again.rows() == fanin(*JOBS[name], "t.*.csv").rows()
