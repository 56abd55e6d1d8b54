"""Python scripts as whole jobs: MPI's lifetime, failures, signals and launchers."""
import os
import signal
import subprocess
import sys

import pytest

from conftest import BUILD, MPIEXEC, Program, loads_library

pytestmark = loads_library
ENVIRONMENT = {"PYTHONPATH": str(BUILD / "python")}
SUM = "table = fanin.from_arrays({'x': [1]})\n"


@pytest.fixture
def python(tmp_path):
    def run(text, ranks=None, **options):
        (tmp_path / "job.py").write_text(text)
        return Program("job.py", tmp_path, [sys.executable])(ranks=ranks, env=ENVIRONMENT, **options)
    (tmp_path / "in.csv").write_text("k,x\n" + "a,1\nb,2\n" * 500)
    return run


@pytest.mark.parametrize("before, after", [
    ("", ""),
    ("from mpi4py import MPI", "MPI.Finalize()"),
    ("from mpi4py import MPI", ""),
    ("import atexit; atexit.register(lambda: MPI.COMM_WORLD.barrier())", "from mpi4py import MPI"),
    ("", "from mpi4py import MPI; MPI.Finalize()")])
def test_mpi_starts_and_ends_in_any_order(python, before, after):
    result = python(f"{before}\nimport fanin\n{SUM}assert table.count() == 2\n{after}\n", ranks=2)
    assert (result.status, result.stderr) == (0, "")


def test_a_call_after_the_end_of_mpi_is_an_error(python):
    result = python(f"import fanin\nfrom mpi4py import MPI\n{SUM}MPI.Finalize()\ntable.count()\n")
    assert result.status == 1 and "fanin.Error: MPI has been finalised" in result.stderr


def test_a_job_on_files_needs_no_numpy(python):
    result = python("import sys, fanin\nprint('first')\n"
                    "fanin.read('in.csv').group_by('k', sort=True).save('-')\n"
                    "assert 'numpy' not in sys.modules\n")
    assert (result.status, result.stdout) == (0, "first\nk,count\na,500\nb,500\n")


PRINTING_WITH_MESSAGES = """
import os, threading, fanin, numpy
table = fanin.from_arrays({"x": numpy.arange(100_000 if fanin.rank() == 0 else 0)})
%s
done = threading.Event()
def chatter():
    while not done.wait(0.002):
        os.write(2, b"message\\n")
threading.Thread(target=chatter).start()
table.save("-")
done.set()
"""
PRINTED = "x\n" + "".join(f"{number}\n" for number in range(100_000))


def test_messages_take_nothing_from_a_printed_result(python):
    """Open MPI 5's launcher would move the starts of some rows to standard error."""
    result = python(PRINTING_WITH_MESSAGES % "", ranks=2)
    assert (result.status, result.stdout == PRINTED, result.stderr.replace("message\n", "")) == (0, True, "")


def test_under_open_mpi_5_messages_wait_until_the_result_is_printed(python):
    result = python(PRINTING_WITH_MESSAGES % "os.environ['PRTE_LAUNCHED'] = '1'; os.dup2(1, 2)")
    _, found, after = result.stdout.partition(PRINTED)
    assert result.status == 0 and found != "" and after.count("message\n") > 1


@pytest.mark.parametrize("ending, message", [
    ("if fanin.rank() == 0: table.count()", "the ranks have diverged"),
    ("if fanin.rank() == 0: table.count()\nfrom mpi4py import MPI\nMPI.Finalize()",
     "the ranks have diverged"),
    ("table.where(f'x>{fanin.rank()}').count()", "the ranks have diverged"),
    ("if fanin.rank() == 1: {}['key']\ntable.count()", "fanin.Error: KeyError: 'key' (rank 1"),
    ("from mpi4py import MPI\nif fanin.rank() == 1: {}['key']\nMPI.COMM_WORLD.barrier()", "fanin: KeyError")])
def test_ranks_that_part_ways_do_not_hang(python, ending, message):
    result = python(f"import fanin\n{SUM}{ending}\n", ranks=2)
    assert result.status != 0 and message in result.stderr


ENDLESS = """
import os, signal, threading, fanin, numpy as np
rows = fanin.from_arrays({"k": np.zeros(100_000, int)})
pairs = rows.join(rows, on="k", how="inner")
endless = pairs.join(rows, on="k", how="inner")
"""


