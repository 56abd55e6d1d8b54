"""Compressed files that all ranks read and write."""
import gzip
import json
import os
import random
import shutil
import struct
import subprocess
import zlib

import pandas
import pytest

from conftest import ROOT

QUERY = ["--by", "k", "--agg", "count", "--agg", "sum:v", "--sort"]


def table(rows):
    chance = random.Random(1)
    notes = ["plain", '"two\nlines,1,2"', '"a ""word"""']
    return "k,note,v,noise\n" + "".join(
        f"k{row % 50},{chance.choice(notes)},{row},{chance.getrandbits(300):x}\n" for row in range(rows))


def piped(command, data):
    if command == ["bgzip"] and not shutil.which("bgzip"):
        pytest.skip("bgzip is not installed")
    if "CONDA_PREFIX" in os.environ and not shutil.which(command[0]):
        pytest.skip(f"conda-forge has no {command[0]}")
    return subprocess.run(command, input=data, capture_output=True, check=True).stdout


def seekable(data):
    """zstd's seekable format: frames, and a table of their sizes."""
    pieces = [data[at:at + 300_000] for at in range(0, len(data), 300_000)]
    frames = [piped(["zstd", "-1"], piece) for piece in pieces]
    sizes = b"".join(struct.pack("<II", len(frame), len(piece)) for frame, piece in zip(frames, pieces))
    index = sizes + struct.pack("<IBI", len(frames), 0, 0x8F92EAB1)
    return b"".join(frames) + struct.pack("<II", 0x184D2A5E, len(index)) + index


PACKERS = {
    "bgzip": lambda data: piped(["bgzip"], data),
    "pzstd": lambda data: piped(["pzstd", "-1", "-p", "1"], data),
    "seekable": seekable,
    "concatenated": lambda data: b"".join(piped(["zstd", "-1"], data[at:at + 999_999])
                                          for at in range(0, len(data), 999_999)),
    "gzip, then bgzip": lambda data: gzip.compress(data[:15]) + piped(["bgzip"], data[15:]),
}


@pytest.fixture(scope="module")
def text():
    return table(70_000).encode()


def records_by_rank(path):
    return [rank["totals"]["input_records"] for rank in json.loads(path.read_text())["ranks"]]


@pytest.mark.parametrize("packer", PACKERS)
def test_all_ranks_read_a_file_of_many_members(fanin, tmp_path, text, packer):
    (tmp_path / "in").write_bytes(PACKERS[packer](text))
    result = fanin("groupby", "in", *QUERY, "--partitions", 12, "--metrics", "m.json", ranks=3)
    assert result.rows()[1:] == sorted([f"k{k}", "1400", str(sum(range(k, 70_000, 50)))] for k in range(50))
    assert min(records_by_rank(tmp_path / "m.json")) > 5000


@pytest.mark.parametrize("packer", ["bgzip", "seekable"])
def test_bad_rows_have_their_true_lines(fanin, tmp_path, text, packer):
    rows = text[:text.index(b"\nk", 1_500_000)].split(b"\nk")
    for row in range(900, len(rows), 900):
        rows[row] = b"short" if row % 1800 else b'1,"stray,1,2'
    (tmp_path / "in").write_bytes(b"\nk".join(rows))
    job = ["groupby", "in", *QUERY, "--bad-rows", "bad.csv.gz"]
    expected = fanin(*job).rows(), gzip.decompress((tmp_path / "bad.csv.gz").read_bytes())
    (tmp_path / "in").write_bytes(PACKERS[packer](b"\nk".join(rows)))
    assert fanin(*job, "--partitions", 11, ranks=3).rows() == expected[0]
    assert gzip.decompress((tmp_path / "bad.csv.gz").read_bytes()) == expected[1]
    assert expected[1].count(b"kshort") > 5


