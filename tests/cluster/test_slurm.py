"""The scripts of jobs/slurm, as they are, and interactive shells, on Slurm with four nodes."""
import contextlib
import csv
import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest

SCRIPTS = Path(__file__).resolve().parents[2] / "jobs/slurm"
TABLE, RESULT = "it's a \"table\" $HOME.csv", "the 'result'.csv"


def slurm(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


class Job:
    def __init__(self, script, *arguments):
        self.id = slurm("sbatch", "--parsable", SCRIPTS / script, *arguments)

    def __getitem__(self, field):
        return re.search(rf"\b{field}=(\S*)", slurm("scontrol", "show", "job", self.id))[1]

    def log(self):
        return "".join(path.read_text() for path in Path().glob(f"slurm-{self.id}.out"))

    def wait_until(self, condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline and self["JobState"] != "FAILED", self.log()
            time.sleep(0.05)

    def wait_for(self, state):
        self.wait_until(lambda: self["JobState"] == state)


@pytest.fixture(autouse=True)
def submit_folder(fanin, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{fanin.path.parent}:{os.environ['PATH']}")


def one_rank_result(fanin, query, rows):
    assert fanin("generate", "table", "--rows", rows, "--groups", 1000, "-o", TABLE).status == 0
    assert fanin("groupby", TABLE, *query, "-o", "expected.csv").status == 0
    return Path("expected.csv").read_bytes()


def test_groupby_takes_its_limits_from_the_allocation(fanin, query, tmp_path, monkeypatch):
    expected = one_rank_result(fanin, query, 200_000)
    (tmp_path / "node's disk").mkdir()
    monkeypatch.setenv("SLURM_TMPDIR", str(tmp_path / "node's disk"))
    job = Job("groupby.sbatch", TABLE, *query, "--partitions", "16", "-o", RESULT, "--metrics", "m.json")
    job.wait_for("COMPLETED")
    assert Path(RESULT).read_bytes() == expected

    metrics = json.loads(Path("m.json").read_text())
    assert metrics["run"]["hosts"] == ["n1", "n2", "n3", "n4"] and metrics["run"]["slurm_job"] == job.id
    assert 1 << 30 < metrics["run"]["options"]["memory"] < 2 << 30
    assert [rank["scratch"] for rank in metrics["ranks"]] == [os.environ["SLURM_TMPDIR"]] * 8


def test_an_experiment_goes_through_sbatch(script, tmp_path):
    result = script("experiment")("strong", "--launcher", "sbatch", "--ranks", "1,5", "--repeats", 1,
                                  "--at-once", 2, "--size", 1e5, "-o", "it's 100% here")
    assert result.status == 0, result.stderr
    one, five = csv.DictReader((tmp_path / "it's 100% here/runs.csv").read_text().splitlines())
    assert one["answer"] == five["answer"] != "" and int(five["bytes_sent"]) > 0


def test_a_signalled_job_is_requeued_and_resumes(fanin, query):
    rows = 500_000
    expected = one_rank_result(fanin, query, rows)
    # Saving after each of so many partitions makes the job last long enough to be signalled.
    job = Job("requeue.sbatch", "groupby", TABLE, *query, "--partitions", "4000", "--checkpoint-every", "0",
              "-o", RESULT, "--metrics", "m.json")
    job.wait_until(lambda: any(Path().glob(f"checkpoint-{job.id}/*.h5")))
    slurm("scancel", "--signal=USR1", job.id)  # What --signal=USR1@300 has Slurm do.
    job.wait_for("PENDING")
    assert "suspended" in job.log() and not Path(RESULT).exists()

    # It would wait for two minutes. Nodes refuse a restart within the second in which the last run ended.
    slurm("scontrol", "update", f"JobId={job.id}", "StartTime=now+3")
    job.wait_for("COMPLETED")
    assert job["Restarts"] == "1" and Path(RESULT).read_bytes() == expected
    ranks = json.loads(Path("m.json").read_text())["ranks"]
    assert sum(rank["totals"]["input_records"] for rank in ranks) < rows
    assert not Path(f"checkpoint-{job.id}").exists()


def typed_into_shell(options, *lines):
    """Types the lines into `srun --pty bash`, and returns what the terminal showed."""
    terminal, device = os.openpty()
    with subprocess.Popen(["timeout", "--foreground", "120", "srun", *options, "--pty", "bash", "--norc"],
                          stdin=device, stdout=device, stderr=device):
        os.close(device)
        shown = b""
        with open(terminal, "r+b", buffering=0) as screen, contextlib.suppress(OSError):  # EIO at the end.
            while not shown.endswith(b"# "):
                shown += screen.read(4096)
            screen.write(("; ".join([*lines, "exit"]) + "\n").encode())
            while True:
                shown += screen.read(4096)
    return shown.decode()


def counting_ranks(name):
    """A command for a shell, of which `ranks_of(name)` then tells how many ranks did it."""
    Path("in.csv").write_text("v\n1\n2\n")
    return f"fanin groupby in.csv --agg sum:v -q -o {name}.csv --metrics {name}.json"


def ranks_of(name):
    if not Path(f"{name}.json").exists():
        return None
    assert Path(f"{name}.csv").read_text() == "sum_v\n3\n"
    return len(json.loads(Path(f"{name}.json").read_text())["ranks"])


@pytest.mark.parametrize("options", [["-n1"], ["-n3"], ["-n3", "--mpi=pmix"], ["-n3", "--mpi=pmi2"]],
                         ids=" ".join)
def test_a_shell_of_an_allocation_runs_jobs_alone_and_launches_them(options):
    shown = typed_into_shell(options, counting_ranks("first"), counting_ranks("second"),
                             counting_ranks("own") + " -n 2",
                             "srun --overlap --mpi=pmix timeout 100 " + counting_ranks("step"))
    tasks = int(options[0][2:])
    assert [ranks_of(name) for name in ["first", "second", "own", "step"]] == [1, 1, 2, tasks], shown


def test_python_runs_alone_in_such_a_shell(fanin, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(fanin.path.parent / "python"))
    Path("sum.py").write_text("import fanin\n"
                              "fanin.from_arrays({'v': [1, 2]}).group_by([], ['sum:v']).save('sum.csv')")
    shown = typed_into_shell(["-n3", "--mpi=pmix"], f"{sys.executable} sum.py")
    assert Path("sum.csv").exists() and Path("sum.csv").read_text() == "sum_v\n3\n", shown


def test_a_batch_job_that_such_a_shell_submits_is_not_its_step():
    shown = typed_into_shell(["-n2", "--mpi=pmix"], f"sbatch --wait -n2 --wrap '{counting_ranks('batch')}'")
    assert ranks_of("batch") == 1, shown


def test_the_only_task_of_a_step_needs_no_mpi_plugin():
    slurm("srun", "-n1", "--mpi=none", "sh", "-c", counting_ranks("only"))
    assert ranks_of("only") == 1


def test_the_children_of_a_steps_ranks_are_jobs_of_their_own(built):
    caller = built("tests/calling_rank").path
    slurm("srun", "-n3", "--mpi=pmix", caller, "during", counting_ranks("child$RANK"))
    assert [ranks_of(f"child{rank}") for rank in range(3)] == [1, 1, 1]
