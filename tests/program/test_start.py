"""What the program loads, and when."""
import shutil

from conftest import BUILD

JOB = ["groupby", "-", "--agg", "sum:v"]
TABLE = "k,v\na,1\nb,2\n"


def test_hdf5_is_loaded_only_when_it_is_used(fanin):
    for options, used in [([], False), (["-o", "out.h5"], True)]:
        result = fanin(*JOB, *options, stdin=TABLE, env={"LD_DEBUG": "files"})
        assert result.status == 0
        assert ("libhdf5" in result.stderr) == used


def test_a_library_without_its_hdf5_part_says_so_before_it_reads(fanin, tmp_path):
    for library in (BUILD / "src").glob("libfanin.so*"):
        shutil.copy(library, tmp_path)
    env = {"LD_LIBRARY_PATH": str(tmp_path)}
    assert fanin(*JOB, stdin=TABLE, env=env).rows() == [["sum_v"], ["3"]]
    for options in [["-o", "out.h5"], ["--checkpoint", "saved"]]:
        (tmp_path / "bad.csv").write_text(TABLE + "c,word\n")
        result = fanin("groupby", "bad.csv", "--agg", "sum:v", *options, env=env, ranks=3)
        assert result.status == 1 and "cannot load fanin's support for HDF5" in result.stderr
        assert not list(tmp_path.glob("*out.h5*"))


def test_a_negative_time_between_checkpoints_is_refused(fanin):
    result = fanin(*JOB, "--checkpoint-every=-1", stdin=TABLE)
    assert result.status == 2 and "cannot be negative" in result.stderr
