"""The report. Each limit that it names is provoked by a real run, and then removed as it advises."""
import gzip
import json
import re
from html.parser import HTMLParser

import h5py
import numpy as np
import pytest

ROWS = 200_000
QUERY = ["--by", "k", "--agg", "sum:v", "-o", "out.csv", "--overwrite"]
# What counts decide. Whether the report also finds a slow rank depends on the machine.
LIMITS = {"compressed", "stream", "splits", "partitions", "input", "skew", "spilling"}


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

    def all(self, attribute):
        return [value for key, value in self.attributes if key == attribute]


def lines(keys):
    return "k,v\n" + "".join(f"{key},{row * 7919 % ROWS}.5\n" for row, key in enumerate(keys))


@pytest.fixture(scope="module")
def few_keys():
    return lines(row % 100 for row in range(ROWS))


def time_by_bytes(path):
    """Gives each rank times that follow the bytes it worked on, since real ones depend on the machine."""
    metrics = json.loads(path.read_text())
    for rank in metrics["ranks"]:
        shuffled = {stage["id"]: stage["bytes_received"] + stage["bytes_kept"] for stage in rank["stages"]}
        idle = dict.fromkeys(rank["totals"]["seconds"], 0)
        for stage in rank["stages"]:
            size = stage["input_bytes"] + sum(shuffled.get(parent, 0) for parent in stage["parents"])
            stage["seconds"] = {**idle, "reading": size * 1e-9}
        rank["totals"]["seconds"] = {**idle, "reading": sum(s["seconds"]["reading"] for s in rank["stages"])}
    path.write_text(json.dumps(metrics))


@pytest.fixture
def report(fanin, script, tmp_path):
    """Runs the program, and gives the limits on its page, in order, and what the report printed."""
    def run(*arguments, ranks=3, **more):
        result = fanin(*arguments, "--metrics", "m.json", ranks=ranks, **more)
        assert result.status == 0, result.stderr
        time_by_bytes(tmp_path / "m.json")
        result = script("report")("m.json", "--overwrite")
        assert result.status == 0, result.stderr
        page = Page(tmp_path / "m.html")
        assert page.text.index("What limited the run") < page.text.index("Command")
        return [cause for cause in page.all("data-cause") if cause in LIMITS], result.stdout
    return run


def test_one_gzip_file(report, fanin, few_keys, tmp_path):
    (tmp_path / "all.dat").write_bytes(gzip.compress(few_keys.encode(), 1))
    limits, text = report("groupby", "all.dat", *QUERY)
    assert limits == ["compressed"] and "One rank read all of all.dat" in text
    limits, text = report("groupby", "all.dat", *QUERY, ranks=1)
    assert limits == [] and "More ranks cannot share all.dat" in text

    assert fanin("select", "all.dat", "-o", "blocks.csv.gz").status == 0  # As bgzip writes it.
    assert report("groupby", "blocks.csv.gz", *QUERY, "--partitions", 3)[0] == []

    for part in range(3):
        (tmp_path / f"part{part}.gz").write_bytes((tmp_path / "all.dat").read_bytes())
    assert report("groupby", "part*.gz", *QUERY, "--partitions", 3)[0] == []


def test_a_gzip_file_that_is_shuffled_is_no_skew(report, tmp_path):
    (tmp_path / "t.gz").write_bytes(gzip.compress(lines(range(ROWS)).encode(), 1))
    assert report("groupby", "t.gz", *QUERY, ranks=2)[0] == ["compressed"]


def test_standard_input(report, few_keys):
    limits, text = report("groupby", "-", *QUERY, stdin=few_keys)
    assert limits == ["stream"] and "Save it to a file" in text


def test_too_few_splits(report, few_keys, tmp_path):
    (tmp_path / "t.csv").write_text(few_keys)
    limits, text = report("groupby", "t.csv", *QUERY, "--partitions", 1)
    assert limits == ["splits"] and "1 of 3 ranks read anything" in text
    assert report("groupby", "t.csv", *QUERY, *re.search(r"--partitions \d+", text)[0].split())[0] == []


def test_one_chunk(report, tmp_path):
    with h5py.File(tmp_path / "t.h5", "w") as file:
        for name in "kv":
            file.create_dataset(name, data=np.arange(10 * ROWS) % 100, chunks=10 * ROWS, compression=1)
    limits, text = report("groupby", "t.h5", *QUERY)
    assert limits == ["splits"] and "more chunks" in text


def test_skew(report, tmp_path):
    (tmp_path / "names.csv").write_text("k,name\n0,none\n")
    query = ["select", "t.csv", "--join", "names.csv", "--on", "k", "--how", "full", "--partitions", 12,
             "-o", "out.csv", "--overwrite"]
    (tmp_path / "t.csv").write_text(lines(0 if row % 50 else row for row in range(3 * ROWS)))
    limits, text = report(*query)
    assert limits == ["skew"] and re.search(r"2\.\d times the mean", text)
    (tmp_path / "t.csv").write_text(lines(row % 4000 + 1000 for row in range(ROWS)))
    assert report(*query)[0] == []


