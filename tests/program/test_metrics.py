"""The metrics file, and the page that scripts/report makes of it."""
import json
from html.parser import HTMLParser

import pytest

TEXT = " ".join(f"word{number % 5000}" + "\n" * (number % 10 == 0) for number in range(50_000))


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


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


def test_the_report_keeps_a_users_text_as_text(fanin, script, tmp_path):
    name = "<img src=x onerror=alert(1)>\"&amp;"
    (tmp_path / (name + "\udcff")).write_text(TEXT)
    assert fanin("wordcount", name + "\udcff", "--partitions", 3, "--metrics", "m.json", ranks=3).status == 0
    assert script("report")("m.json").status == 0
    page = Page(tmp_path / "m.html")
    assert name in page.text
    assert not {"img", "script", "link"} & set(page.tags)
    assert {"The stage graph", "The timeline of each rank", "The traffic between ranks"} <= \
        {value for key, value in page.attributes if key == "aria-label"}
    assert "already exists" in script("report")("m.json").stderr


def test_the_report_shows_the_levels_of_a_tree(built, script, tmp_path):
    assert built("bench/sweep")("tree", 800, 2, ranks=7, env={"FANIN_METRICS": "m.json"}).stdout == "21\n"
    assert script("report")("m.json").status == 0
    text = Page(tmp_path / "m.html").text
    assert "7 partitions" in text and "2 node(s) of up to 4 children" in text


@pytest.mark.parametrize("content", ["", "[]", '{"format": "other"}',
                                     '{"format": "fanin metrics 1", "run": {}, "ranks": []}'])
def test_the_report_names_a_file_that_it_cannot_read(script, tmp_path, content):
    (tmp_path / "m.json").write_text(content)
    result = script("report")("m.json")
    assert result.status == 1 and result.stderr.startswith("report: m.json is ")