def test_a_fault_far_into_a_file_without_quotes_has_its_line(fanin, tmp_path):
    rows = b"k,v\n" + (b"a" * 997 + b",1\n") * 60_000
    (tmp_path / "in").write_bytes(PACKERS["bgzip"](rows + b"a,x\n"))
    assert "in, line 60002" in fanin("groupby", "in", *QUERY, "--partitions", 3, ranks=3).stderr


@pytest.mark.parametrize("name, tool", [("out.csv.gz", "gzip"), ("out.tsv.zst", "zstd")])
def test_all_ranks_write_a_file_that_can_be_split(fanin, tmp_path, text, name, tool):
    (tmp_path / "in").write_bytes(text[:text.index(b"\nk", 3_000_000)].replace(b"two\n", b"two"))
    plain = tmp_path / name.rpartition(".")[0]
    for output in (plain, name):
        assert fanin("select", "in", "-o", output, "--partitions", 7, ranks=3).status == 0
    assert piped([tool, "-d"], (tmp_path / name).read_bytes()) == plain.read_bytes()
    separator = "\t" if ".tsv" in name else ","
    assert pandas.read_csv(tmp_path / name, sep=separator).equals(pandas.read_csv(plain, sep=separator))
    again = fanin("groupby", name, *QUERY, "--partitions", 6, "--metrics", "m.json", ranks=3)
    assert again.rows() == fanin("groupby", "in", *QUERY).rows()
    assert min(records_by_rank(tmp_path / "m.json")) > 0


@pytest.mark.parametrize("name, tool", [("out.csv.gz", "gzip"), ("out.csv.zst", "zstd")])
def test_a_compressed_result_is_whole_or_absent(fanin, tmp_path, name, tool):
    (tmp_path / "in").write_text(table(2000) + "k1,plain,word,0\n")
    assert fanin("select", "in", "--let", "w=v+1", "-o", name, "--partitions", 5, ranks=3).status == 1
    assert os.listdir(tmp_path) == ["in"]
    assert fanin("select", "in", "--where", 'k=="none"', "-o", name).status == 0
    assert piped([tool, "-d"], (tmp_path / name).read_bytes()) == b"k,note,v,noise\n"


def test_a_pipe_gets_compressed_text_too(fanin, tmp_path):
    (tmp_path / "in").write_text(table(2000))
    os.mkfifo(tmp_path / "out.csv.gz")
    with subprocess.Popen(["sh", "-c", "gzip -d <out.csv.gz >out.csv"], cwd=tmp_path):
        assert fanin("select", "in", "-o", "out.csv.gz", "--partitions", 5, ranks=3).status == 0
    assert (tmp_path / "out.csv").read_text() == table(2000)


def stored_block(data):
    """A BGZF block whose size does not depend on any library."""
    return (b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0" + struct.pack("<H", len(data) + 30)
            + struct.pack("<BHH", 1, len(data), len(data) ^ 0xFFFF) + data
            + struct.pack("<II", zlib.crc32(data), len(data)))


def write_stored_input(folder):
    blocks = [b"k,v\n", *(b"a,1\nb,2\n" * 100 for _ in range(8)), b""]
    (folder / "t.csv.gz").write_bytes(b"".join(map(stored_block, blocks)))
    os.utime(folder / "t.csv.gz", (10 ** 9, 10 ** 9))


def test_partitions_of_a_file_that_was_read_whole_are_not_taken_for_todays(fanin, tmp_path):
    """The stored part, of release 0.1.0, covers only the partition that then held all rows."""
    write_stored_input(tmp_path)
    shutil.copytree(ROOT / "tests/data/checkpoints/bgzip", tmp_path / "saved")
    job = ["groupby", "t.csv.gz", *QUERY, "--partitions", 2, "--checkpoint", "saved"]
    assert "done again" in fanin(*job, "-o", "/dev/full").stderr
    resumed = fanin(*job, "--metrics", "m.json", ranks=3)
    assert resumed.rows()[1:] == [["a", "800", "800"], ["b", "800", "1600"]]
    assert sum(records_by_rank(tmp_path / "m.json")) == 0
