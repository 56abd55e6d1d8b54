"""Plays the chosen cases, in a Python that has the peers."""
import argparse
import importlib
import os
import platform
import re
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path
from types import ModuleType

from tools.benchmark.bench import Bench, program
from tools.benchmark.contest import play
from tools.benchmark.markdown import table
from tools.benchmark.start import arguments, suite_names
from tools.common import Failure, run, run_tool, say


def choose(choice: str) -> tuple[ModuleType, list[str]]:
    name, _, listed = choice.partition(":")
    if name not in suite_names():
        raise Failure(f"there is no suite {name!r}, only {', '.join(suite_names())}")
    suite = importlib.import_module(f"tools.benchmark.suites.{name}")
    cases = listed.split(",") if listed else list(suite.CASES)
    for case in cases:
        if case not in suite.CASES:
            raise Failure(f"{name} has no case {case!r}, only {', '.join(suite.CASES)}")
    return suite, cases


def keep_to(cores: int) -> None:
    """Every contender inherits the same cores."""
    allowed = sorted(os.sched_getaffinity(0))
    if cores > len(allowed):
        raise Failure(f"--cores {cores} is more than the {len(allowed)} that are available")
    os.sched_setaffinity(0, allowed[:cores])


def method(given: argparse.Namespace) -> str:
    """What a reader must know to judge the figures. fanin's version names the instruction set in use."""
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    fanin = ", ".join(run([program("fanin"), "--version"]).stdout.splitlines())
    too_few = ", which is too few for a figure to be quoted" if given.repeats < 3 else ""
    return (f"{given.cores} cores of {model[1] if model else platform.machine()}; {fanin}; "
            f"DuckDB {version('duckdb')}, Polars {version('polars')}; --rows {given.rows:,}.\n"
            f"Seconds without start-up: the median of {given.repeats}{too_few}.\n"
            "A ratio is the fastest peer's time over fanin's. ClickHouse and DataFusion count only in "
            '"Ratio to all". The range is that of the ratios within each turn.')


def main() -> None:
    given = arguments()
    if given.list:
        for name in suite_names():
            print(f"{name}: {' '.join(choose(name)[1])}")
        return
    chosen = [choose(choice) for choice in (suite_names() if "all" in given.suites else given.suites)]
    keep_to(given.cores)
    given.data.mkdir(parents=True, exist_ok=True)

    print(method(given))
    with tempfile.TemporaryDirectory(dir=given.results or given.data, prefix=".work") as work:
        bench = Bench(given.rows, given.cores, given.data.resolve(), Path(work).resolve(), given.spark,
                      given.grid_python, given.mpi_python, given.datafusion_python, given.chdb)
        for suite, cases in chosen:
            results = {}
            for case in cases:
                say(f"{suite.__name__.rpartition('.')[2]}:{case}")
                results[case] = play(suite.CASES[case](bench).against(given.peers or []), given.repeats)
            print(f"\n### {str(suite.__doc__).strip().rstrip('.')}\n\n{table(results)}", flush=True)


if __name__ == "__main__":
    sys.argv[0] = "benchmark"
    run_tool(main)
