"""The metrics file."""
import json

import pytest

TEXT = " ".join(f"word{number % 5000}" + "\n" * (number % 10 == 0) for number in range(50_000))


@pytest.fixture
def wordcount(fanin, tmp_path):
    (tmp_path / "text").write_text(TEXT)
    return lambda *options, **more: fanin("wordcount", "text", "-o", "out.csv", *options, **more)


@pytest.mark.parametrize("ranks", [1, 3])
def test_the_counts_of_the_ranks_add_up(wordcount, tmp_path, ranks):
    assert wordcount("--metrics", "m.json", "--memory", "64M", "--partitions", 6, ranks=ranks).status == 0
    metrics = json.loads((tmp_path / "m.json").read_text())
    assert metrics["run"]["command"][1:3] == ["wordcount", "text"]
    assert metrics["run"]["options"]["memory"] == 64 << 20
    assert "MPI" in metrics["run"]["versions"]["mpi"]
    assert [rank["host"] for rank in metrics["ranks"]] == metrics["run"]["hosts"] * ranks
    assert sum(rank["totals"]["input_bytes"] for rank in metrics["ranks"]) == len(TEXT)

    shuffles = [next(stage for stage in rank["stages"] if stage["shuffles"]) for rank in metrics["ranks"]]
    for rank, stage in enumerate(shuffles):
        assert stage["bytes_received"] == sum(dict(other["bytes_to_rank"]).get(rank, 0) for other in shuffles)
        assert (stage["bytes_received"] > 0) == (ranks > 1)
        assert (stage["bytes_kept"] > 0) == (ranks > 1)
        assert sum(stage["seconds"].values()) == pytest.approx(stage["end"] - stage["start"])
    assert metrics["ranks"][0]["stages"][-1]["parents"] == [shuffles[0]["id"]]


@pytest.mark.parametrize("path, message", [
    ("absent/m.json", "cannot write absent/m.json"), (".", "is a folder"), ("text", "already exists"),
    ("./out.csv", "name the same file")])
def test_a_bad_path_is_refused_before_the_work(wordcount, tmp_path, path, message):
    result = wordcount("--metrics", path, ranks=2)
    assert result.status != 0 and result.stderr.count(message) == 1
    assert [file.name for file in tmp_path.iterdir()] == ["text"]


def test_the_variable_replaces_only_an_earlier_metrics_file(wordcount, tmp_path):
    for _ in range(2):
        assert wordcount("--overwrite", env={"FANIN_METRICS": "m.json"}).status == 0
    assert "is not a metrics file" in wordcount("--overwrite", env={"FANIN_METRICS": "text"}).stderr
    assert (tmp_path / "text").read_text() == TEXT


def test_a_failed_job_leaves_no_file(fanin, tmp_path):
    assert fanin("wordcount", "absent", "--metrics", "m.json").status == 1
    assert not list(tmp_path.iterdir())
