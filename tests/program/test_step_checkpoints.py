"""Pipelines that are suspended or have failed, and go on with other ranks."""
import json
import shutil
import signal
import subprocess

import pytest

from conftest import BUILD, Program
from interruptions import RESUMABLE, interrupt

PIPELINES = {
    "groupby after a join": "groupby t.csv --join names.csv --on id4 --by name,id1 --agg sum:v3 --sort",
    "transform": "transform t.csv --by id4 --agg m=max:v3 then select --where v3==m --columns id3,m",
    "order": "select t.csv --columns id3,v3 --order-by v3:desc --limit 5000",
    "shuffled join": "groupby t.csv --join t.csv --on id6,v3 --as r --how inner --by id1,r.id2 --sort",
    "select": "select t.csv --where v1==1 --columns n=row(),id3,v3",
    "stats": "select t.csv --join names.csv --on id4 then stats --columns name,v1",
}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    assert Program(BUILD / "fanin", folder)("generate", "table", "--rows", 300_000, "-o", "t.csv").status == 0
    (folder / "names.csv").write_text("id4,name\n" + "".join(f"{i},n{i % 7}\n" for i in range(101)))
    return folder


@pytest.fixture(autouse=True)
def copies(inputs, tmp_path):
    shutil.copytree(inputs, tmp_path, dirs_exist_ok=True)
    (tmp_path / "scratch").mkdir()


def command_of(name):
    return [*PIPELINES[name].split(), "--partitions", 24, "--quiet"]


@pytest.mark.parametrize("name", PIPELINES)
def test_a_suspended_pipeline_goes_on_with_other_ranks(fanin, tmp_path, name):
    command = command_of(name)
    status, [message] = interrupt(fanin, signal.SIGUSR1, *command, ranks=3)
    assert status == 75 and "suspended" in message and not (tmp_path / "out.csv").exists()
    assert fanin(*command, *RESUMABLE, ranks=2).rows() == fanin(*command).rows()
    assert not (tmp_path / "saved").exists() and not list((tmp_path / "scratch").iterdir())


def test_a_changed_lookup_table_outdates_the_checkpoint(fanin, tmp_path):
    command = command_of("groupby after a join")
    assert interrupt(fanin, signal.SIGUSR1, *command, ranks=2)[0] == 75
    (tmp_path / "names.csv").write_text("id4,name\n" + "".join(f"{i},new\n" for i in range(101)))
    refused = fanin(*command, *RESUMABLE)
    assert refused.status == 1 and "other inputs or another query" in refused.stderr


@pytest.mark.parametrize("name", ["shuffled join", "transform", "select"])
def test_a_pipeline_that_failed_at_its_end_reads_less_the_next_time(fanin, tmp_path, name):
    command = [*command_of(name), *RESUMABLE[2:], "--metrics", "m.json", "--overwrite"]
    with open("/dev/full", "w") as full:
        failed = subprocess.run(fanin.command(*command, "--memory", "8M"), cwd=tmp_path, stdout=full)
    assert failed.returncode == 1
    results, read = [], []
    for _ in ["resumed", "afresh"]:
        results.append(fanin(*command, "--memory", "1G", ranks=3).rows())
        read.append(sum(rank["totals"]["input_bytes"]
                        for rank in json.loads((tmp_path / "m.json").read_text())["ranks"]))
        assert not (tmp_path / "saved").exists()
    assert results[0] == results[1] and read[0] < read[1]
