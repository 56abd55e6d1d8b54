"""The library on SimGrid's simulated ranks."""
import csv
import json

from program.conftest import BUILD


def test_simulated_ranks_give_the_answer_of_one(script, tmp_path):
    result = script("experiment")("strong", "--launcher", "simulate", "--ranks", "1,70", "--size", 1e5,
                                  "--repeats", 1, "-o", "out", timeout=900)
    assert result.status == 0, result.stderr
    one, many = csv.DictReader((tmp_path / "out/runs.csv").read_text().splitlines())
    assert one["answer"] == many["answer"] != "" and int(many["bytes_sent"]) > 0
    assert (many["simulated"], many["oversubscribed"]) == ("True", "False")


def test_simulated_hosts_of_64_ranks_group_a_folder(script, fanin, tmp_path):
    (tmp_path / "in-70").mkdir()
    for seed in (1, 2, 3):
        made = fanin("generate", "table", "--rows", 1e4, "--seed", seed, "-o", f"in-70/{seed}.csv")
        assert made.status == 0, made.stderr
    simulated = BUILD / "simulated"
    result = script("experiment")(
        "weak", "--launcher", "simulate", "--ranks", 70, "--repeats", 1, "-o", "out",
        f"--launcher-options=-platform {simulated}/nodes.xml -hostfile {simulated}/nodes.txt",
        "--", simulated / "weak_groupby", tmp_path / "in-{ranks}", timeout=900)
    assert result.status == 0, result.stderr
    [metrics] = (tmp_path / "out").rglob("metrics.json")
    ranks = json.loads(metrics.read_text())["ranks"]
    assert [rank["host"] for rank in ranks] == ["node0"] * 64 + ["node1"] * 6
    assert (metrics.parent / "stdout").read_text().startswith("300 30000 ")
