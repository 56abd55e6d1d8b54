"""A result as a folder of parts."""
import gzip
import os
import signal
import stat
import subprocess
import sys
import time

import h5py
import numpy as np
import pandas as pd
import pytest
import xarray

from conftest import BUILD, loads_library
from interruptions import started

ROWS = 3000
SELECT = ["select", "in.csv", "--partitions", 7, "--quiet"]


@pytest.fixture(autouse=True)
def table(tmp_path):
    # Only the last rows make `x` a float and `name` long, so all parts must take their types from all ranks.
    rows = [f"{i},{i % 7},n{i % 10}" for i in range(ROWS - 1)] + [f"{ROWS - 1},0.5,a longer name"]
    (tmp_path / "in.csv").write_text("id,x,name\n" + "\n".join(rows) + "\n")
    return pd.read_csv(tmp_path / "in.csv")


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def parts_in(folder):
    return sorted(folder.glob("part-*"))


def read_hdf5(path):
    with h5py.File(path) as file:
        assert file["x"].dtype == np.float64 and file["name"].dtype.itemsize == len("a longer name")
        return pd.DataFrame({"id": file["id"][:], "x": file["x"][:], "name": file["name"].asstr()[:]})


READERS = {"csv": pd.read_csv, "csv.gz": pd.read_csv, "tsv": lambda path: pd.read_csv(path, sep="\t"),
           "h5": read_hdf5, "nc": lambda path: xarray.load_dataset(path).to_dataframe()}


@pytest.mark.parametrize("ending", [*READERS, "csv.zst", "parquet"])
def test_the_parts_are_the_table_in_its_order(fanin, tmp_path, table, ending):
    folder = tmp_path / f"out.{ending}"
    assert fanin(*SELECT, "-o", f"out.{ending}/", ranks=3).status == 0
    assert names_in(tmp_path) == ["in.csv", folder.name]
    assert names_in(folder)[:2] == ["_SUCCESS", f"part-0000000.{ending}"] and len(parts_in(folder)) == 3
    assert fanin("select", folder).rows() == fanin(*SELECT).rows()
    if ending in READERS:
        read = pd.concat(map(READERS[ending], parts_in(folder)), ignore_index=True)
        assert read.to_dict("list") == table.to_dict("list")


@pytest.mark.parametrize("ending", ["csv", "parquet", "h5", "nc"])
def test_ranks_without_rows_write_no_part_but_an_empty_result_has_one(fanin, tmp_path, ending):
    folder = tmp_path / f"out.{ending}"
    assert fanin(*SELECT, "--columns", "id", "--where", "id>2997", "-o", f"{folder}/", ranks=3).status == 0
    assert len(parts_in(folder)) == 1 and fanin("select", folder).rows() == [["id"], ["2998"], ["2999"]]
    assert fanin(*SELECT, "--where", "id<0", "-o", f"{folder}/", "--overwrite", ranks=3).status == 0
    assert names_in(folder) == ["_SUCCESS", f"part-0000000.{ending}"]
    assert fanin("select", folder, "--columns", "id,x").rows() == [["id", "x"]]


def test_sorted_groups_keep_their_order_and_are_no_grid(fanin, tmp_path):
    query = ["groupby", "in.csv", "--by", "k=id%1000,name", "--agg", "count", "--sort"]
    assert fanin(*query, "-o", "out.nc/", ranks=3).status == 0
    assert fanin("select", "out.nc").rows() == fanin(*query).rows()


def test_lines_of_text_and_a_folder_without_an_ending(fanin, tmp_path):
    job = ["generate", "text", "--bytes", "3M"]
    assert fanin(*job, "-o", "words.gz/", ranks=2).status == 0
    assert names_in(tmp_path / "words.gz")[1] == "part-0000000.txt.gz"
    text = b"".join(gzip.decompress(part.read_bytes()) for part in parts_in(tmp_path / "words.gz"))
    assert text.decode() == fanin(*job).stdout
    assert fanin("wordcount", "in.csv", "-o", "counts/").status == 0
    assert names_in(tmp_path / "counts") == ["_SUCCESS", "part-0000000.csv"]


@loads_library
def test_python_asks_for_parts_by_keyword(tmp_path):
    code = "import fanin, pathlib; fanin.read('in.csv').save(pathlib.Path('out.tsv'), parts=True)"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True,
                   env={**os.environ, "PYTHONPATH": str(BUILD / "python")})
    assert names_in(tmp_path / "out.tsv") == ["_SUCCESS", "part-0000000.tsv"]


def test_an_older_result_is_replaced_whole_and_only_on_request(fanin, tmp_path):
    (tmp_path / "real").mkdir(mode=0o700)
    (tmp_path / "out").symlink_to("real")
    assert fanin(*SELECT, "-o", "out/", ranks=3).status == 0
    older = names_in(tmp_path / "real")
    refused = fanin(*SELECT, "-o", "out/")
    assert refused.status == 2 and "--overwrite" in refused.stderr
    failed = fanin(*SELECT, "--let", "y=name+1", "-o", "out/", "--overwrite", ranks=3)
    assert failed.status == 1 and names_in(tmp_path / "real") == older
    assert fanin(*SELECT, "-o", "out//", "--overwrite").status == 0
    assert names_in(tmp_path / "real") == ["_SUCCESS", "part-0000000.csv"]
    assert names_in(tmp_path) == ["in.csv", "out", "real"] and (tmp_path / "out").is_symlink()
    assert stat.S_IMODE((tmp_path / "real").stat().st_mode) == 0o700


@pytest.mark.parametrize("arguments, message", [
    ("select in.csv -o mine/", "holds notes.txt, which is no part"),
    ("select in.csv -o spark/", "holds part-00000.csv, which is no part"),
    ("select in.csv -o in.csv/", "is a file"),
    ("select in.csv -o ./", "name a new folder"),
    ("select in.csv -o absent/out/", "cannot write absent/out/"),
    ("select in.csv -o new/ --pretty", "not a folder of parts"),
    ("select in.csv -o new.xlsx/", "cannot write .xlsx"),
    ("select out -o out/", "is an input"),
    ("select link.csv -o out/", "is an input"),
    ("select in.csv -o out/ --metrics out/m.json", "is the metrics file"),
    ("groupby in.csv -o new/ --checkpoint new/saved", "is a checkpoint")])
def test_no_other_file_is_lost_with_the_folder(fanin, tmp_path, arguments, message):
    for name in ("mine/notes.txt", "spark/part-00000.csv", "out/part-0000000.csv"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text("x\n1\n")
    (tmp_path / "link.csv").symlink_to("out/part-0000000.csv")
    before = sorted(tmp_path.rglob("*"))
    result = fanin(*arguments.split(), "--overwrite")
    assert result.status != 0 and result.stderr.count(message) == 1, result.stderr
    assert sorted(tmp_path.rglob("*")) == before


def test_a_killed_job_leaves_no_result_and_the_next_tidies_up(fanin, tmp_path):
    with started(fanin, "generate", "text", "--bytes", "100G", "-o", "out/", ranks=None) as (job, [pid]):
        while not list(tmp_path.glob(".fanin-*/part-*")) and job.poll() is None:
            time.sleep(0.001)
        os.kill(pid, signal.SIGKILL)
        job.wait()
    assert not (tmp_path / "out").exists() and list(tmp_path.glob(".fanin-*"))
    assert fanin(*SELECT, "-o", "out/").status == 0
    assert names_in(tmp_path) == ["in.csv", "out"]
