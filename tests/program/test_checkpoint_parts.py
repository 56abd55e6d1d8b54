"""A rank appends its saves to one part, and a later run uses those that are whole."""
import json
import struct

import h5py
import pytest

from interruptions import messages, parts

PARTITIONS = 6
QUERY = ["groupby", "t.csv", "--by", "k", "--agg", "count", "--agg", "median:v", "--sort", "--quiet",
         "--partitions", PARTITIONS]
SAVING = [*QUERY, "--checkpoint", "saved", "--checkpoint-every", 0]


@pytest.fixture
def expected(fanin, tmp_path):
    (tmp_path / "t.csv").write_text("k,v\n" + "".join(f"{row % 50:02},{row:05}\n" for row in range(60_000)))
    return fanin(*QUERY).rows()


def save_all(fanin, ranks=None):
    assert "No space left" in fanin(*SAVING, "-o", "/dev/full", ranks=ranks).stderr


def later_saves(part):
    """The offset of each save after the first, found as docs/checkpoints.md says."""
    with h5py.File(part) as file:
        starts = [int(file.attrs["end"])]
    content = part.read_bytes()
    while starts[-1] < len(content):
        [size] = struct.unpack_from("<Q", content, starts[-1])
        encoded = content[starts[-1] + 16:][:size]
        rest = encoded[1 + encoded[0]:]  # The state and the index are short, so their counts take a byte.
        starts.append(starts[-1] + 16 + size + sum(size for _, size in struct.iter_unpack("<QQ", rest[1:])))
    return starts[:-1]


def resume(fanin, expected, ranks=None):
    """Returns how many partitions were read, and the messages."""
    result = fanin(*SAVING, "--metrics", "m.json", ranks=ranks)
    assert result.rows() == expected and not (fanin.folder / "saved").exists()
    read = sum(rank["totals"]["input_bytes"]
               for rank in json.loads((fanin.folder / "m.json").read_text())["ranks"])
    return round(PARTITIONS * read / (fanin.folder / "t.csv").stat().st_size), messages(result.stderr)


def test_a_run_leaves_at_most_one_file_for_each_rank(fanin, tmp_path, expected):
    save_all(fanin, ranks=3)
    assert len(parts(tmp_path)) <= 3
    assert sum(1 + len(later_saves(part)) for part in parts(tmp_path)) == PARTITIONS
    assert resume(fanin, expected, ranks=2) == (0, [])


@pytest.mark.parametrize("harm, warnings", [
    ("unfinished", 0), ("cut short", 1), ("head", 1), ("index", 1), ("block size", 1), ("block", 1)])
def test_the_saves_before_a_bad_one_are_used(fanin, tmp_path, expected, harm, warnings):
    save_all(fanin)
    [part] = parts(tmp_path)
    content = bytearray(part.read_bytes())
    start = later_saves(part)[3]
    blocks = start + 16 + struct.unpack_from("<Q", content, start)[0]
    if harm == "unfinished":
        content[start:start + 16] = bytes(16)
    elif harm == "cut short":
        del content[blocks + 100:]
    else:
        places = {"head": start + 5, "index": blocks - 3, "block size": blocks + 3, "block": blocks + 20}
        content[places[harm]] ^= 1
    part.write_bytes(content)
    read, said = resume(fanin, expected)
    assert (read, len(said)) == (2, warnings) and all("damaged" in line for line in said)
