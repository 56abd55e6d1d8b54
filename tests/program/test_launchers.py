"""Which processes are ranks. All that a rank starts has the launcher's variables, rank or not."""
import json
import re
import shlex
import subprocess
import sys

import pytest

from conftest import BUILD, MPIEXEC, loads_library


@pytest.fixture
def job(fanin, tmp_path):
    """A command for a shell. `ranks_of` tells how many ranks did it."""
    (tmp_path / "in.csv").write_text("v\n1\n2\n")
    program = shlex.quote(str(fanin.path))
    return f"{program} groupby in.csv --agg sum:v -q -o out$RANK.csv --metrics m$RANK.json"


@pytest.fixture
def ranks_of(tmp_path):
    def ranks(result):
        assert result.status == 0, result.stderr
        assert {path.read_text() for path in tmp_path.glob("out*.csv")} == {"sum_v\n3\n"}
        return [len(json.loads(path.read_text())["ranks"]) for path in tmp_path.glob("m*.json")]
    return ranks


@pytest.mark.parametrize("ranks, when", [(None, "during"), (1, "during"), (3, "during"), (3, "after")])
def test_the_child_of_a_rank_is_a_job_of_its_own(built, job, ranks_of, ranks, when):
    assert ranks_of(built("tests/calling_rank")(when, job, ranks=ranks)) == [1] * (ranks or 1)


@loads_library
def test_python_as_the_child_of_a_rank_is_too(built, job):
    code = "import fanin; print(fanin.read('in.csv').to_numpy()['v'].sum())"
    result = built("tests/calling_rank")("during", shlex.join([sys.executable, "-c", code]), ranks=2,
                                         env={"PYTHONPATH": str(BUILD / "python")})
    # The launcher may mix the two ranks' lines.
    assert (result.status, sorted(result.stdout)) == (0, sorted("3\n3\n")), result.stderr


def test_a_child_in_the_background_is_too(built, job, ranks_of):
    # The inner shell outlives its parent. `cat` ends when fanin has closed its output.
    orphan = f"(while kill -0 $1 2>/dev/null; do sleep 0.02; done; {job}) &"
    command = f"export RANK; sh -c 'set -- $$; eval \"$0\"' {shlex.quote(orphan)} | cat"
    assert ranks_of(built("tests/calling_rank")("during", command, ranks=2)) == [1, 1]


@pytest.mark.parametrize("ranks", [None, 1])
def test_the_child_of_a_rank_can_start_ranks(built, job, ranks_of, ranks):
    # Open MPI 5 keeps its launcher's settings from the ranks.
    command = f"PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe {job} -n 3"
    assert ranks_of(built("tests/calling_rank")("during", command, ranks=ranks)) == [3]


@pytest.mark.parametrize("preloads", [False, True])
def test_wrappers_pass_the_rank_on(built, job, ranks_of, tmp_path, preloads):
    wrappers = ["sh", "-c", f"timeout 100 {job} && true"]
    if preloads:  # As with a profiler that is linked with MPI.
        libraries = subprocess.check_output(["ldd", built("tests/calling_rank").path], text=True)
        wrappers[2] = f"timeout 100 env -u LD_PRELOAD {job} && true"
        wrappers[:0] = ["env", "LD_PRELOAD=" + re.search(r"=> (\S*/libmpi(ch)?\.so\S*)", libraries)[1]]
    process = subprocess.run([MPIEXEC, "-n", "3", *wrappers], cwd=tmp_path, capture_output=True, text=True)
    process.status = process.returncode
    assert ranks_of(process) == [3]


def test_a_job_without_a_launcher_leaves_the_environment_as_it_was(built):
    assert built("tests/faults")("environment", 0).stdout == "unchanged\n"
