"""The command line."""
import argparse
from pathlib import Path

from tools.common import Failure, say, whole
from tools.metrics import read_metrics
from tools.report.page import page


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/report", description="Makes a page of a metrics file.")
    parser.add_argument("metrics", type=Path, help="written by --metrics or FANIN_METRICS")
    parser.add_argument("-o", "--output", type=Path, help="default: the same name, ending in .html")
    parser.add_argument("--overwrite", action="store_true", help="replace an existing page")
    given = parser.parse_args()

    metrics = read_metrics(given.metrics)
    output = given.output or given.metrics.with_suffix(".html")
    if output.exists() and not given.overwrite:
        raise Failure(f"{output} already exists (to replace it, pass --overwrite)")
    try:
        text = page(metrics)
    except (KeyError, TypeError, ValueError, IndexError) as error:
        raise Failure(f"{given.metrics} is damaged ({error!r})") from error
    with whole(output) as partial:
        partial.write_text(text, encoding="utf-8")
    say(f"Wrote {output}")
