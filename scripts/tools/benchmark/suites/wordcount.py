"""Word count: Zipf text with a vocabulary of a million."""
import functools
from pathlib import Path

from tools.benchmark import answers
from tools.benchmark.bench import Bench
from tools.benchmark.contest import Contest
from tools.benchmark.further_peers import further_peers


def text(bench: Bench) -> Path:
    return bench.generated("words.txt", "text", "--bytes", 50 * bench.rows)


def wordcount(bench: Bench) -> Contest:
    path = text(bench)
    peers = [bench.peer(name, f"{name.lower()}_files.wordcount", path=path, output=bench.work / f"{name}.csv")
             for name in ("DuckDB", "Polars")]
    peers += further_peers(bench, "wordcount", path=path)
    return Contest([bench.fanin("wordcount", path), *peers], functools.partial(answers.difference, keys=1),
                   f"{path.stat().st_size / 1e6:.0f} MB")


CASES = {"wordcount": wordcount}
