"""Starts a job, and signals it while it saves a checkpoint."""
import os
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

RESUMABLE = ["--memory", "8M", "--scratch", "scratch", "--checkpoint", "saved"]


def messages(stderr):
    return [line for line in stderr.splitlines() if line.startswith("fanin: ")]


@contextmanager
def started(fanin, *arguments, ranks):
    """A running job, and its ranks' process ids."""
    with subprocess.Popen(fanin.command(*arguments, ranks=ranks), cwd=fanin.folder, stdin=subprocess.DEVNULL,
                          stderr=subprocess.PIPE, text=True) as job:
        try:
            pids = [job.pid]
            while ranks and len(pids := ranks_under(job.pid)) < ranks and job.poll() is None:
                time.sleep(0.002)
            yield job, pids
        finally:
            job.terminate()


def ranks_under(pid):
    with suppress(OSError):
        if Path(f"/proc/{pid}/comm").read_text() == "fanin\n":
            return [pid]
        lists = [path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children")]
        return [rank for child in " ".join(lists).split() for rank in ranks_under(int(child))]
    return []


def parts(folder):
    return sorted((folder / "saved").glob("fanin-part-*.h5"))


def interrupt(fanin, number, *arguments, ranks):
    """Signals the last rank of a job once it has saved a part. Returns the status and the messages."""
    saving = [*arguments, *RESUMABLE, "--checkpoint-every", 0]
    with started(fanin, *saving, "-o", "out.csv", "--overwrite", ranks=ranks) as (job, pids):
        while not parts(fanin.folder) and job.poll() is None:
            time.sleep(0.001)
        os.kill(pids[-1], number)
        stderr = job.communicate(timeout=60)[1]
        return job.returncode, messages(stderr)
