"""What a suite builds its contests from: cached inputs, and ways to run fanin and the peers."""
import functools
import json
import os
import re
import shutil
import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Callable, Optional, Sequence

from tools.benchmark.contest import Contender, Role, Timing
from tools.common import ROOT, Failure, built, run, say, whole

program = functools.cache(built)


def printed_timing(command: Sequence[object], env: Optional[dict[str, str]] = None,
                   whole_counts: bool = False) -> Timing:
    """Runs a command whose last line is {"seconds": ..., "answer": ...}."""
    os.sync()  # Or it would wait for the disk to finish an earlier contender's result.
    start = time.perf_counter()
    output = run(command, env).stdout
    elapsed = time.perf_counter() - start
    printed = json.loads(output.splitlines()[-1])
    return Timing(printed["seconds"], elapsed if whole_counts else None, printed.get("answer"))


@dataclass(frozen=True)
class Bench:
    rows: int
    cores: int
    data: Path  # Inputs, kept between runs.
    work: Path  # Results and spills, removed at the end.
    spark: Optional[Path]
    grid_python: Optional[Path]
    mpi_python: Path  # With numpy, and mpi4py for fanin's MPI.
    datafusion_python: Optional[Path] = None
    chdb: Optional[Path] = None

    def cached(self, name: str, write: Callable[[Path], object]) -> Path:
        """The input of this name and `--rows`. `write` makes the file or folder if it is not there."""
        path = self.data / f"{self.rows}-{name}"
        if not path.exists():
            say(f"Making {path}")
            with whole(path) as partial:
                shutil.rmtree(partial, ignore_errors=True)
                partial.unlink(missing_ok=True)
                write(partial)
        return path

    def generated(self, name: str, *arguments: object) -> Path:
        """An input from `fanin generate ARGUMENTS`."""
        return self.cached(name, lambda path: run([*self.mpi("fanin"), "generate", *arguments, "-o", path]))

    def on_one_core(self) -> "Bench":
        return replace(self, cores=1)

    def mpi(self, name: str, settings: Sequence[str] = ()) -> list[object]:
        """`settings` are variables for the ranks alone, as NAME=VALUE."""
        return [*self.launcher(settings), program(name)]

    def launcher(self, settings: Sequence[str] = ()) -> list[object]:
        # Binding would move the ranks off the cores that all contenders share.
        return ["mpirun", "--use-hwthread-cpus", "--bind-to", "none", "-n", self.cores,
                *(word for setting in settings for word in ("-x", setting))]

    def fanin(self, *arguments: object, ending: str = "csv", name: str = "fanin", role: Role = Role.RIVAL,
              launcher: bool = True, hdf5: bool = False, parquet: bool = False) -> Contender:
        """The program. Its answer is the path of its result.

        With `hdf5` or `parquet`, that library is loaded at the start, as the peers' are, not on first use.
        """
        output = self.work / f"{name}.{ending}"
        modules = [str(module) for folder, wanted in [("hdf5", hdf5), ("parquet", parquet)] if wanted
                   for module in (program("fanin").parent / "src").glob(f"libfanin-{folder}*")]
        settings = ["LD_PRELOAD=" + ":".join(modules)] if modules else []
        command = [*(self.mpi("fanin", settings) if launcher else [program("fanin")]), *arguments,
                   "-o", output, "--scratch", self.work]

        def timed() -> Timing:
            output.unlink(missing_ok=True)
            os.sync()
            start = time.perf_counter()
            messages = run(command).stderr
            elapsed = time.perf_counter() - start
            closing = re.findall(r"^fanin: .* in ([\d.]+) s", messages, re.MULTILINE)
            if not closing:
                raise Failure(f"fanin gave no time: {messages}")
            return Timing(float(closing[-1]), elapsed, output)
        return Contender(name, timed, role)

    def compiled(self, name: str, source: str, *arguments: object, role: Role = Role.RIVAL,
                 whole_counts: bool = False, settings: Sequence[str] = ()) -> Contender:
        """The program of jobs/bench/SOURCE.cpp, which prints its timing as a line of JSON."""
        command = [*self.mpi(f"bench/{source}", settings), *arguments]
        return Contender(name, lambda: printed_timing(command, None, whole_counts), role)

    def python_ranks(self, name: str, python: Path, function: str, whole_counts: bool = False,
                     **arguments: Any) -> Contender:
        """Calls "MODULE.FUNCTION" of peers/ on each rank, where it can import fanin."""
        command = [*self.launcher(), python, "-m", "tools.benchmark.peers.call", function,
                   json.dumps(arguments, default=str)]
        env = {"PYTHONPATH": f"{ROOT / 'scripts'}:{program('fanin').parent / 'python'}",
               "POLARS_MAX_THREADS": "1", "OMP_NUM_THREADS": "1"}
        return Contender(name, lambda: printed_timing(command, env, whole_counts))

    def peer(self, name: str, function: str, whole_counts: bool = True, **arguments: Any) -> Contender:
        """Calls "MODULE.FUNCTION" of peers/ in a new process. It returns (seconds, answer)."""
        return self.peer_in(Path(sys.executable), {}, name, function, arguments, whole_counts)

    def peer_in(self, python: Path, settings: dict[str, str], name: str, function: str,
                arguments: dict[str, Any], whole_counts: bool = True) -> Contender:
        """The same in another Python, with further variables."""
        command = [python, "-m", "tools.benchmark.peers.call", function, json.dumps(arguments, default=str)]
        threads = dict.fromkeys(["PEER_THREADS", "POLARS_MAX_THREADS", "OMP_NUM_THREADS"], str(self.cores))
        env = {**threads, "PEER_SCRATCH": str(self.work), "POLARS_TEMP_DIR": str(self.work), **settings}
        return Contender(name, lambda: printed_timing(command, env, whole_counts))
