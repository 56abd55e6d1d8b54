"""The command line."""
import argparse
import sys
from pathlib import Path

from ..common import Failure, run_tool, say, whole
from ..metrics import read_metrics
from .findings import Finding, findings
from .page import page
from .sweep import sweep_page


def run_page(path: Path) -> tuple[str, list[Finding]]:
    metrics = read_metrics(path)
    found = findings(metrics)
    return page(metrics, found), found


def main() -> None:
    parser = argparse.ArgumentParser(
        description="Says what limited a run or a sweep and what to try, and makes a page of its metrics.")
    parser.add_argument("metrics", type=Path,
                        help="a file written by --metrics or FANIN_METRICS, or an experiment's folder")
    parser.add_argument("-o", "--output", type=Path,
                        help="default: the file's name, ending in .html, or report.html in the folder")
    parser.add_argument("--overwrite", action="store_true", help="replace an existing page")
    given = parser.parse_args()

    is_sweep = given.metrics.is_dir()
    try:
        text, found = (sweep_page if is_sweep else run_page)(given.metrics)
    except (LookupError, TypeError, ValueError, ArithmeticError, AttributeError) as error:
        raise Failure(f"{given.metrics} is damaged ({error!r})") from error

    beside = given.metrics / "report.html" if is_sweep else given.metrics.with_suffix(".html")
    output = given.output or beside
    if output.exists() and output.samefile(given.metrics):
        raise Failure(f"{output} is the input: name another page with -o")
    if output.exists() and not given.overwrite:
        raise Failure(f"{output} already exists (to replace it, pass --overwrite)")
    with whole(output) as partial:
        partial.write_text(text, encoding="utf-8", errors="replace")
    printed = "\n\n".join(finding.as_text() for finding in found)
    sys.stdout.buffer.write(f"{printed}\n".encode(sys.stdout.encoding, "backslashreplace"))
    sys.stdout.flush()
    say(f"Wrote {output}")


def command() -> None:
    run_tool(main)
