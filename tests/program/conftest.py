"""Runs the programs in $FANIN_BUILD, by default build/. Start pytest through with-mpi-settings."""
import csv
import functools
import io
import os
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("FANIN_BUILD", ROOT / "build")).resolve()
MPIEXEC = os.environ.get("MPIEXEC", "mpiexec")
SANITIZED = b"__asan_init" in (BUILD / "fanin").read_bytes()
loads_library = pytest.mark.skipif(SANITIZED, reason="Python cannot load a library that needs ASan")
if SANITIZED:
    # By the time a program exits, MPI's plug-ins are unloaded, and their leaks cannot be told from ours.
    os.environ["LSAN_OPTIONS"] = "detect_leaks=0"


def pytest_collection_modifyitems(config, items):
    """Under the sanitizers, a case that is parametrized by `ranks` runs on one count. Cases alternate."""
    if not SANITIZED:
        return
    cases = defaultdict(list)
    for item in items:
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        if "ranks" in parameters:
            cases[item.path, item.originalname, repr({**parameters, "ranks": None})].append(item)
    left_out = []
    for turn, runs in enumerate(cases.values()):
        few = [run for run in runs if (run.callspec.params["ranks"] or 1) <= 3] or runs
        kept = few[-1] if turn % 2 == 0 else few[0]
        left_out += [run for run in runs if run is not kept]
    config.hook.pytest_deselected(items=left_out)
    items[:] = [item for item in items if item not in left_out]


@functools.cache
def prints_quietly(ranks):
    """Under Open MPI 5's launcher, a job whose result goes to standard output has no summary line."""
    return ranks is not None and b"PRTE_LAUNCHED=" in subprocess.check_output([MPIEXEC, "-n", "1", "env"])


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str

    def rows(self):
        """The CSV that a successful run printed, with its header."""
        assert self.status == 0, self.stderr
        return list(csv.reader(io.StringIO(self.stdout, newline="")))


class Program:
    def __init__(self, path, folder, interpreter=()):
        self.path = path
        self.interpreter = interpreter
        self.folder = folder

    def command(self, *arguments, ranks=None):
        launcher = [] if ranks is None else [MPIEXEC, "-n", str(ranks)]
        return [*launcher, *self.interpreter, str(self.path), *map(str, arguments)]

    def __call__(self, *arguments, ranks=None, stdin=b"", env=None, timeout=120):
        """Runs in the test's own folder, on `ranks` ranks, or without a launcher if that is None."""
        with subprocess.Popen(self.command(*arguments, ranks=ranks), cwd=self.folder,
                              env={**os.environ, "FANIN_BUILD": str(BUILD), **(env or {})},
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              stderr=subprocess.PIPE) as process:
            try:
                streams = process.communicate(stdin.encode() if isinstance(stdin, str) else stdin, timeout)
            except subprocess.TimeoutExpired:
                process.terminate()  # Unlike a kill, this lets the launcher end its ranks.
                raise
        return Result(process.returncode, *(text.decode(errors="surrogateescape") for text in streams))


@pytest.fixture
def built(tmp_path):
    """`built(NAME)` is any program of the build folder, to be called like the `fanin` fixture."""
    return lambda name: Program(BUILD / name, tmp_path)


@pytest.fixture
def fanin(built):
    """`fanin("groupby", "in.csv", ..., ranks=3)` runs in `tmp_path` and returns a `Result`."""
    return built("fanin")


@pytest.fixture
def script(tmp_path):
    """`script(NAME)` is a Python program of scripts/, to be called like the `fanin` fixture."""
    return lambda name: Program(ROOT / "scripts" / name, tmp_path, [sys.executable])
