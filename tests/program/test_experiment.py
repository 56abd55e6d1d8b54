"""The scaling experiments, on small sweeps."""
import csv
import os

import pytest


@pytest.fixture
def experiment(script):
    return lambda study, *options: script("experiment")(study, "-o", "out", "--repeats", 1, *options)


def table(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_a_sweep_takes_turns_and_resumes(experiment, tmp_path):
    first = experiment("strong", "--size", 1e4, "--ranks", "1,3", "--repeats", 2)
    assert [line.split(":")[0] for line in first.stderr.splitlines()[:4]] == [
        "ranks-1_repeat-1", "ranks-3_repeat-1", "ranks-1_repeat-2", "ranks-3_repeat-2"]
    one, three = table(tmp_path / "out/summary.csv")
    assert float(three["efficiency"]) == pytest.approx(float(one["seconds"]) / float(three["seconds"]) / 3)
    assert one["oversubscribed"] == "False"
    assert three["oversubscribed"] == str(len(os.sched_getaffinity(0)) < 3)
    assert (tmp_path / "out/strong.png").read_bytes().startswith(b"\x89PNG")

    (tmp_path / "out/runs/ranks-3_repeat-2/result.json").unlink()
    again = experiment("strong", "--size", 1e4, "--ranks", "1,3", "--repeats", 2)
    assert [line.split(":")[0] for line in again.stderr.splitlines()[:-1]] == ["ranks-3_repeat-2"]
    assert "another size" in experiment("strong", "--size", 1e5).stderr


def test_depths_show_their_levels(experiment, tmp_path):
    result = experiment("depth", "--ranks", 7, "--bytes", 800, "--depth", "1,2,auto,MPI_Reduce")
    assert result.status == 0, result.stderr
    rows = table(tmp_path / "out/summary.csv")
    assert [row["levels"] for row in rows] == ["7>1", "7>2>1", "7>2>1", ""]
    assert [row["route"] for row in rows] == [
        "levels: 1 hop(s) of up to 6 sender(s)", "levels: 2 hop(s) of up to 3 sender(s)",
        "automatic: 1 hop(s) of up to 6 sender(s)", ""]


def test_the_map_side_combine_shuffles_less(experiment, script, tmp_path):
    assert experiment("combine", "--ranks", 2, "--keys", 10, "--size", 1000).status == 0
    assert [row["shuffle_records"] for row in table(tmp_path / "out/runs.csv")] == ["20", "1000"]
    assert "For ranks 2, keys 10: combine " in script("report")("out").stdout


@pytest.mark.parametrize("launcher, remedy", [("mpirun", "--target bench_sweep"),
                                              ("simulate", "scripts/build-simulated")])
def test_nothing_is_built_unasked(script, tmp_path, launcher, remedy):
    result = script("experiment")("strong", "--launcher", launcher, "-o", "out",
                                  env={"FANIN_BUILD": str(tmp_path / "unbuilt")})
    assert result.status == 1 and remedy in result.stderr
    assert not list(tmp_path.iterdir())


def test_the_tables_need_no_matplotlib(script, tmp_path):
    program = script("experiment")
    program.interpreter = [*program.interpreter, "-S"]  # Without installed packages.
    result = program("strong", "--ranks", 1, "--repeats", 1, "--size", 10, "-o", "out")
    assert result.status == 0 and "install matplotlib" in result.stderr
    assert len(table(tmp_path / "out/summary.csv")) == 1


def test_a_users_command_gets_its_size_and_output(experiment, fanin, tmp_path):
    assert experiment("weak", "--size", 50, "--", fanin.path, "generate", "table", "--rows", "{size}",
                      "-o", "{output}").status == 0
    assert [row["answer"].split(":")[0] for row in table(tmp_path / "out/runs.csv")] == ["51", "101"]


@pytest.mark.parametrize("study, command, message", [
    ("strong", ["FANIN", "generate", "table", "--rows", 5, "--seed", "{ranks}"], "the answers of ranks-1"),
    ("strong", ["FANIN", "wordcount", "absent"], "absent"),
    ("strong", ["true"], "wrote no metrics"),
    ("weak", ["true"], "needs {size} or {ranks}")])
def test_a_sweep_stops_with_the_cause(experiment, fanin, tmp_path, study, command, message):
    result = experiment(study, "--", *(fanin.path if word == "FANIN" else word for word in command))
    assert result.status == 1 and message in result.stderr
    assert not (tmp_path / "out/summary.csv").exists()
