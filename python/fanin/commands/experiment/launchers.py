"""The ways to start a run. Each turns a command into one that waits for it, and passes FANIN_METRICS on."""
import functools
import os
import shlex
from pathlib import Path
from typing import Callable

from tools.common import BUILD, ROOT, built, run, setup

SIMULATED = ROOT / "jobs/bench/simulated"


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
    settings = [word for word in (SIMULATED / "settings.txt").read_text().split() if word.startswith("--")]
    memory = os.environ.get("FANIN_MEMORY", "2G")  # Otherwise each host's ranks would claim this machine's.
    # Otherwise malloc tidies up after the simulator's millions of messages in some rank's time.
    heap = "GLIBC_TUNABLES=glibc.malloc.mxfast=0"
    return [*with_metrics(folder), f"FANIN_MEMORY={memory}", heap, "smpirun", "-np", ranks,
            "-platform", str(SIMULATED / "cluster.xml"), *settings, *options, *command]


LAUNCHERS: dict[str, Callable[[str, list[str], list[str], Path], list[str]]] = {
    "mpirun": mpirun, "sbatch": sbatch, "simulate": simulate}


@functools.cache
def sweep_program(launcher: str) -> Path:
    if launcher != "simulate":
        return built("bench/sweep")
    folder = BUILD / "simulated"
    setup("need_packages", "build", "simulation")
    run(["cmake", "-S", SIMULATED, "-B", folder, "-G", "Ninja"])
    setup("compile", str(folder))
    return folder / "sweep"
