"""The command line."""
import argparse
import importlib.util
import re
import sys
from pathlib import Path

from ..common import count, run_tool, say
from .launchers import LAUNCHERS
from .studies import STUDIES
from .summary import as_text, summarise, write_csv
from .sweep import sweep

EPILOG = """\
Without a command, generated data is reduced. In a command, these are filled in: {ranks}, {size}, {output}
(a .csv path), {depth} and {bytes} for depth, {keys} and {combine} (1 or 0) for combine. The answer is
what it prints and writes to {output}, in any order of lines. Run it again to finish or extend a sweep.

  %(prog)s strong --ranks 1,2,4 -o strong -- fanin groupby t.csv --by id1 --agg sum:v1
  %(prog)s weak --ranks 16,64 --launcher sbatch -o weak -- ./my_program --rows {size}
  %(prog)s depth --ranks 256 --launcher simulate -o depth
"""


def counts(text: str) -> list[int]:
    return [count(word) for word in text.split(",")]


def depths(text: str) -> list[str]:
    return [word if word in ("auto", "elementwise", "MPI_Reduce") else str(count(word))
            for word in text.split(",")]


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        usage="%(prog)s STUDY -o DIR [options] [-- COMMAND ...]", epilog=EPILOG,
        description="Runs a scaling experiment, checks the answers, and writes tables and plots.",
        formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("study", choices=STUDIES)
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="for the runs, tables and plots")
    add("--ranks", type=counts, default=[1, 2], metavar="N,...", help="default: 1,2")
    add("--repeats", type=count, default=3, metavar="N", help="default: 3")
    add("--size", type=count, default=10_000_000, metavar="N", help="rows; for weak, per rank (default: 1e7)")
    add("--depth", type=depths, metavar="D,...",
        help="default: 1,2,3, and without a command auto; there, also elementwise and MPI_Reduce")
    add("--bytes", type=counts, metavar="N,...", help="of the accumulator (default: 1e2,1e4,1e6)")
    add("--keys", type=counts, metavar="N,...", help="default: 1e2,1e4,1e6,1e8")
    add("--launcher", choices=LAUNCHERS, default="mpirun", help="default: mpirun")
    add("--launcher-options", default="", metavar="TEXT",
        help="as in --launcher-options='--time=10 --exclusive'")
    add("--at-once", type=count, default=1, metavar="N", help="jobs in Slurm's queue at a time (default: 1)")
    add("--ignore", metavar="REGEX", help="lines that are no part of the answer, such as timings")
    add("--digits", type=count, metavar="N", help="compare floats to N significant digits (default: exactly)")

    words = sys.argv[1:]
    split = words.index("--") if "--" in words else len(words)
    given = parser.parse_args(words[:split], argparse.Namespace(command=words[split + 1:], combine=[1, 0]))
    given.depth = given.depth or ["1", "2", "3", *([] if given.command else ["auto"])]
    for name, default in (("bytes", counts("1e2,1e4,1e6")), ("keys", counts("1e2,1e4,1e6,1e8"))):
        varies = not given.command or any(f"{{{name}}}" in word for word in given.command)
        if getattr(given, name) and not varies:
            parser.error(f"--{name} needs {{{name}}} in the command")
        setattr(given, name, getattr(given, name) or (default if varies else [1]))
    if given.at_once > 1 and given.launcher != "sbatch":
        parser.error("--at-once needs --launcher sbatch: runs on the same cores would slow each other")
    try:
        re.compile(given.ignore or "")
    except re.error as error:
        parser.error(f"--ignore: {error}")
    return given


def main() -> None:
    given = arguments()
    if given.command:
        STUDIES[given.study].check(given.command)
    rows = sweep(given)
    points = summarise(given.study, rows)
    write_csv(given.output / "runs.csv", rows)
    write_csv(given.output / "summary.csv", points)
    print(as_text(points))

    if importlib.util.find_spec("matplotlib"):
        from .plots import plot
        plot(given.study, points, given.output / f"{given.study}.png")
        say(f"Wrote runs.csv, summary.csv and {given.study}.png in {given.output}")
    else:
        say(f"Wrote runs.csv and summary.csv in {given.output}. For {given.study}.png, install matplotlib "
            f"for {sys.executable} and run this again, which repeats no run. The report needs no matplotlib.")


def command() -> None:
    run_tool(main)
