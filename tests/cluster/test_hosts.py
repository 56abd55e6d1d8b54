"""Four hosts with TCP links between them, and a disk of its own on each."""
import json
import os
import re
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


def test_a_folder_of_parts_must_be_on_a_shared_disk(fanin, tmp_path):
    (tmp_path / "table.csv").write_text("key\n" + "".join(f"{key}\n" for key in range(1000)))
    job = ["select", "table.csv", "--partitions", 4]
    assert fanin(*job, "-o", "out.h5/", ranks=4).status == 0
    assert len(list(tmp_path.glob("out.h5/part-*"))) == 4
    assert fanin("select", "out.h5").rows() == fanin(*job).rows()
    disk = Path(os.environ["HOST_DISKS"]) / "local"
    refused = fanin(*job, "-o", f"{disk}/out/", ranks=4)
    assert refused.status == 2 and refused.stderr.count("that all hosts share") == 1
    assert not list(disk.glob(".fanin*"))


def test_a_fault_on_one_host_ends_the_job_with_one_message(fanin, tmp_path):
    (tmp_path / "table.csv").write_text("key,value\n" + "a,1\n" * 100_000 + "b,twelve\n")
    result = fanin("groupby", "table.csv", "--agg", "sum:value", "--partitions", 4, "-o", "out.csv", ranks=4)
    assert result.status == 1 and result.stderr.count("line 100002") == 1
    assert [file.name for file in tmp_path.iterdir()] == ["table.csv"]


@pytest.mark.parametrize("ending", ["csv", "h5"])
def test_hosts_write_one_file_in_the_order_that_nfs_needs(fanin, tmp_path, ending):
    """A client that does not know the file's size, or has read from it, overwrites its neighbours' bytes."""
    (tmp_path / "table.csv").write_text("key\n" + "".join(f"{key}\n" for key in range(1000)))
    fanin.interpreter = ["strace", "-ff", "-ttt", "-y", "-o", "trace"]
    assert fanin("groupby", "table.csv", "--by", "key", "-o", f"out.{ending}", ranks=4).status == 0
    traces = [re.findall(r"^(\S+) (\w+)\((.*\.partial.*)", path.read_text(), re.MULTILINE)
              for path in tmp_path.glob("trace.*")]
    [first] = [trace for trace in traces if "O_CREAT" in str(trace)]
    others = [trace for trace in traces if trace and trace is not first]

    def when(name):
        return [float(time) for time, call, _ in first if call == name]

    assert len(others) == 3
    for trace in others:
        assert re.fullmatch("openat (pwrite64 )+fsync close", " ".join(call for _, call, _ in trace))
        assert "O_WRONLY" in trace[0][2]
        assert when("fallocate")[0] < when("fsync")[0] < float(trace[0][0])
        assert float(trace[-1][0]) < (when("link") + when("linkat"))[0]


THREE_RANKS_A_HOST = {"OMPI_MCA_rmaps_base_mapping_policy": "ppr:3:node",
                      "OMPI_MCA_rmaps_base_oversubscribe": "1"}


def test_keys_that_all_ranks_see_leave_each_host_once(fanin, tmp_path):
    keys = 100_000
    (tmp_path / "table.csv").write_text("key\n" + "".join(f"key-{key}\n" for key in range(keys)) * 12)
    crossed = {}
    for route in ["flat", "auto"]:
        result = fanin("groupby", "table.csv", "--by", "key", "--agg", "count", "--partitions", 12,
                       "--shuffle", route, "--metrics", f"{route}.json", "-o", f"{route}.csv",
                       ranks=12, env=THREE_RANKS_A_HOST)
        assert result.status == 0, result.stderr
        rows = (tmp_path / f"{route}.csv").read_text().splitlines()[1:]
        assert sorted(rows) == sorted(f"key-{key},12" for key in range(keys))
        ranks = json.loads((tmp_path / f"{route}.json").read_text())["ranks"]
        crossed[route] = sum(rank["totals"]["bytes_to_other_hosts"] for rank in ranks)
    assert 0 < 2.5 * crossed["auto"] < crossed["flat"]


def test_splits_of_a_hosts_own_disk_are_stolen_only_there(fanin, tmp_path):
    disks = Path(os.environ["HOST_DISKS"])
    text = "some words to count\n" * 1_500_000
    (disks / "host2/large.words").write_text(text)
    result = fanin("wordcount", disks / "local/*.words", "--top", 1, "--metrics", "m.json", ranks=12,
                   env=THREE_RANKS_A_HOST)
    assert result.rows()[1:] == [["count", "1500000"]]
    ranks = json.loads((tmp_path / "m.json").read_text())["ranks"]
    assert {rank["host"] for rank in ranks if rank["totals"]["input_bytes"]} == {"host2"}
