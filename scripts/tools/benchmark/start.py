"""Reads the command line, and moves into a Python that has the peers."""
import argparse
import os
import pkgutil
import shutil
import sys
from pathlib import Path
from typing import Sequence

from tools.benchmark import suites
from tools.common import ROOT, count, run, say

PEERS = ["duckdb", "polars", "pyarrow", "h5py", "numpy", "scikit-learn"]
GRID_PEERS = ["numpy", "h5py", "netcdf4", "xarray", "dask", "flox", "fast-histogram"]
CONDA_NAMES = {"duckdb": "python-duckdb", "dask": "dask-core"}


def python_with(name: str, packages: list[str], programs: Sequence[str] = (), version: str = "3.12") -> Path:
    """A Python under build/ with these packages: from conda-forge if micromamba is there, else from PyPI.

    Only conda-forge has the `programs`, so otherwise they must be on the PATH.
    """
    folder = ROOT / "build" / name
    python, finished = folder / "bin/python", folder / "installed"
    if not finished.exists():
        say(f"Installing {' '.join(packages)} into {folder}")
        shutil.rmtree(folder, ignore_errors=True)
        if shutil.which("micromamba"):
            run(["micromamba", "create", "-y", "-p", folder, "-c", "conda-forge", f"python={version}",
                 *programs, *(CONDA_NAMES.get(package, package) for package in packages)])
        else:
            run([sys.executable, "-m", "venv", folder])
            run([python, "-m", "pip", "install", *packages])
        finished.touch()
    return python


def suite_names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(suites.__path__)]


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/benchmark", epilog="Example: scripts/benchmark csv:q1,q3 wordcount --rows 1e6",
        description="Times fanin beside its peers on the same cores, checks the answers, and prints ratios.")
    parser.add_argument("suites", nargs="*", metavar="SUITE[:CASE,...]", default=["csv", "wordcount"],
                        help=f"all, or any of: {', '.join(suite_names())} (default: csv wordcount)")
    parser.add_argument("--list", action="store_true", help="show each suite's cases")
    parser.add_argument("--peers", type=lambda text: text.split(","), metavar="NAME,...",
                        help="only these, in the cases that have any of them (default: all)")
    parser.add_argument("--rows", type=count, default=10_000_000,
                        help="of the table; every other input scales with it (default: 1e7)")
    parser.add_argument("--repeats", type=count, default=3, help="the median of so many runs (default: 3)")
    parser.add_argument("--cores", type=count, default=2, help="ranks, and the peers' threads (default: 2)")
    parser.add_argument("--data", type=Path, default=ROOT / "build/data", metavar="DIR",
                        help="where generated inputs are kept (default: build/data)")
    parser.add_argument("--results", type=Path, metavar="DIR",
                        help="where results and spills go, such as /dev/shm (default: beside the inputs)")
    parser.add_argument("--python", help=f"one with {', '.join(PEERS)} (default: installed in build/peers)")
    parser.add_argument("--grid-python", type=Path, metavar="PYTHON",
                        help=f"one with {', '.join(GRID_PEERS)} (default: installed in build/grid-peers)")
    parser.add_argument("--mpi-python", type=Path, default=Path("/usr/bin/python3"), metavar="PYTHON",
                        help="one with numpy, and mpi4py for fanin's MPI (default: /usr/bin/python3)")
    parser.add_argument("--datafusion-python", type=Path, metavar="PYTHON",
                        help="one with datafusion (default: installed in build/datafusion)")
    parser.add_argument("--chdb", type=Path, metavar="DIR",
                        help="where npm has installed chdb, for ClickHouse (default: build/chdb)")
    parser.add_argument("--spark", type=Path, metavar="JARS",
                        help="the folder of Spark's jars (default: installed in build/spark)")
    return parser.parse_args()


def main() -> None:
    python = str(arguments().python or python_with("peers", PEERS))
    os.execvpe(python, [python, "-m", "tools.benchmark.main", *sys.argv[1:]],
               {**os.environ, "PYTHONPATH": str(ROOT / "scripts")})