@pytest.mark.parametrize("ranks", [None, 2])
def test_ctrl_c_stops_an_action_and_the_next_one_works(python, ranks):
    result = python(ENDLESS + """
if fanin.rank() == 0:
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    endless.count()
except KeyboardInterrupt:
    assert fanin.rank() == 0
except fanin.Error as error:
    assert fanin.rank() == 1 and error.kind == "cancelled"
assert rows.count() == 100_000 * fanin.size()
assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
try:
    rows.tree_aggregate(0, lambda total, batch: signal.raise_signal(signal.SIGINT) or signal.pause(), max)
except KeyboardInterrupt:
    print("twice")
except fanin.Error:
    assert fanin.rank() == 1
""", ranks=ranks)
    assert (result.status, result.stderr) == (0, "") and "twice" in result.stdout


def test_a_long_action_shows_its_progress(python):
    result = python("""
import fanin, time
table = fanin.Context(progress="bar").read("in.csv")
table.tree_aggregate(0, lambda total, batch: time.sleep(0.15) or 0, max, batch_rows=100)
""")
    assert result.status == 0 and "\rfanin: " in result.stderr and result.stderr.endswith("\r\x1b[K")


def test_a_launcher_runs_each_action(python, tmp_path):
    (tmp_path / "in.csv").rename(tmp_path / "$(touch a); 'b.csv")
    result = python(f"""
import operator, os, fanin
table = fanin.read("$(touch a); 'b.csv", partitions=4, launcher=[{MPIEXEC!r}, "-n", "3"])
names = fanin.from_arrays({{"k": ["a", "b"], "name": ["`touch a`", None], "m": [0.5, 1]}},
                          units={{"m": "kg"}})
frame = table.join(names, on="k").group_by("name", ["sum:x", "max:m"], sort=True).to_pandas()
print(frame.fillna("").values.tolist(), frame.attrs)
print(table.tree_aggregate(set(), lambda seen, batch: {{fanin.rank()}}, operator.or_))
try:
    table.group_by([], "sum:k").save("out.csv")
except fanin.Error as error:
    print(error.kind, "line 2" in str(error))
print(sorted(os.listdir()))
""")
    assert result.status == 0, result.stderr
    assert result.stdout.splitlines() == [
        "[['', 1000, 1.0], ['`touch a`', 500, 0.5]] {'units': {'max_m': 'kg'}}", "{0, 1, 2}", "input True",
        str(["$(touch a); 'b.csv", "job.py"])]


@pytest.mark.parametrize("launcher, message", [("no-such-launcher -n 2", "cannot start the launcher"),
                                               ("sh -c 'echo no nodes >&2; exit 3'", "status 3")])
def test_a_table_shows_its_plan_without_its_launcher(python, launcher, message):
    result = python(f"import fanin\ntable = fanin.read('in.csv', launcher={launcher!r}).select('x')\n"
                    "print(table)\ntable.count()\n")
    assert "read in.csv: x" in result.stdout and message in result.stderr


def test_the_child_of_a_rank_can_launch(python, tmp_path):
    (tmp_path / "child.py").write_text(
        f"import fanin\nprint(fanin.read('in.csv', launcher=[{MPIEXEC!r}, '-n', '2']).count())\n")
    result = python("import subprocess, sys, fanin\nassert fanin.size() == 1\n"
                    "subprocess.run([sys.executable, 'child.py'], check=True)\n", ranks=1)
    assert (result.status, result.stdout) == (0, "1000\n"), result.stderr


def test_sigusr1_suspends_a_save(python, tmp_path):
    (tmp_path / "in.csv").write_text("k,x\n" + "".join(f"{i},1\n" for i in range(200_000)))
    result = python("""
import os, signal, threading, fanin
groups, done = fanin.read("in.csv").group_by("k"), threading.Event()
def ask():
    while not callable(signal.getsignal(signal.SIGUSR1)):
        done.wait(0.001)
    signal.raise_signal(signal.SIGUSR1)
threading.Thread(target=ask).start()
try:
    groups.save("out.csv", checkpoint="saved")
except fanin.Error as error:
    print(error.kind, os.path.exists("out.csv"))
""")
    assert result.stdout == "suspended False\n", result.stderr


def test_ctrl_c_ends_a_launched_job(tmp_path):
    (tmp_path / "in.csv").write_text("x\n1\n")
    script = ("import fanin, os, signal\n"
              "def wait(total, batch): print(os.getpid(), flush=True); signal.pause()\n"
              f"fanin.read('in.csv', launcher=[{MPIEXEC!r}, '-n', '2']).tree_aggregate(0, wait, max)\n")
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, env={**os.environ, **ENVIRONMENT},
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as job:
        assert int(job.stdout.readline()) != job.pid
        job.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in job.communicate(timeout=60)[1]
    assert os.listdir(tmp_path) == ["in.csv"]
