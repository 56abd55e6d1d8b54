"""HDF5 files whose data lies in other files: external links, external storage and virtual datasets."""
import re
import resource
import subprocess

import h5py
import numpy as np
import pytest
from h5py import h5d, h5p, h5s, h5t

pytest_plugins = ["hdf5_fixtures"]


def save_virtual(path, shape, mappings, dtype="i8", **options):
    """Each mapping is (cells, source), as in `layout[cells] = source`."""
    layout = h5py.VirtualLayout(shape, dtype)
    for cells, source in mappings:
        layout[cells] = source
    with h5py.File(path, "w") as file:
        file.create_virtual_dataset("x", layout, **options)


def endless(start, stride, count, block):
    space = h5s.create_simple((0,), (h5s.UNLIMITED,))
    space.select_hyperslab((start,), (count,), (stride,), (block,))
    return space


def save_endless(path, mappings):
    """Each mapping is (cells, file, dataset, source's cells)."""
    creation = h5p.create(h5p.DATASET_CREATE)
    for mapping in mappings:
        creation.set_virtual(*mapping)
    with h5py.File(path, "a") as file:
        h5d.create(file.id, b"x", h5t.STD_I64LE, h5s.create_simple((0,), (h5s.UNLIMITED,)), creation)


def test_external_links(tmp_path, save, query, refusal):
    save({"filler": np.zeros(100), "t/x": [1, 2]}, "far.h5")
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file["t"] = h5py.ExternalLink("far.h5", "/t")
    assert query("in.h5 --table /t --agg sum:x") == ["3"]
    (tmp_path / "far.h5").rename(tmp_path / "other.h5")
    assert 'in.h5: cannot open "/t"' in refusal("other.h5 in.h5 --table /t --agg sum:x")


def test_virtual_datasets(tmp_path, save, query, refusal):
    (tmp_path / "snap").mkdir()
    layout = h5py.VirtualLayout((2000,), "i8")
    for i in range(2):
        save({"x": np.arange(1000) + i}, f"snap/part{i}.h5", {"compression": "gzip", "chunks": (300,)})
        layout[1000 * i:1000 * (i + 1)] = h5py.VirtualSource(f"part{i}.h5", "x", (1000,))
    with h5py.File(tmp_path / "snap/all.h5", "w") as file:
        file.create_virtual_dataset("x", layout)
    assert query("snap/all.h5 --agg sum:x", ranks=2) == ["1000000"]
    assert "count twice" in refusal("snap --agg sum:x", ranks=2)
    assert "count twice" in refusal("snap --agg count")
    (tmp_path / "snap/part1.h5").unlink()
    assert "part1.h5 is absent" in refusal("snap/all.h5 --agg sum:x")


def test_a_rank_opens_only_the_sources_that_it_reads(tmp_path, save, fanin):
    sources, rows = 12, 40_000
    for i in range(sources):
        save({"x": np.full(rows, i)}, f"source{i}.h5")
    save_virtual(tmp_path / "all.h5", (sources * rows,),
                 [(slice(i * rows, (i + 1) * rows), h5py.VirtualSource(f"source{i}.h5", "x", (rows,)))
                  for i in range(sources)])
    fanin.interpreter = ["strace", "-ff", "-e", "trace=openat", "-o", "trace"]
    assert fanin("groupby", "all.h5", "--agg", "sum:x", ranks=3).rows()[1] == [str(66 * rows)]
    opened = sorted(len(set(re.findall(r"source\d+", path.read_text()))) for path in tmp_path.glob("trace.*"))
    assert opened[-1] == sources and 0 < opened[-2] < sources  # One rank checks them all before the work.


def test_linked_rows_count_once(tmp_path, save, query, refusal):
    save({"id": [1, 2], "m": [10, 20]}, "data.h5")
    for name in ("a.h5", "b.h5"):
        with h5py.File(tmp_path / name, "w") as file:
            file["id"] = h5py.ExternalLink("data.h5", "/id")
            file["m"] = h5py.ExternalLink("data.h5", "/m")
    for arguments in ("a.h5 data.h5 --agg sum:m", "data.h5 a.h5 --agg count", "a.h5 b.h5 --agg sum:m"):
        assert "count twice" in refusal(arguments, ranks=3)
    with h5py.File(tmp_path / "b.h5", "a") as file:  # A later step, which shares only its ids.
        del file["m"]
        file["m"] = [1, 2]
    assert query("data.h5 b.h5 --by id --agg sum:m") == ["1,11", "2,22"]


def test_no_output_replaces_a_file_that_an_input_draws_on(tmp_path, save, refusal):
    save({"x": [1, 2]}, "data.h5")
    save_virtual(tmp_path / "virtual.h5", (2,), [(..., h5py.VirtualSource("data.h5", "x", (2,)))])
    with h5py.File(tmp_path / "link.h5", "w") as file:
        file["x"] = h5py.ExternalLink("data.h5", "/x")
    before = (tmp_path / "data.h5").read_bytes()
    for name in ("virtual.h5", "link.h5"):
        assert "data.h5" in refusal(f"{name} --agg sum:x -o data.h5 --overwrite", ranks=2)
    assert (tmp_path / "data.h5").read_bytes() == before


