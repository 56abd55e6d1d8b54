"""The ways to start a run. Each turns a command into one that waits for it, and passes FANIN_METRICS on."""
import os
import shlex
from pathlib import Path
from typing import Callable

from ..common import Failure


def with_metrics(folder: Path) -> list[str]:
    """No flag for passing a variable on is common to all launchers."""
    return ["env", f"FANIN_METRICS={folder / 'metrics.json'}"]


def mpirun(ranks: str, options: list[str], command: list[str], folder: Path) -> list[str]:
    return [os.environ.get("MPIEXEC", "mpirun"), "-n", ranks, *options, *with_metrics(folder), *command]


def sbatch(ranks: str, options: list[str], command: list[str], folder: Path) -> list[str]:
    plugin = os.environ.get("SLURM_MPI_TYPE", "pmix")
    step = shlex.join(["srun", f"--mpi={plugin}", *with_metrics(folder), *command])
    streams = f">{shlex.quote(str(folder / 'stdout'))} 2>>{shlex.quote(str(folder / 'stderr'))}"
    return ["sbatch", "--wait", "--quiet", "--job-name=fanin-experiment", f"--ntasks={ranks}",
            "--output=/dev/null", *options, f"--wrap={step} {streams}"]


def simulate(ranks: str, options: list[str], command: list[str], folder: Path) -> list[str]:
    build = sweep_program("simulate").parent
    settings = [word for word in (build / "settings.txt").read_text().split() if word.startswith("--")]
    memory = os.environ.get("FANIN_MEMORY", "2G")  # Otherwise each host's ranks would claim this machine's.
    # All ranks share one heap. glibc's malloc would search it for up to 0.3 s, at one rank's cost.
    allocator = "env LD_PRELOAD=libjemalloc.so.2 MALLOC_CONF=dirty_decay_ms:-1"
    return [*with_metrics(folder), f"FANIN_MEMORY={memory}", "smpirun", "-wrapper", allocator, "-np", ranks,
            "-platform", str(build / "cluster.xml"), *settings, *options, *command]


LAUNCHERS: dict[str, Callable[[str, list[str], list[str], Path], list[str]]] = {
    "mpirun": mpirun, "sbatch": sbatch, "simulate": simulate}


def _installed_sweep() -> Path:
    # Not at the top: scripts/experiment runs the commands without the package around them.
    from fanin._error import Error
    from fanin._native import location
    try:
        return Path(location("sweep"))
    except Error as error:
        raise Failure(f"{error}, or set FANIN_BUILD to a build folder of fanin") from None


def sweep_program(launcher: str) -> Path:
    """The program that a study runs when it is given no command. Nothing here builds it."""
    build = os.environ.get("FANIN_BUILD")
    if launcher == "simulate":
        program = Path(build or "", "simulated/sweep").resolve()
        if not build or not program.exists():
            raise Failure("simulated ranks need a build of their own: in fanin's source folder, run "
                          "scripts/build-simulated, and then scripts/experiment with these arguments")
        return program
    program = Path(build, "bench/sweep").resolve() if build else _installed_sweep()
    if not program.exists():
        remedy = (f"build it with `cmake --build {shlex.quote(build)} --target bench_sweep`" if build else
                  "set FANIN_BUILD to a build folder of fanin")
        raise Failure(f"there is no {program}: {remedy}, or give a command of your own after --")
    return program
