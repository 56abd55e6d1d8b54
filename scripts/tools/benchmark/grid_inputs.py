"""The inputs of the suites on grids and particles, and the Python that has their peers."""
import functools
from pathlib import Path

from tools.benchmark import particle_files
from tools.benchmark.bench import Bench
from tools.benchmark.start import GRID_PEERS, python_with
from tools.common import run


def python(bench: Bench) -> Path:
    return bench.grid_python or python_with("grid-peers", GRID_PEERS, programs=["cdo"], version="3.13")


def climate(bench: Bench, name: str) -> list[Path]:
    """The files of one of climate_files.py's folders, in the order of time."""
    def write(folder: Path) -> None:
        run([python(bench), "-m", "tools.benchmark.climate_files", name, bench.rows, folder])
    return sorted(bench.cached(name, write).iterdir())


def snapshot(bench: Bench) -> list[Path]:
    write = functools.partial(particle_files.write_snapshot, 5 * bench.rows)
    return sorted(bench.cached("particles", write).iterdir())


def records(bench: Bench) -> list[Path]:
    write = functools.partial(particle_files.write_records, 2 * bench.rows)
    return sorted(bench.cached("particle-records", write).iterdir())
