"""What one rank opens, sends and holds must not grow with the job. Simulated ranks run counted_job.cpp."""
import csv
import json
import math
import os
import shutil
import subprocess
from dataclasses import dataclass

import h5py
import pytest
from program.conftest import BUILD

RANKS = (8, 64, 256)
RANKS_A_HOST = 8
FILES_A_RANK = 4
ROWS_A_FILE = 500  # With fewer groups, the ranks would merge them along a tree, and not shuffle.


@dataclass
class Run:
    most: dict  # Each of call_counter.cpp's counts, on the rank where it is highest.
    longest_metrics_line: int
    index_rows: int


def make_job(folder, ranks):
    """The files and the keys grow with the ranks. An older result is there to be replaced."""
    files, keys = ranks * FILES_A_RANK, ranks * 500
    for name in ("in", "out.csv"):
        (folder / name).mkdir(parents=True)
    for file in range(files):
        rows = (f"k{(file * ROWS_A_FILE + row) % keys:06},1\n" for row in range(ROWS_A_FILE))
        (folder / f"in/{file}.csv").write_text("key,value\n" + "".join(rows))
    for rank in range(ranks):
        (folder / f"out.csv/part-{rank:07}.csv").write_text("older\n")
    return files, keys


def simulate(folder, ranks):
    files, keys = make_job(folder / "job", ranks)
    simulated = BUILD / "simulated"
    # The program finds the HDF5 module beside itself, and the module needs the real library.
    program = shutil.copy(simulated / "counted_job", folder)
    for module in (BUILD / "src").glob("libfanin-hdf5-*.so"):
        (folder / module.name).symlink_to(module)
    (folder / "hosts").write_text("".join(f"node{rank // RANKS_A_HOST}\n" for rank in range(ranks)))
    settings = [word for word in (simulated / "settings.txt").read_text().split() if word.startswith("--")]
    result = subprocess.run(
        ["smpirun", "-wrapper", f"env LD_PRELOAD={simulated / 'libcall_counter.so'}", "-np", str(ranks),
         "-hostfile", "hosts", "-platform", simulated / "cluster.xml", *settings, program, str(files)],
        cwd=folder, env={**os.environ, "FANIN_MEMORY": "256M", "LD_LIBRARY_PATH": str(BUILD / "src")},
        capture_output=True, text=True, timeout=900)
    assert (result.returncode, result.stdout) == (0, f"{keys} {20_000 * ranks}\n"), result.stderr

    rows = [row for part in (folder / "job/out.csv").glob("part-*") for row in csv.DictReader(part.open())]
    assert len(rows) == keys and sum(int(row["count"]) for row in rows) == files * ROWS_A_FILE
    metrics = (folder / "job/metrics.json").read_text()
    stages = [stage for rank in json.loads(metrics)["ranks"] for stage in rank["stages"] if stage["shuffles"]]
    assert sum(sent for stage in stages for _, sent in stage["bytes_to_rank"]) == \
        sum(stage["bytes_sent"] for stage in stages) > 0
    block = json.loads(metrics)["run"]["traffic_block"]
    assert ranks <= 48 * block
    assert all(to % block == 0 for stage in stages for to, _ in stage["bytes_to_rank"])
    counts = list(csv.DictReader((folder / "counts.csv").open()))
    assert len(counts) == ranks
    with h5py.File(folder / "job/stored.h5") as stored:
        return Run({name: max(int(rank[name]) for rank in counts) for name in counts[0]},
                   max(map(len, metrics.splitlines()[3:])), len(stored["index"]))


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    found = {ranks: simulate(tmp_path_factory.mktemp(f"ranks{ranks}"), ranks) for ranks in RANKS}
    print(*found.items(), sep="\n")
    return found


def most(runs, name):
    counts = [runs[ranks].most[name] for ranks in RANKS]
    assert min(counts) > 0, f"{name} was not counted"
    return counts


@pytest.mark.parametrize("name", ["opens", "other_file_calls"])
def test_calls_on_files_do_not_grow(runs, name):
    few, some, many = most(runs, name)
    assert many <= 1.2 * some and some <= 1.5 * few


@pytest.mark.parametrize("name", ["messages_sent", "messages_received"])
def test_control_messages_grow_with_the_logarithm_of_the_ranks(runs, name):
    few, some, many = (count / math.log2(ranks) for count, ranks in zip(most(runs, name), RANKS))
    assert many <= 1.15 * some and some <= 1.5 * few


@pytest.mark.parametrize("name", ["bytes_sent", "bytes_received"])
def test_metadata_grows_no_faster_than_the_list_of_files(runs, name):
    few, some, many = (count / ranks for count, ranks in zip(most(runs, name), RANKS))
    assert many <= 1.1 * some and some <= 1.1 * few and many <= 500 * FILES_A_RANK


def shuffle_peers(ranks):
    """The ranks that one rank may send to in a shuffle: those of its own host, and one of each other."""
    return RANKS_A_HOST + ranks // RANKS_A_HOST


def test_shuffle_messages_grow_with_the_peers(runs):
    # A peer gets a message with the sizes, and one round of data.
    for count, ranks in zip(most(runs, "shuffle_messages"), RANKS):
        assert count <= 2 * shuffle_peers(ranks)


def test_a_ranks_metrics_do_not_grow(runs):
    assert runs[256].longest_metrics_line <= 1.25 * runs[64].longest_metrics_line


def test_a_stored_datasets_index_has_a_row_for_each_partition_not_each_block(runs):
    assert [runs[ranks].index_rows for ranks in RANKS] == list(RANKS)