@pytest.mark.parametrize("kind", ["virtual", "link", "raw"])
def test_a_checkpoint_notices_changed_data_in_another_file(tmp_path, save, fanin, kind):
    def write_data(value):
        save({"x": [value] * 9}, "data.h5")
        np.full(9, value, "i8").tofile(tmp_path / "data.bin")

    write_data(1)
    if kind == "virtual":
        save_virtual(tmp_path / "in.h5", (9,), [(..., h5py.VirtualSource("data.h5", "x", (9,)))])
    with h5py.File(tmp_path / "in.h5", "a") as file:
        if kind == "link":
            file["x"] = h5py.ExternalLink("data.h5", "/x")
        if kind == "raw":
            file.create_dataset("x", (9,), "i8", external="data.bin")
    job = "groupby in.h5 --agg sum:x --checkpoint saved".split()
    for _ in range(2):  # The job fails after saving, and finds its own checkpoint the second time.
        assert "No space left" in fanin(*job, "-o", "/dev/full").stderr
    write_data(2)
    assert "a checkpoint of other inputs" in fanin(*job).stderr


def test_virtual_layouts_read_as_in_h5py(tmp_path, save, query):
    cells = np.arange(6000).reshape(100, 60)
    save({"x": cells.astype(">i2")}, "a.h5", {"compression": "gzip", "chunks": (7, 11)})
    save({"x": -cells.ravel()}, "b.h5")
    a, b = h5py.VirtualSource("a.h5", "x", (100, 60)), h5py.VirtualSource("b.h5", "x", (6000,))
    save_virtual(tmp_path / "inner.h5", (90, 50), [(np.s_[::2, :20], a[5:50, ::3]), (np.s_[1, :], b[7:57])],
                 fillvalue=5)
    inner = h5py.VirtualSource("inner.h5", "x", (90, 50))
    save_virtual(tmp_path / "in.h5", (200, 60), [(np.s_[100:, :], a), (np.s_[:90, 3:53], inner)], fillvalue=9)
    with h5py.File(tmp_path / "in.h5", "a") as file:
        weights = file["w"] = np.random.default_rng(1).integers(0, 1000, (200, 60))
        expected = (file["x"][:] * weights).sum()
    assert query("in.h5 --let p=x*w --agg sum:p --partitions 7", ranks=3) == [str(expected)]


def test_virtual_strings_and_scalars(tmp_path, save, query):
    save({"x": np.array(["a", "b", "a"], h5py.string_dtype()), "one": 7}, "a.h5")
    save_virtual(tmp_path / "in.h5", (4,), [(np.s_[1:], h5py.VirtualSource("a.h5", "x", (3,)))],
                 h5py.string_dtype())
    assert query("in.h5 --by x --agg count") == [",1", "a,2", "b,1"]
    creation = h5p.create(h5p.DATASET_CREATE)
    creation.set_virtual(h5s.create(h5s.SCALAR), b"a.h5", b"one", h5s.create(h5s.SCALAR))
    with h5py.File(tmp_path / "in.h5", "a") as file:
        h5d.create(file.id, b"one", h5t.STD_I64LE, h5s.create(h5s.SCALAR), creation)
    assert query("in.h5 --by x --agg sum:one") == [",7", "a,14", "b,7"]


def test_sources_that_grow(tmp_path, save, query):
    save({"x": [1, 2, 3, 4, 5]}, "a.h5", {"maxshape": (None,)})
    save({"x": [10, 20, 30]}, "b.h5", {"maxshape": (None,)})
    save_endless(tmp_path / "in.h5", [
        (endless(0, 3, h5s.UNLIMITED, 2), b"a.h5", b"x", endless(0, 1, 1, h5s.UNLIMITED)),
        (endless(2, 3, h5s.UNLIMITED, 1), b"b.h5", b"x", endless(0, 2, h5s.UNLIMITED, 1))])
    with h5py.File(tmp_path / "in.h5", "a") as file:
        file["row"] = range(len(file["x"]))
        expected = [f"{row},{value}" for row, value in enumerate(file["x"][:])]
    assert len(expected) == 7 and query("in.h5 --by row --agg sum:x") == expected


@pytest.mark.parametrize("file, dataset", [("s%b0.h5", "x"), ("parts.h5", "g%b/x")])
def test_a_gap_in_a_series_stops_the_job(tmp_path, query, refusal, file, dataset):
    def add(number):
        with h5py.File(tmp_path / file.replace("%b", str(number)), "a") as source:
            source[dataset.replace("%b", str(number))] = [number, 1]

    add(0), add(1)
    save_endless(tmp_path / "in.h5",
                 [(endless(0, 2, h5s.UNLIMITED, 2), file.encode(), dataset.encode(),
                   h5s.create_simple((2,)))])
    assert query("in.h5 --agg sum:x --agg count") == ["3,4"]
    add(1200)
    for aggregate in ("sum:x", "count"):
        assert f"{dataset} in {file} is absent".replace("%b", "2") in refusal(f"in.h5 --agg {aggregate}")


def test_sources_never_read_as_fill_values(tmp_path, save, fanin, refusal):
    (tmp_path / "sub").mkdir()
    for i in range(150):
        save({"x": [1]}, f"sub/s{i}.h5")
    save_virtual(tmp_path / "in.h5", (150,),
                 [(np.s_[i:i + 1], h5py.VirtualSource(f"s{i}.h5", "x", (1,))) for i in range(150)])
    job = "groupby in.h5 --agg sum:x".split()
    assert fanin(*job, env={"HDF5_VDS_PREFIX": "${ORIGIN}/sub:/other"}).rows()[1] == ["150"]

    (tmp_path / "in.h5").rename(tmp_path / "sub/in.h5")
    few_files = subprocess.run(fanin.command(*job), cwd=tmp_path / "sub", capture_output=True, text=True,
                               preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (100, 100)))
    assert few_files.stdout.split() == ["sum_x", "150"]
    with h5py.File(tmp_path / "sub/s7.h5", "r+"):
        assert "s7.h5 is open for writing" in refusal("sub/in.h5 --agg sum:x")
    save({"x": np.zeros(0, "i8")}, "sub/s7.h5")
    assert "s7.h5 no longer has the shape" in refusal("sub/in.h5 --agg sum:x")
