"""Jobs that fail, are stopped or are killed. FANIN_KILLS sets the number of kills."""
import os
import random
import shutil
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import h5py
import pytest

from interruptions import RESUMABLE, interrupt, messages, parts, started

QUERY = ["groupby", "t.csv", "--by", "id3,id4", "--agg", "count", "--agg", "sum:v3", "--agg", "max:v1",
         "--agg", "count_distinct:v2", "--sort", "--partitions", 24, "--quiet"]


@pytest.mark.parametrize("rank", [0, 1, 2])
@pytest.mark.parametrize("kind", ["inside_action", "others_in_action", "others_in_own_code", "others_done"])
def test_an_exception_ends_all_ranks_with_one_message(built, kind, rank):
    result = built("tests/faults")(kind, rank, ranks=3, timeout=60)
    [message] = messages(result.stderr)
    assert result.status == 1 and message.startswith(f"fanin: injected (rank {rank}, in ")


def test_an_action_on_one_rank_is_named(built):
    result = built("tests/faults")("lonely_action", 0, ranks=3, timeout=60)
    [message] = messages(result.stderr)
    assert result.status == 1 and "rank 0 reached count; ranks 1-2 reached the end of the program" in message


def test_a_slow_destructor_is_waited_for_after_an_agreed_error(built):
    result = built("tests/faults")("slow_destructor", 1, ranks=3, timeout=60)
    assert result.status == 1 and len(messages(result.stderr)) == 1 and "destroyed" in result.stdout


def test_a_stopped_job_leaves_no_alarm_behind(built):
    result = built("tests/faults")("terminated", 0)
    assert result.status == 1 and "stopped by signal" in result.stderr and result.stdout == ""


def test_a_request_to_suspend_is_kept_while_mpi_starts(built, tmp_path):
    result = built("tests/faults")("signalled_at_start", 0, ranks=3, timeout=60)
    assert result.status == 75 and parts(tmp_path)


def test_the_launcher_of_another_mpi_is_refused(fanin):
    result = fanin("wordcount", "-", env={"SLURM_STEP_NUM_TASKS": "4", "SLURM_PROCID": "0"})
    assert result.status == 1 and "4 processes were launched" in result.stderr


@pytest.fixture
def expected(fanin, tmp_path):
    """The bytes of an undisturbed run."""
    (tmp_path / "scratch").mkdir()
    assert fanin("generate", "table", "--rows", 400_000, "-o", "t.csv").status == 0
    assert fanin(*QUERY, "-o", "expected.csv").status == 0
    return (tmp_path / "expected.csv").read_bytes()


def is_running(pid):
    with suppress(OSError):
        return "(zombie)" not in Path(f"/proc/{pid}/status").read_text()
    return False


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_leaves_the_older_result_and_nothing_else(fanin, tmp_path, expected, number):
    (tmp_path / "out.csv").write_text("older")
    status, [message] = interrupt(fanin, number, *QUERY, ranks=3)
    assert status == 1 and "stopped by signal" in message
    assert (tmp_path / "out.csv").read_text() == "older"
    assert not list(tmp_path.glob("**/.*")) and not list((tmp_path / "scratch").iterdir())


@pytest.mark.parametrize("query", [
    QUERY,
    ["wordcount", "t.csv", "--sort", "--partitions", 24, "--quiet"],
    "kmeans t.csv --features id4,id5,v3 -k 40 --partitions 24 --quiet".split(),
    "logreg t.csv --let y=v3+v1*9>70 --label y --features v1,v2,v3 --partitions 24 --quiet".split(),
])
def test_a_suspended_job_goes_on_with_other_ranks(fanin, tmp_path, expected, query):
    status, [message] = interrupt(fanin, signal.SIGUSR1, *query, ranks=3)
    assert status == 75 and "suspended" in message and not (tmp_path / "out.csv").exists()
    resumed = fanin(*query, *RESUMABLE, ranks=2)
    assert resumed.status == 0 and resumed.stdout == fanin(*query).stdout
    assert not (tmp_path / "saved").exists()


def test_a_checkpoint_is_used_only_if_it_is_intact_and_for_this_job(fanin, tmp_path, expected):
    assert interrupt(fanin, signal.SIGUSR1, *QUERY, ranks=3)[0] == 75
    for other in [[*QUERY, "--agg", "min:v1"], [*QUERY, "--where", "v1>1"], ["wordcount", "t.csv"]]:
        refused = fanin(*other, *RESUMABLE)
        assert refused.status == 1 and "other inputs or another query" in refused.stderr
    stamp = (tmp_path / "t.csv").stat()
    (tmp_path / "t.csv").touch()
    assert "other inputs" in fanin(*QUERY, *RESUMABLE).stderr
    os.utime(tmp_path / "t.csv", ns=(stamp.st_atime_ns, stamp.st_mtime_ns))

    first, second, third, *_ = parts(tmp_path)
    shutil.copy(third, third.with_name("fanin-part-ffffffff-0-0.h5"))
    os.truncate(first, first.stat().st_size // 2)
    with h5py.File(second, "r+") as file:
        file["blocks"][100] ^= 1
    resumed = fanin(*QUERY, *RESUMABLE, ranks=2)
    assert resumed.stdout.encode() == expected
    assert len(messages(resumed.stderr)) == 2 and "damaged" in resumed.stderr


def test_standard_input_cannot_be_resumed(fanin):
    result = fanin("wordcount", "-", "--checkpoint", "saved", stdin="a b")
    assert result.status == 2 and "standard input" in result.stderr


def test_a_kill_at_any_moment_loses_nothing(fanin, tmp_path, expected):
    job = [*QUERY, *RESUMABLE, "--checkpoint-every", 0.02, "-o", "out.csv", "--overwrite"]
    with started(fanin, *job, ranks=2) as (process, _):
        start = time.monotonic()
        assert process.wait() == 0
        duration = time.monotonic() - start

    rng = random.Random(7)
    seen = set()
    for _ in range(int(os.environ.get("FANIN_KILLS", 8))):
        (tmp_path / "out.csv").write_text("older")
        with started(fanin, *job, ranks=2) as (process, pids):
            time.sleep(rng.uniform(0, duration))
            with suppress(ProcessLookupError):
                if process.poll() is None:
                    os.kill(rng.choice(pids), signal.SIGKILL)
            deadline = time.monotonic() + 60
            while any(map(is_running, pids)):
                assert time.monotonic() < deadline, "a rank outlived the one that was killed"
                time.sleep(0.01)
            # Open MPI 4.1's launcher can deadlock as it tidies up after a killed rank.
            with suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=10)
            process.kill()
        output = (tmp_path / "out.csv").read_bytes()
        assert output in (b"older", expected) and not list((tmp_path / "scratch").iterdir())
        seen.add((output == expected, bool(parts(tmp_path))))

        assert fanin(*job, ranks=rng.choice([1, 3])).status == 0
        assert (tmp_path / "out.csv").read_bytes() == expected
        assert not list(tmp_path.glob("**/.*")) and not (tmp_path / "saved").exists()
    assert (False, True) in seen, "no kill came between a save and the end"
