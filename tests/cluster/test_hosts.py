"""Four hosts with TCP links between them, and a disk of its own on each."""
import json
import os
from pathlib import Path

import pytest

HOSTS = ["host1", "host2", "host3", "host4"]


@pytest.mark.parametrize("ending", ["csv", "h5"])
def test_the_answer_is_that_of_one_rank(fanin, query, tmp_path, ending):
    assert fanin("generate", "table", "--rows", 200_000, "-o", f"table.{ending}", ranks=4).status == 0
    result = fanin("groupby", f"table.{ending}", *query, "--partitions", 9, "--metrics", "m.json", ranks=4)
    assert result.rows() == fanin("groupby", f"table.{ending}", *query).rows()
    ranks = json.loads((tmp_path / "m.json").read_text())["ranks"]
    assert [rank["host"] for rank in ranks] == HOSTS
    assert all(rank["totals"]["bytes_sent"] > 0 for rank in ranks)


def test_files_on_a_hosts_own_disk_are_read_there(fanin, tmp_path):
    disks = Path(os.environ["HOST_DISKS"])
    texts = {"host1": "", "host2": "two all\n" * 2000, "host3": "three all\n" * 30,
             "host4": "four all\n" * 400}
    for host, text in texts.items():
        if text:
            (disks / host / f"{host}.txt").write_text(text)
    result = fanin("wordcount", disks / "local/*.txt", "--sort", "--metrics", "m.json", ranks=4)
    assert result.rows()[1:] == [["all", "2430"], ["four", "400"], ["three", "30"], ["two", "2000"]]
    ranks = json.loads((tmp_path / "m.json").read_text())["ranks"]
    assert {rank["host"]: rank["totals"]["input_bytes"] for rank in ranks} == \
        {host: len(text) for host, text in texts.items()}


def test_a_fault_on_one_host_ends_the_job_with_one_message(fanin, tmp_path):
    (tmp_path / "table.csv").write_text("key,value\n" + "a,1\n" * 100_000 + "b,twelve\n")
    result = fanin("groupby", "table.csv", "--agg", "sum:value", "--partitions", 4, "-o", "out.csv", ranks=4)
    assert result.status == 1 and result.stderr.count("line 100002") == 1
    assert [file.name for file in tmp_path.iterdir()] == ["table.csv"]
