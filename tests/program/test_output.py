"""Results are whole or absent, and replace no input. strace supplies the faults and the delays."""
import os
import shlex
import signal
import subprocess
import time
from contextlib import suppress

import h5py
import pytest

from conftest import Program

TABLE = "k\n" + "".join(f"{key}\n" for key in range(2000))
QUERY = ["groupby", "in.csv", "--by", "k", "--sort", "--quiet"]


@pytest.fixture(autouse=True)
def table(tmp_path):
    (tmp_path / "in.csv").write_text(TABLE)


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def injecting(fault):
    return ["strace", "-o", os.devnull, "-e", f"inject={fault}"]


def failing_on(rank, fault, fanin, *arguments):
    """Runs on 3 ranks. A shell picks one, since Debian 13's mpiexec crashes on several commands."""
    on_one_rank = (f'if [ "${{OMPI_COMM_WORLD_RANK:-$PMI_RANK}}" = {rank} ]; '
                   f'then exec {shlex.join(injecting(fault))} "$@"; else exec "$@"; fi')
    return Program(fanin.path, fanin.folder, ["sh", "-c", on_one_rank, "sh"])(*arguments, ranks=3)


def in_shell(fanin, line, ranks=None):
    return subprocess.run(f"{shlex.join(fanin.command(ranks=ranks))} {line}", shell=True, cwd=fanin.folder,
                          stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize("output, rank, fault, cause", [
    ("out.h5", 0, "pwrite64:error=ENOSPC", "No space left"),
    ("out.h5", 0, "pwrite64:error=EIO:when=3", "Input/output error"),
    ("out.h5", 2, "pwrite64:error=EDQUOT:when=2+", "Disk quota"),
    ("out.h5", 0, "fsync:error=EIO", "Input/output error"),
    ("out.csv", 1, "pwrite64:error=EDQUOT", "Disk quota")])
def test_a_failed_write_ends_all_ranks_and_keeps_the_older_result(fanin, tmp_path, output, rank, fault,
                                                                  cause):
    (tmp_path / output).write_text("older")
    result = failing_on(rank, fault, fanin, *QUERY, "-o", output, "--overwrite")
    assert result.status == 1 and result.stderr.count(f"fanin: cannot write {output}: {cause}") == 1
    assert (tmp_path / output).read_text() == "older" and names_in(tmp_path) == ["in.csv", output]


@pytest.mark.parametrize("output, fault", [
    ("out.csv", "pwrite64:error=EDQUOT"), ("out.h5", "fsync:error=EDQUOT")])
def test_a_failed_part_keeps_the_older_folder(fanin, tmp_path, output, fault):
    assert fanin(*QUERY, "--limit", 1, "-o", f"{output}/").status == 0
    result = failing_on(2, fault, fanin, *QUERY, "-o", f"{output}/", "--overwrite")
    assert result.status == 1 and result.stderr.count(f"fanin: cannot write {output}/part-") == 1
    assert len(fanin("select", output).rows()) == 2 and names_in(tmp_path) == ["in.csv", output]


def test_a_folder_is_replaced_where_names_cannot_be_exchanged(fanin, tmp_path):
    assert fanin(*QUERY, "-o", "out/", ranks=3).status == 0
    fanin.interpreter = injecting("renameat2:error=EINVAL")
    assert fanin(*QUERY, "--limit", 1, "-o", "out/", "--overwrite").status == 0
    assert len(fanin("select", "out").rows()) == 2 and names_in(tmp_path) == ["in.csv", "out"]


def test_a_failed_write_of_a_checkpoint_is_an_error(fanin, tmp_path):
    fanin.interpreter = injecting("pwrite64:error=EDQUOT")
    result = fanin(*QUERY, "--checkpoint", "saved")
    assert result.status == 1 and "Disk quota" in result.stderr and not names_in(tmp_path / "saved")


def test_a_killed_jobs_partial_file_goes_with_the_next_job(fanin, tmp_path):
    for number in range(3):
        subprocess.run(injecting("fsync:signal=KILL") + fanin.command(*QUERY, "-o", f"{number}.csv"),
                       cwd=tmp_path, timeout=120)
        assert len(list(tmp_path.glob(".*.partial"))) == 1
    assert fanin(*QUERY, "-o", "out.csv").status == 0 and names_in(tmp_path) == ["in.csv", "out.csv"]


@pytest.mark.parametrize("overwrite", [["--overwrite"], []])
def test_two_jobs_with_one_output_do_not_mix(fanin, tmp_path, overwrite):
    def job(value):
        return [*QUERY, "--let", f"y={value}", "--agg", "max:y", "-o", "out.h5", *overwrite]

    def values():
        with h5py.File(tmp_path / "out.h5") as file:
            return set(file["max_y"][:])

    with subprocess.Popen(injecting("pwrite64:signal=STOP:when=1") + fanin.command(*job(1)), cwd=tmp_path,
                          start_new_session=True) as first:
        try:
            while not has_started_writing(tmp_path):
                assert first.poll() is None
                time.sleep(0.01)
            assert fanin(*job(2), ranks=3).status == 0 and values() == {2}
        finally:
            while first.poll() is None:
                os.killpg(first.pid, signal.SIGCONT)
                time.sleep(0.01)
    assert (first.returncode, values()) == ((0, {1}) if overwrite else (2, {2}))
    assert names_in(tmp_path) == ["in.csv", "out.h5"]


def has_started_writing(folder):
    with suppress(FileNotFoundError):  # A job first tries its folder out, with an empty file.
        return any(path.stat().st_size for path in folder.glob(".*.partial"))
    return False


@pytest.mark.parametrize("line, ranks", [
    ("groupby in.csv --metrics in.csv", None),
    ("groupby here/in.csv -o link.csv", 3),
    ("groupby - -o in.csv < link.csv", None),
    ("groupby - -o in.csv < in.csv", 3),
    ("groupby /dev/fd/5 -o in.csv 5< in.csv", None),
    ("groupby in.csv >> link.csv", None),
    ("groupby in.csv >> in.csv", 3),
    ("groupby in.csv -o /dev/fd/5 5>> in.csv", None),
    ("wordcount in.csv --top 1 -o in.csv", None),
    ("stats in.csv -o in.csv", None),
    ("groupby in.csv --bad-rows link.csv", None),
    ("schema in.csv >> in.csv", None)])
def test_an_input_is_never_written(fanin, tmp_path, line, ranks):
    (tmp_path / "here").symlink_to(".")
    (tmp_path / "link.csv").symlink_to("in.csv")
    result = in_shell(fanin, f"{line} --overwrite", ranks)
    assert result.returncode == 2 and "and an input" in result.stderr
    assert (tmp_path / "in.csv").read_text() == TABLE


@pytest.mark.parametrize("options", [
    "-o out --metrics here/out", "-o dangling --metrics out", "--metrics out > out",
    "-o out --checkpoint out/", "-o out --bad-rows here/out"])
def test_two_outputs_cannot_share_a_file(fanin, tmp_path, options):
    (tmp_path / "here").symlink_to(".")
    (tmp_path / "dangling").symlink_to("out")
    result = in_shell(fanin, f"groupby in.csv --overwrite {options}")
    assert result.returncode == 2 and "name the same file" in result.stderr


def test_standard_output_may_go_to_a_new_file_among_the_inputs(fanin, tmp_path):
    assert in_shell(fanin, "groupby . > out.csv").returncode == 0
    assert (tmp_path / "out.csv").read_text() == "count\n2000\n"


def test_a_checkpoint_folder_is_not_read_and_keeps_the_users_files(fanin, tmp_path):
    saved = tmp_path / "saved"
    saved.mkdir()
    for name in ["fanin-part-notes.h5", "fanin-part-1.h5", ".fanin-part-notes.h5.partial"]:
        (saved / name).write_text("word\n")
    before = names_in(saved)
    job = ["wordcount", ".", "--top", "1", "--checkpoint", "saved", "--quiet"]
    assert fanin(*job, "-o", "/dev/full").status == 1 and len(names_in(saved)) > len(before)
    [part] = set(names_in(saved)) - set(before)
    assert "belongs to a checkpoint" in fanin("wordcount", saved / part).stderr
    assert "choose another" in fanin(*job, "-o", saved / part, "--overwrite").stderr
    assert fanin(*job, ranks=3).rows() == [["word", "count"], ["word", "2"]] and names_in(saved) == before


@pytest.mark.parametrize("option, start", [("-o", "word,count"), ("--metrics", '{"format"')])
def test_a_named_pipe_gets_the_whole_output(fanin, tmp_path, option, start):
    os.mkfifo(tmp_path / "pipe")
    with subprocess.Popen(["cat", "pipe"], cwd=tmp_path, stdout=subprocess.PIPE, text=True) as reader:
        try:
            assert fanin("wordcount", "in.csv", option, "pipe", timeout=30).status == 0
            assert reader.communicate(timeout=30)[0].startswith(start)
        finally:
            reader.kill()


def test_an_ending_of_another_format_is_refused(fanin, tmp_path):
    result = fanin(*QUERY, "-o", "out.NPZ")
    assert result.status == 2 and ".npz" in result.stderr and names_in(tmp_path) == ["in.csv"]