def test_spilling(report, tmp_path):
    (tmp_path / "t.csv").write_text(lines(range(ROWS, 3 * ROWS)))
    query = ["groupby", "t.csv", *QUERY, "--partitions", 12]
    limits, text = report(*query, "--memory", "4M")
    assert limits == ["spilling"]
    assert report(*query, *re.search(r"--memory \w+", text)[0].split())[0] == []


def test_a_files_name_stays_text_in_a_finding(report, few_keys, tmp_path):
    name = "<script>\x1b[2J.gz"
    (tmp_path / name).write_bytes(gzip.compress(few_keys.encode(), 1))
    text = report("groupby", ".", *QUERY)[1]
    assert "<script>" in text and "\x1b" not in text
    assert "script" not in Page(tmp_path / "m.html").tags


def test_a_file_of_the_first_release_is_read(report, script, few_keys, tmp_path):
    report("groupby", "-", *QUERY, stdin=few_keys)
    newer = ("bytes_kept", "largest_uncut_file")
    old = json.loads((tmp_path / "m.json").read_text(),
                     object_hook=lambda fields: {name: fields[name] for name in fields if name not in newer})
    (tmp_path / "old.json").write_text(json.dumps(old))
    assert "1 of 3 ranks read anything" in script("report")("old.json").stdout
    assert "is the input" in script("report")("old.json", "-o", "./old.json", "--overwrite").stderr


def test_a_sweeps_folder(fanin, script, few_keys, tmp_path):
    (tmp_path / "<b>.gz").write_bytes(gzip.compress(few_keys.encode(), 1))
    assert script("experiment")("strong", "--ranks", "3,1", "--repeats", 1, "-o", "sweep", "--", fanin.path,
                                "groupby", "<b>.gz", "--by", "k", "--agg", "sum:v").status == 0
    result = script("report")("sweep")
    assert re.match(r"3 ranks ran at \d+% efficiency", result.stdout), result.stderr
    page = Page(tmp_path / "sweep/report.html")
    assert page.all("data-cause")[0] == "scaling" and "compressed" in page.all("data-cause")
    assert "One rank read all of <b>.gz" in page.text and "b" not in page.tags

    (tmp_path / "sweep/runs/ranks-3_repeat-1/result.json").unlink()
    assert "one rank count" in script("report")("sweep", "--overwrite").stdout
    (tmp_path / "sweep/runs/ranks-1_repeat-1/result.json").unlink()
    assert "has finished" in script("report")("sweep").stderr
    assert "holds no experiment" in script("report")(".").stderr


def test_the_report_keeps_a_users_text_as_text(fanin, script, tmp_path):
    name = "<img src=x onerror=alert(1)>\"&amp;"
    (tmp_path / (name + "\udcff")).write_text("to be or not to be\n" * 1000)
    assert fanin("wordcount", name + "\udcff", "--partitions", 3, "--metrics", "m.json", ranks=3).status == 0
    assert script("report")("m.json").status == 0
    page = Page(tmp_path / "m.html")
    assert name in page.text
    assert not {"img", "script", "link"} & set(page.tags)
    assert {"The stage graph", "The timeline of each rank", "The traffic between ranks"} <= \
        set(page.all("aria-label"))
    assert "already exists" in script("report")("m.json").stderr


@pytest.mark.parametrize("block, cell", [
    (None, "ranks 0-2 to ranks 3-5: 9 B"), (5, "ranks 0-4 to ranks 5-9: 25 B")])
def test_the_report_draws_the_traffic_of_many_ranks_in_blocks(fanin, script, tmp_path, block, cell):
    """Each of 100 ranks sends each a byte. Without `traffic_block`, the file is as 0.1.0 wrote it."""
    assert fanin("wordcount", "-", "--metrics", "m.json", stdin="a b").status == 0
    metrics = json.loads((tmp_path / "m.json").read_text())
    assert metrics["run"].pop("traffic_block") == 1
    metrics["run"].update({"traffic_block": block} if block else {})
    width = block or 1
    metrics["ranks"][0]["stages"][0].update(
        bytes_sent=100, bytes_received=100, bytes_to_rank=[[first, width] for first in range(0, 100, width)])
    metrics["ranks"] *= 100
    (tmp_path / "m.json").write_text(json.dumps(metrics))
    assert script("report")("m.json").status == 0
    assert cell in Page(tmp_path / "m.html").text


def test_the_report_shows_the_levels_of_a_tree(built, script, tmp_path):
    assert built("bench/sweep")("tree", 800, 2, ranks=7, env={"FANIN_METRICS": "m.json"}).stdout == "21\n"
    assert script("report")("m.json").status == 0
    text = Page(tmp_path / "m.html").text
    assert "7 partitions" in text and "2 node(s) of up to 4 children" in text
    assert "levels: 2 hop(s) of up to 3 sender(s), in 1 pass(es). Rank 0 merged most: 3 accumulator" in text


@pytest.mark.parametrize("content", ["", "[]", '{"format": "other"}',
                                     '{"format": "fanin metrics 1", "run": {}, "ranks": []}'])
def test_the_report_names_a_file_that_it_cannot_read(script, tmp_path, content):
    (tmp_path / "m.json").write_text(content)
    result = script("report")("m.json")
    assert result.status == 1 and result.stderr.startswith("report: m.json is ")
